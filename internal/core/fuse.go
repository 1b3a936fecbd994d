package core

func fuse(*Device, []*step) {}
