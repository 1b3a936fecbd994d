package gfx

import "github.com/shoal/shoal/internal/opengl"

// browserFeatures gives the class that each needs.
var browserFeatures = map[string]string{
	"canvas":          "HTMLCanvasElement",
	"offscreencanvas": "OffscreenCanvas",
	"video":           "HTMLVideoElement",
	"videoframe":      "VideoFrame",
}

// Absent says, for each feature that this program cannot use here, why. The features
// are "canvas", "offscreencanvas", "video" and "videoframe" in a browser, "opengl" for
// [NewGL] and "headless" for [NewHeadless]. Images and lists work everywhere.
//
// To find out, it makes a headless context and closes it.
func Absent() map[string]error {
	absent := absentInBrowser()
	if err := opengl.Absent(); err != nil {
		absent["opengl"] = err
	}
	tried := make(chan error)
	go func() { // the caller's thread may have a context of its own
		h, err := NewHeadless()
		if err == nil {
			err = h.Close()
		}
		tried <- err
	}()
	if err := <-tried; err != nil {
		absent["headless"] = err
	}
	return absent
}
