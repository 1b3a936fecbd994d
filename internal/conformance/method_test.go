package conformance

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/shoal/shoal"
)

// These have one layout, and only their methods tell them apart.
type (
	oblong    struct{ w, h int32 }
	wedge     struct{ w, h int32 }
	unwritten struct{ _, _ int32 }
)

type measured interface{ measure(by int32) int32 }

//shoal:func
func (o oblong) measure(by int32) int32 { return o.w * o.h / by }

//shoal:func
func (w wedge) measure(by int32) int32 { return w.w * w.h / (2 * by) }

//shoal:func
func (w *wedge) grow() { w.h += w.w }

func (unwritten) measure(int32) int32 { return 0 }

func measureTwice[M measured](m M, by int32) int32 { return m.measure(by) + M.measure(m, 1) }

//shoal:kernel
func measures[M measured](t shoal.Thread, in []M) int32 {
	bound := in[t.X].measure
	return bound(2) + measureTwice(in[t.X], int32(len(in)-1))
}

//shoal:kernel
func compared[A, B measured](t shoal.Thread, a []A, b B) [2]int32 {
	return [2]int32{a[t.X].measure(1), b.measure(1)}
}

//shoal:kernel
func grown[T any, P interface {
	*T
	measured
	grow()
}](t shoal.Thread, in []T) int32 {
	v := in[t.X]
	P(&v).grow()
	return P(&v).measure(1)
}

func TestMethodsOfTypeParameters(t *testing.T) {
	s := start(t)
	oblongs, wedges := []oblong{{2, 3}, {40, 5}, {-6, 70}}, []wedge{{2, 3}, {40, 5}, {-6, 70}}
	s.agree(each(measures[oblong], measuresCall[oblong], oblongs))
	s.agree(each(measures[wedge], measuresCall[wedge], wedges))
	s.fault(each(measures[wedge], measuresCall[wedge], wedges[:1]))
	s.agree(each(grown[wedge, *wedge], grownCall[wedge, *wedge], wedges))
	s.agree(Case{Grid: shoal.Grid(3), Go: compared[oblong, wedge], Call: func(a *Args) shoal.Call {
		return comparedCall[oblong, wedge](Dest[[2]int32](a), In(a, oblongs), Value(a, wedges[1]))
	}})

	dev, err := shoal.Open(shoal.Use("go"))
	if err != nil {
		t.Fatal(err)
	}
	defer dev.Close()
	err = dev.Run(context.Background(), shoal.Grid(1), measuresCall[unwritten](make([]int32, 1), make([]unwritten, 1)))
	if !errors.Is(err, shoal.ErrUnsupported) || !strings.Contains(err.Error(), "method measure: write //shoal:func") {
		t.Errorf("a method with no mark gives %v", err)
	}
}
