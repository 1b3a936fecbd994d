package gfx

// DecodeFewPixelsOnDevice treats small photographs as large ones are, until restore is called.
func DecodeFewPixelsOnDevice() (restore func()) {
	usual := fewPixels
	fewPixels = 1
	return func() { fewPixels = usual }
}
