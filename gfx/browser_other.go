//go:build !js

package gfx

import "errors"

func absentInBrowser() map[string]error {
	absent := map[string]error{}
	for feature := range browserFeatures {
		absent[feature] = errors.New("it needs a browser, and a build with GOOS=js GOARCH=wasm")
	}
	return absent
}
