// Package install tests that Shoal works for those who fetch it: from a module
// proxy or a git repository, vendored, in a workspace, and inside a published library.
//
// It needs git and a C compiler, and no network. It compiles Shoal afresh, so it runs
// only if asked:
//
//	go test ./internal/install -install
package install
