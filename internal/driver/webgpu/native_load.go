//go:build !shoal_nogpu && (linux || darwin || windows) && !android && !ios && (amd64 || arm64)

package webgpu

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// libraryFile returns the file that SHOAL_WGPU names, or else the first that is in a
// place which the system's loader does not search, or else a name for that loader.
func libraryFile() string {
	if file := os.Getenv("SHOAL_WGPU"); file != "" {
		if whole, err := filepath.Abs(file); err == nil && exists(whole) {
			return whole // Windows takes no relative path
		}
		return file
	}
	name, folders := "libwgpu_native.so", []string{}
	if program, err := os.Executable(); err == nil {
		folders = append(folders, filepath.Dir(program))
	}
	switch runtime.GOOS {
	case "windows":
		name = "wgpu_native.dll"
	case "darwin":
		name, folders = "libwgpu_native.dylib", append(folders, "/opt/homebrew/lib", "/usr/local/lib")
	}
	for _, folder := range folders {
		if file := filepath.Join(folder, name); exists(file) {
			return file
		}
	}
	return name
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

func load() error {
	file := libraryFile()
	if err := versionOnly.Load(file); err != nil {
		return fmt.Errorf("%w (install wgpu-native %d, or set SHOAL_WGPU to its path)", err, wgpuVersion)
	}
	if major := uint32(getVersion.Call()) >> 24; major != wgpuVersion {
		return fmt.Errorf("%s is wgpu-native %d, and only %d will do", file, major, wgpuVersion)
	}
	return library.Load(file)
}
