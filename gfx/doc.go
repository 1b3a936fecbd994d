// Package gfx gives kernels images to read and places to draw: Go's own images, a
// browser's canvases and video frames, and OpenGL's textures and vertex buffers.
//
// A filter is a kernel that takes an [Image] and returns a colour:
//
//	//shoal:kernel
//	func mirror(t shoal.Thread, src gfx.Image[color.RGBA]) color.RGBA {
//		return src.At(src.Width()-1-t.X, t.Y)
//	}
//
// [From] makes an Image of any [image.Image], and [Render] stores a kernel's results
// in one. [Upload] and [Make] keep images on the device between launches.
package gfx

//go:generate go tool shoal gen
