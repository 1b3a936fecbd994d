package gen

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/shoal/shoal"
	_ "github.com/shoal/shoal/internal/driver/interp"
	v1 "github.com/shoal/shoal/internal/gen/testdata/v1"
)

func TestVersion1IsFrozen(t *testing.T) {
	text := strings.ReplaceAll(module{t, "testdata"}.read("v1/shoal_gen.go"), "\r", "")
	if got := fmt.Sprintf("%x", sha256.Sum256([]byte(text))); got != "a93e878442e6f4e2fd10d778eb14a0b9c627622dbea21b7c246c8c77b1d36d33" {
		t.Errorf("the file has changed: its hash is %s", got)
	}
}

func TestVersion1Runs(t *testing.T) {
	want := runVersion1(t, "go")
	if got := runVersion1(t, "interp"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// runVersion1 returns the results of every frozen kernel on a device, as text.
func runVersion1(t *testing.T, device string) string {
	dev, err := shoal.Open(shoal.Use(device))
	if err != nil {
		t.Fatal(err)
	}
	defer dev.Close()
	random := rand.New(rand.NewPCG(1, 1))
	in, rows := make([]int32, 64), make([]v1.Row, 64)
	for i := range in {
		in[i] = random.Int32N(100) - 50
		rows[i] = v1.Row{On: in[i]%3 == 0, Value: in[i]}
	}
	var (
		sums, bytes     = make([]int64, 64), make([]uint8, 64)
		floats, numbers = make([]float32, 64), make([]complex128, 64)
		folded, votes   = make([]int32, 64), make([]uint32, 64)
		count           int32
	)
	err = errors.Join(
		dev.Run(t.Context(), shoal.Grid(16, 4), v1.IntegersCall(sums, bytes, in, 3)),
		dev.Run(t.Context(), shoal.Grid(64), v1.FloatsCall(floats, numbers, v1.Table{Rows: rows, Scale: 0.25}, &count)),
		dev.Run(t.Context(), shoal.Grid(64), v1.FoldCall[int32](folded, votes, in, v1.LargerFunc[int32]())),
	)
	if err != nil {
		t.Fatal(err)
	}
	err = dev.Run(t.Context(), shoal.Grid(1), v1.IntegersCall([]int64{0}, []uint8{0}, in, -1))
	fault, ok := errors.AsType[*shoal.Fault](err)
	if !ok {
		t.Fatalf("got %v, want a fault", err)
	}
	return fmt.Sprintln(sums, bytes, floats, numbers, count, folded, votes, fault.Line, fault.Msg)
}
