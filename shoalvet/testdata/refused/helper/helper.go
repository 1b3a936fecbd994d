package helper

func Loop(n int) int { return Loop(n) }
