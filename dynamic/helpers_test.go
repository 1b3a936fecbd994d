package dynamic_test

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/dynamic"
	"github.com/shoal/shoal/internal/conformance"
)

var ctx = context.Background()

//go:embed kernels_test.go
var kernelsFile string

var kernelsText = strings.ReplaceAll(kernelsFile, "\n// kernel", "\n//shoal:kernel")

func onEveryDevice(t *testing.T, test func(*testing.T, *shoal.Device), opts ...shoal.Option) {
	for _, name := range conformance.DeviceNames() {
		t.Run(name, func(t *testing.T) { test(t, open(t, append(opts, shoal.Use(name))...)) })
	}
}

func open(t testing.TB, opts ...shoal.Option) *shoal.Device {
	t.Helper()
	dev, err := shoal.Open(append(opts, shoal.CacheDir(""))...)
	ok(t, err)
	t.Cleanup(func() { ok(t, dev.Close()) })
	return dev
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func is(t testing.TB, err, want error, says string) {
	t.Helper()
	if !errors.Is(err, want) || !strings.Contains(err.Error(), says) {
		t.Errorf("got the error %v, want %v with %q", err, want, says)
	}
}

func equal[T comparable](t testing.TB, got, want []T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// program returns a program of texts, which are all called text.go.
func program(t testing.TB, texts ...string) *dynamic.Program {
	t.Helper()
	p := new(dynamic.Program)
	for _, text := range texts {
		ok(t, p.Add("text.go", text))
	}
	return p
}

// results runs a kernel that has one result over n cells.
func results[T any](t testing.TB, dev *shoal.Device, k *dynamic.Kernel, n int, args ...any) []T {
	t.Helper()
	out := make([]T, n)
	call, err := k.Call(append([]any{out}, args...)...)
	ok(t, err)
	ok(t, dev.Run(ctx, shoal.Grid(n), call))
	return out
}
