//go:build !shoal_nogpu && (linux || darwin || windows) && !android && !ios && (amd64 || arm64)

package webgpu

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestAMissingLibraryIsExplained(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "no wgpu")
	t.Setenv("SHOAL_WGPU", missing)
	if err := load(); err == nil || !strings.Contains(err.Error(), missing) || !strings.Contains(err.Error(), "SHOAL_WGPU") {
		t.Errorf("got %v, want the path and what to do", err)
	}
}
