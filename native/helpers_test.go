package native_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/conformance"
)

var ctx = context.Background()

func onEveryDevice(t *testing.T, test func(*testing.T, *shoal.Device), opts ...shoal.Option) {
	for _, name := range conformance.DeviceNames() {
		t.Run(name, func(t *testing.T) { test(t, open(t, append(opts, shoal.Use(name))...)) })
	}
}

// languageOf numbers a device's language as the function language does.
func languageOf(dev *shoal.Device) int32 {
	return map[string]int32{"cuda": 1, "opencl": 2, "webgpu": 3}[dev.Info().Backend]
}

// onNativeDevices needs a GPU, or SHOAL_DEVICE set to opencl or webgpu.
func onNativeDevices(t *testing.T, test func(*testing.T, *shoal.Device)) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		if languageOf(dev) == 0 {
			t.Skip("the device has no language of its own")
		}
		test(t, dev)
	})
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
