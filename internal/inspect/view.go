package inspect

import (
	"fmt"
	"go/types"
	"strconv"
	"strings"

	"github.com/shoal/shoal/internal/front"
)

// spellOutViews turns each view in p, given as 640x480 or with strides as
// 640x480/1x1024, into its fields. One that is not given has the grid's size.
func (b *binder) spellOutViews(p param, grid [3]int64) error {
	if p.declared == nil || !p.t.HasPointers {
		return nil
	}
	switch t := front.Under(p.declared).(type) {
	case *types.Array:
		for i := range t.Len() {
			if err := b.spellOutViews(param{fmt.Sprintf("%s[%d]", p.name, i), t.Elem(), p.t.Elem}, grid); err != nil {
				return err
			}
		}
	case *types.Struct:
		if first := t.Field(0); first.Name() == "data" && first.Pkg().Path() == front.ShoalPath {
			return b.spellOutView(p.name, grid[:t.NumFields()-2])
		}
		for i := range t.NumFields() {
			if err := b.spellOutViews(param{p.name + "." + t.Field(i).Name(), t.Field(i).Type(), p.t.Fields[i]}, grid); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *binder) spellOutView(name string, sizes []int64) error {
	rank := len(sizes)
	text, given := b.take(strings.TrimSuffix(name, ".View2D")) // as a gfx.Image embeds it
	wrong := fmt.Errorf("%s=%s: want %d positive sizes, as in 640x480, then perhaps strides, as in 640x480/1x1024", name, text, rank)
	sizeText, strideText, strided := strings.Cut(text, "/")
	if given {
		all, err := parseGrid(sizeText)
		if err != nil || strings.Count(sizeText, "x") != rank-1 {
			return wrong
		}
		sizes = all[:rank]
	}
	strides := strings.Split(strideText, "x")
	if strided && len(strides) != rank {
		return wrong
	}
	var offset, length int64 = 0, 1
	for i, size := range sizes {
		stride := length
		if strided {
			var err error
			if stride, err = strconv.ParseInt(strides[i], 10, 48); err != nil || max(stride, -stride) > maxCount/size {
				return wrong
			}
		}
		offset, length = offset+(size-1)*max(-stride, 0), length+(size-1)*max(stride, -stride)
		axis := name + "." + "xyz"[i:i+1]
		b.implied[axis+".size"], b.implied[axis+".stride"] = fmt.Sprint(size), fmt.Sprint(stride)
	}
	b.implied[name+".offset"], b.implied[name+".data"] = fmt.Sprint(offset), fmt.Sprint(length)
	return nil
}
