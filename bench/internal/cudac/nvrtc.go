package cudac

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"
)

// NVRTC's functions, as nvrtc.h declares them. Each returns an nvrtcResult.
var (
	nvrtcVersion           func(major, minor *int32) int32
	nvrtcCreateProgram     func(program *uintptr, source, name string, headers int32, texts, names uintptr) int32
	nvrtcCompileProgram    func(program uintptr, count int32, options **byte) int32
	nvrtcGetProgramLogSize func(program uintptr, size *uintptr) int32
	nvrtcGetProgramLog     func(program uintptr, log *byte) int32
	nvrtcGetCUBINSize      func(program uintptr, size *uintptr) int32
	nvrtcGetCUBIN          func(program uintptr, cubin *byte) int32
	nvrtcDestroyProgram    func(program *uintptr) int32
)

// loadNVRTC looks beside the toolkit's programs on PATH, then in the usual places.
var loadNVRTC = sync.OnceValue(func() error {
	var paths []string
	if ptxas, err := exec.LookPath("ptxas"); err == nil {
		paths, _ = filepath.Glob(filepath.Join(filepath.Dir(ptxas), "..", "lib*", "libnvrtc.so.*"))
	}
	paths = append(paths, "/usr/local/cuda/lib64/libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12")
	return bind(paths, map[string]any{
		"nvrtcVersion": &nvrtcVersion, "nvrtcCreateProgram": &nvrtcCreateProgram,
		"nvrtcCompileProgram": &nvrtcCompileProgram, "nvrtcDestroyProgram": &nvrtcDestroyProgram,
		"nvrtcGetProgramLogSize": &nvrtcGetProgramLogSize, "nvrtcGetProgramLog": &nvrtcGetProgramLog,
		"nvrtcGetCUBINSize": &nvrtcGetCUBINSize, "nvrtcGetCUBIN": &nvrtcGetCUBIN,
	})
})

// Version returns NVRTC's version, or why it cannot be loaded.
func Version() (string, error) {
	if err := loadNVRTC(); err != nil {
		return "", err
	}
	var major, minor int32
	nvrtcVersion(&major, &minor)
	return fmt.Sprintf("%d.%d", major, minor), nil
}

// Compile turns CUDA C into machine code for an architecture, with NVIDIA's
// default options. It needs no GPU and is safe for concurrent use.
func Compile(name, source, arch string) ([]byte, error) {
	if err := loadNVRTC(); err != nil {
		return nil, err
	}
	var program uintptr
	if result := nvrtcCreateProgram(&program, source, name, 0, 0, 0); result != 0 {
		return nil, fmt.Errorf("NVRTC: %s: error %d", name, result)
	}
	defer nvrtcDestroyProgram(&program)
	read := func(getSize func(uintptr, *uintptr) int32, get func(uintptr, *byte) int32) []byte {
		var size uintptr
		getSize(program, &size)
		data := make([]byte, size+1)
		get(program, &data[0])
		return data
	}
	option := &[]byte("-arch=" + arch + "\x00")[0]
	if result := nvrtcCompileProgram(program, 1, &option); result != 0 {
		log := read(nvrtcGetProgramLogSize, nvrtcGetProgramLog)
		return nil, fmt.Errorf("NVRTC: %s: error %d\n%s", name, result, goString(&log[0]))
	}
	return read(nvrtcGetCUBINSize, nvrtcGetCUBIN), nil
}
