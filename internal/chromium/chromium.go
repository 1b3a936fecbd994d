// Package chromium starts a headless browser for tests, and drives a page in it.
//
// BROWSER names the browser. BROWSER_FLAGS replaces the flags that give it WebGPU, and
// canvases to show the results, in software: "--enable-unsafe-webgpu" uses a real GPU.
package chromium

import (
	"cmp"
	"os"
	"os/exec"
	"slices"
	"strings"
)

const inSoftware = "--enable-unsafe-webgpu --use-webgpu-adapter=swiftshader --enable-features=Vulkan --use-vulkan=swiftshader --use-angle=swiftshader"

// Command returns a browser that keeps its files in profile, and reaches no host but 127.0.0.1.
func Command(profile string, args ...string) *exec.Cmd {
	flags := strings.Fields(cmp.Or(os.Getenv("BROWSER_FLAGS"), inSoftware))
	flags = append(flags, "--headless", "--no-first-run", "--disable-gpu-watchdog", "--user-data-dir="+profile,
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // without which Chromium does not start as root
	}
	return exec.Command(cmp.Or(os.Getenv("BROWSER"), "chromium"), slices.Concat(flags, args)...)
}
