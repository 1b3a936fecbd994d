package views

import (
	"os/exec"
	"strings"
	"testing"
)

// On the go device, an access that gc does not inline takes up to twice as long.
func TestViewsAreInlined(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil || testing.Short() {
		t.Skip("needs the go command")
	}
	out, err := exec.Command("go", "build", "-gcflags=-m", ".").CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, method := range []string{"At", "Set"} {
		if call := "inlining call to shoal.View2D[go.shape.float32]." + method; !strings.Contains(string(out), call) {
			t.Errorf("gc does not say %q", call)
		}
	}
}
