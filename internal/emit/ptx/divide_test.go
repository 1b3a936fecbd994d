package ptx

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/ir/irtest"
)

func TestReciprocalsDivide(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, typ := range []*ir.Type{ir.I32, ir.U32, ir.I64, ir.U64} {
		exact := func(n int64) *big.Int {
			if typ.IsSigned() {
				return big.NewInt(n)
			}
			return new(big.Int).SetUint64(uint64(n))
		}
		edges, divisors := irtest.Edges(typ), irtest.Edges(typ)
		for range 500 {
			divisors = append(divisors, ir.Canonical(typ, int64(random.Uint64()>>random.IntN(64))))
		}
		for _, d := range divisors {
			if exact(d).Sign() < 0 || d&(d-1) == 0 {
				continue
			}
			r := reciprocalOf(typ, uint64(d))
			factor := exact(r.factor)
			if r.wrapped {
				factor.Add(factor, new(big.Int).Lsh(big.NewInt(1), uint(typ.Bits())))
			}
			for _, edge := range edges {
				multiple := edge - int64(new(big.Int).Rem(exact(edge), exact(d)).Uint64())
				if typ.IsSigned() {
					multiple = edge - edge%d
				}
				for _, n := range []int64{edge, multiple, multiple - 1, multiple + 1} {
					x := exact(ir.Canonical(typ, n))
					got := new(big.Int).Mul(x, factor)
					got.Rsh(got, uint(typ.Bits()+r.shift))
					if x.Sign() < 0 {
						got.Add(got, big.NewInt(1))
					}
					if want := new(big.Int).Quo(x, exact(d)); got.Cmp(want) != 0 {
						t.Fatalf("%s: %v / %v by %+v = %v, want %v", typ, x, exact(d), r, got, want)
					}
				}
			}
		}
	}
}
