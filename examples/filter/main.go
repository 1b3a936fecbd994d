// Filter applies an effect to a PNG, JPEG or GIF file, and writes a PNG or a JPEG.
//
//	go run ./examples/filter -effect edges photo.jpg out.png
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"image"
	"image/color"
	_ "image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/gfx"
)

func apply(dev *shoal.Device, e effect, photo image.Image) (*image.RGBA, error) {
	src, err := gfx.Upload[color.RGBA](dev, photo)
	if err != nil {
		return nil, err
	}
	defer src.Close()
	result := image.NewRGBA(photo.Bounds())
	return result, gfx.Render(context.Background(), dev, result, func(out []color.RGBA) shoal.Call { return e(out, src) })
}

const maxPixels = 1 << 28

func load(name string) (image.Image, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	if size, _, err := image.DecodeConfig(bytes.NewReader(data)); err == nil && size.Width*size.Height > maxPixels {
		return nil, fmt.Errorf("%s: %d by %d is more than %d pixels", name, size.Width, size.Height, maxPixels)
	}
	photo, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return photo, nil
}

func encodeJPEG(w io.Writer, m image.Image) error {
	return jpeg.Encode(w, m, &jpeg.Options{Quality: 90})
}

var encoders = map[string]func(io.Writer, image.Image) error{".png": png.Encode, ".jpg": encodeJPEG, ".jpeg": encodeJPEG}

func run(effectName, from, to string) error {
	e, encode := effects[effectName], encoders[strings.ToLower(filepath.Ext(to))]
	if e == nil {
		return fmt.Errorf("there is no effect %q: choose blur, sharpen, edges or swirl", effectName)
	}
	if encode == nil {
		return fmt.Errorf("%s: the result's name must end in .png or .jpg", to)
	}
	photo, err := load(from)
	if err != nil {
		return err
	}
	dev, err := shoal.Open()
	if err != nil {
		return err
	}
	defer dev.Close()
	result, err := apply(dev, e, photo)
	if err != nil {
		return err
	}
	var file bytes.Buffer
	if err := encode(&file, result); err != nil {
		return err
	}
	return os.WriteFile(to, file.Bytes(), 0o666)
}

func main() {
	log.SetFlags(0)
	effectName := flag.String("effect", "blur", "blur, sharpen, edges or swirl")
	flag.Parse()
	if flag.NArg() != 2 {
		log.Fatal("usage: filter [-effect blur|sharpen|edges|swirl] photo result.png")
	}
	if err := run(*effectName, flag.Arg(0), flag.Arg(1)); err != nil {
		log.Fatal(err)
	}
}
