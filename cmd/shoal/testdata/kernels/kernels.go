package kernels

import (
	"image/color"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/gfx"
)

//shoal:ptx lop3.b32 %result, %a, %b, %c, 0xe8;
//shoal:opencl return bitselect(a, c, a ^ b);
func majority(a, b, c uint32) uint32 { return a&b | a&c | b&c }

//shoal:kernel
func vote(t shoal.Thread, a, b, c []uint32) uint32 { return majority(a[t.X], b[t.X], c[t.X]) }

//shoal:kernel
func shade(t shoal.Thread, src gfx.Image[color.Gray]) uint8 { return src.At(t.X, t.Y).Y }
