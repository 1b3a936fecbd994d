// Package clib loads C libraries and calls them, without cgo. It is empty in builds
// that have no GPU drivers.
package clib
