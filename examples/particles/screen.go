package main

import (
	"fmt"
	"image"
	"unsafe"

	"github.com/ebitengine/purego"
)

// A screen is a framebuffer and a program that draws stars: plain OpenGL, for which a
// larger program would use a binding such as go-gl.
type screen struct {
	procAddress func(name string) unsafe.Pointer
	size        int
}

const vertexShader = `#version 330 core
layout(location = 0) in vec4 star;
out vec3 tint;
void main() {
	gl_Position = vec4(star.xy, 0, 1);
	tint = mix(vec3(0.04, 0.028, 0.016), vec3(0.09, 0.14, 0.26), smoothstep(0.0, 0.7, length(star.xy)));
}`

const fragmentShader = `#version 330 core
in vec3 tint;
out vec4 colour;
void main() { colour = vec4(tint, 1); }`

// Constants of glcorearb.h.
const (
	glPoints           = 0x0000
	glOne              = 0x0001
	glBlend            = 0x0BE2
	glUnsignedByte     = 0x1401
	glFloat            = 0x1406
	glColor            = 0x1800
	glRGBA             = 0x1908
	glRGBA8            = 0x8058
	glArrayBuffer      = 0x8892
	glDynamicCopy      = 0x88EA
	glFragmentShader   = 0x8B30
	glVertexShader     = 0x8B31
	glColorAttachment0 = 0x8CE0
	glFramebuffer      = 0x8D40
	glRenderbuffer     = 0x8D41
)

//go:uintptrescapes
func (s screen) gl(function string, args ...uintptr) uint32 {
	result, _, _ := purego.SyscallN(uintptr(s.procAddress("gl"+function)), args...)
	return uint32(result)
}

func (s screen) generate(kind string) uintptr {
	var name uint32
	s.gl("Gen"+kind, 1, uintptr(unsafe.Pointer(&name)))
	return uintptr(name)
}

func newScreen(procAddress func(string) unsafe.Pointer, size int) screen {
	s := screen{procAddress, size}
	target := s.generate("Renderbuffers")
	s.gl("BindRenderbuffer", glRenderbuffer, target)
	s.gl("RenderbufferStorage", glRenderbuffer, glRGBA8, uintptr(size), uintptr(size))
	s.gl("BindFramebuffer", glFramebuffer, s.generate("Framebuffers"))
	s.gl("FramebufferRenderbuffer", glFramebuffer, glColorAttachment0, glRenderbuffer, target)
	s.gl("Viewport", 0, 0, uintptr(size), uintptr(size))
	s.gl("Enable", glBlend)
	s.gl("BlendFunc", glOne, glOne)

	program := uintptr(s.gl("CreateProgram"))
	for kind, source := range map[uintptr]string{glVertexShader: vertexShader, glFragmentShader: fragmentShader} {
		shader, text := uintptr(s.gl("CreateShader", kind)), unsafe.StringData(source+"\x00")
		s.gl("ShaderSource", shader, 1, uintptr(unsafe.Pointer(&text)), 0)
		s.gl("CompileShader", shader)
		s.gl("AttachShader", program, shader)
	}
	s.gl("LinkProgram", program)
	s.gl("UseProgram", program)
	return s
}

func (s screen) newVertexBuffer(stars int) uint32 {
	name := s.generate("Buffers")
	s.gl("BindVertexArray", s.generate("VertexArrays"))
	s.gl("BindBuffer", glArrayBuffer, name)
	s.gl("BufferData", glArrayBuffer, uintptr(stars)*unsafe.Sizeof(star{}), 0, glDynamicCopy)
	s.gl("VertexAttribPointer", 0, 4, glFloat, 0, 0, 0)
	s.gl("EnableVertexAttribArray", 0)
	return uint32(name)
}

func (s screen) draw(stars int) error {
	s.gl("ClearBufferfv", glColor, 0, uintptr(unsafe.Pointer(&[4]float32{0, 0, 0, 1})))
	s.gl("DrawArrays", glPoints, 0, uintptr(stars))
	if flag := s.gl("GetError"); flag != 0 {
		return fmt.Errorf("OpenGL error %#04x", flag)
	}
	return nil
}

// picture returns the frame, with y = -1 at the top.
func (s screen) picture() *image.RGBA {
	picture := image.NewRGBA(image.Rect(0, 0, s.size, s.size))
	s.gl("ReadPixels", 0, 0, uintptr(s.size), uintptr(s.size), glRGBA, glUnsignedByte, uintptr(unsafe.Pointer(&picture.Pix[0])))
	return picture
}
