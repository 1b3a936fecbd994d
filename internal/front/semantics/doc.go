// Package semantics tests that the front end gives Go's meaning to the forms that
// are easy to get wrong. Its tests run each on the interpreter and as plain Go.
package semantics

//go:generate go tool shoal gen
