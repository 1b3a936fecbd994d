package core

import (
	"context"
	"log/slog"
	"runtime/trace"
	"time"

	"github.com/shoal/shoal/internal/driver"
)

// observed reports whether anything is to be logged or traced. It is all that a
// launch pays when nothing is.
func (d *Device) observed(ctx context.Context) bool {
	return trace.IsEnabled() || d.Config.Logger != nil && d.Config.Logger.Enabled(ctx, slog.LevelDebug)
}

func (d *Device) debug(ctx context.Context, msg string, err error, attrs ...slog.Attr) {
	if err != nil {
		attrs = append(attrs, slog.Any("error", err))
	}
	if d.Config.Logger != nil {
		d.Config.Logger.LogAttrs(ctx, slog.LevelDebug, msg, attrs...)
	}
}

// logChoice says why Open chose a device, given what it passed over.
func logChoice(c Config, info Info, passedOver []error) {
	why := "it is the fastest that works"
	if c.Name != "" {
		why = "the name " + c.Name + " was asked for"
	}
	trace.Log(context.Background(), "shoal.device", info.ID+": "+why)
	if c.Logger == nil {
		return
	}
	for _, err := range passedOver {
		c.Logger.Info("shoal: passed over a device", "why", err)
	}
	attrs := []any{"device", info.ID, "name", info.Name, "why", why}
	if info.Note != "" {
		attrs = append(attrs, "note", info.Note)
	}
	c.Logger.Info("shoal: opened a device", attrs...)
}

// launchObserved is Queue.launch with a region and a line in the log.
func (q *Queue) launchObserved(o *op) error {
	l, start := &o.launch, time.Now()
	defer trace.StartRegion(o.ctx, "shoal.launch "+l.program.name()).End()
	err := q.launch(o)

	attrs := []slog.Attr{slog.String("kernel", l.program.name()), slog.Any("grid", l.args.Grid)}
	if l.variant != nil {
		attrs = append(attrs, slog.String("variant", l.variant.String()))
	}
	var in, out []string
	for i, a := range l.mems {
		if a.at == a.home || a.at.Size == 0 {
			continue
		}
		if a.needed {
			in = append(in, l.program.mems[i].name)
		}
		if a.written {
			out = append(out, l.program.mems[i].name)
		}
	}
	if in != nil || out != nil {
		attrs = append(attrs, slog.Any("copied_in", in), slog.Any("copied_out", out))
	}
	if !l.streamed { // or else it has only begun
		attrs = append(attrs, slog.Duration("took", time.Since(start)))
	}
	q.device.debug(o.ctx, "shoal: launched", err, attrs...)
	return err
}

// transferObserved is Device.move with a region and a line in the log.
func (d *Device) transferObserved(ctx context.Context, dir direction, device, host driver.Memory) error {
	region, msg := "shoal.upload", "shoal: uploaded"
	if dir == download {
		region, msg = "shoal.download", "shoal: downloaded"
	}
	start := time.Now()
	defer trace.StartRegion(ctx, region).End()
	err := d.move(ctx, dir, device, host)
	d.debug(ctx, msg, err, slog.Int64("bytes", host.Size), slog.Duration("took", time.Since(start)))
	return err
}
