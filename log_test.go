package shoal_test

import (
	"bytes"
	"errors"
	"log/slog"
	"regexp"
	"runtime/trace"
	"strings"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/core"
	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/driver/fake"
	"github.com/shoal/shoal/internal/driver/host"
)

// logOf returns what a device logs at a level while use runs.
func logOf(t *testing.T, level slog.Level, use func(*shoal.Device), opts ...shoal.Option) string {
	var log strings.Builder
	dev := open(t, append(opts, shoal.Logger(slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: level}))))...)
	use(dev)
	ok(t, dev.Close())
	return log.String()
}

func wantLines(t *testing.T, log string, patterns ...string) {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(log), "\n")
	for i, pattern := range patterns {
		if len(lines) != len(patterns) || !regexp.MustCompile(pattern).MatchString(lines[i]) {
			t.Fatalf("want %d lines, with %s in line %d:\n%s", len(patterns), pattern, i+1, log)
		}
	}
}

func TestLogSaysWhyADeviceWasChosen(t *testing.T) {
	broken := func(c *core.Config) {
		c.Name, c.Backends = "", []driver.Backend{
			{Name: "missing", Driver: &fake.Driver{Real: host.Driver{}, FailAt: 1}},
			{Name: "busy", Driver: &fake.Driver{Real: host.Driver{}, FailAt: 2}},
			{Name: "go", Driver: host.Driver{}}}
	}
	wantLines(t, logOf(t, slog.LevelInfo, func(dev *shoal.Device) { ok(t, dev.Run(ctx, shoal.Grid(1), bumpCall(count(0, 1), 1))) }, broken),
		`passed over.*missing: .*injected`, `passed over.*busy: .*injected`, `opened a device" device=go .*the fastest that works`)
}

func TestLogSaysWhatWasCompiledAndCopied(t *testing.T) {
	wantLines(t, logOf(t, slog.LevelDebug, func(dev *shoal.Device) {
		in := must(shoal.Upload(dev, count(0, 5)))
		ok(t, dev.Run(ctx, shoal.Grid(5), plusCall(make([]int32, 5), in, 1)))
		wantFault(t, dev.Run(ctx, shoal.Grid(1), pokeCall(count(0, 5), 5)))
	}, shoal.Use("interp")),
		`the name interp was asked for`, `uploaded" device=interp bytes=20 took=`,
		`compiled.* kernel=plus .* checks=0`, `launched.* kernel=plus grid="\[5 1 1\]" variant=.* copied_in=\[\] copied_out=\[out\] took=`,
		`compiled.* kernel=poke .* checks=1`, `launched.* copied_in=\[data\] .* error=.*index out of range`)
}

func TestTraceRegions(t *testing.T) {
	var recorded bytes.Buffer
	if err := trace.Start(&recorded); err != nil {
		t.Skip(err) // go test -trace
	}
	dev := open(t, shoal.Use("interp"))
	b := must(shoal.Upload(dev, count(0, 5)))
	err := errors.Join(dev.Run(ctx, shoal.Grid(5), bumpCall(b, 1)), errOf(b.Download()))
	trace.Stop()
	ok(t, err)
	for _, name := range []string{"shoal.open", "shoal.device", "shoal.upload", "shoal.compile bump", "shoal.launch bump", "shoal.download"} {
		if !bytes.Contains(recorded.Bytes(), []byte(name)) {
			t.Errorf("the trace has no %s", name)
		}
	}
}

func TestLogFromEnvironment(t *testing.T) {
	t.Setenv("SHOAL_LOG", "loud")
	if _, err := shoal.Open(); err == nil || !strings.Contains(err.Error(), "info or debug") {
		t.Errorf("got %v", err)
	}
}
