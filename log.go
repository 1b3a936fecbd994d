package shoal

import (
	"fmt"
	"log/slog"
	"os"

	"github.com/shoal/shoal/internal/core"
)

// Logger has the device say what it does. At [slog.LevelInfo] that is which device
// was chosen and why, and how each kernel was tuned. At [slog.LevelDebug] it is also
// each compile, launch and copy. The handler must not use the device.
//
// The environment variable SHOAL_LOG, set to info or debug, logs to standard error
// when no Logger is given. A nil logger turns that off.
func Logger(l *slog.Logger) Option { return func(c *core.Config) { c.Logger = l } }

func loggerFromEnvironment() (*slog.Logger, error) {
	text := os.Getenv("SHOAL_LOG")
	if text == "" {
		return nil, nil
	}
	var level slog.Level
	if level.UnmarshalText([]byte(text)) != nil {
		return nil, fmt.Errorf("shoal: SHOAL_LOG is %q, and must be info or debug", text)
	}
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level})), nil
}
