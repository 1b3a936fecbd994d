package opt

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/ir/interp"
)

var update = flag.Bool("update", false, "rewrite the expectations in testdata")

// TestPasses runs the files in testdata. Each has a comment, a function under the
// name of a pass, and under "want" what that pass makes of it.
func TestPasses(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join("testdata", "*.ir"))
	if len(paths) == 0 {
		t.Fatal("no test files")
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".ir"), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			file := txtar.Parse(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))
			input, want := &file.Files[0], &file.Files[1]
			got := runPass(t, input.Name, parseKernel(t, input.Data))
			compareBehaviour(t, parseKernel(t, input.Data), got)
			if *update {
				input.Data, want.Data = []byte(parseKernel(t, input.Data).String()), []byte(got.String())
				if err := os.WriteFile(path, txtar.Format(file), 0o666); err != nil {
					t.Fatal(err)
				}
			} else if got.String() != string(want.Data) {
				t.Errorf("got\n%s\nwant\n%s", got, want.Data)
			}
		})
	}
}

func parseKernel(t *testing.T, text []byte) *ir.Func {
	m, err := ir.Parse("shoal 1\n" + string(text))
	if err == nil {
		err = ir.VerifyKernel(m.Funcs[0])
	}
	if err != nil {
		t.Fatal(err)
	}
	return m.Funcs[0]
}

func runPass(t *testing.T, name string, f *ir.Func) *ir.Func {
	i := slices.IndexFunc(passes, func(p pass) bool { return p.name == name })
	if i < 0 {
		t.Fatalf("no pass is named %q", name)
	}
	f = passes[i].run(f, &path{shape: Shape{Tile: [3]int{2, 2, 1}}})
	if err := ir.VerifyKernel(f); err != nil {
		t.Fatalf("%v in\n%s", err, f)
	}
	return f
}

// compareBehaviour keeps -update from recording a wrong program.
func compareBehaviour(t *testing.T, before, after *ir.Func) {
	if holds(before.Body.All(), isOp(ir.OpTile)) {
		return // only the result can run
	}
	numbers := []int64{-3, 0, 1, 7, 20}
	for _, x := range numbers {
		for _, y := range numbers {
			if want, got := outcome(t, before, x, y), outcome(t, after, x, y); !bytes.Equal(got, want) {
				t.Fatalf("for %d and %d the result is\n%x, and was\n%x; the pass made\n%s", x, y, got, want, after)
			}
		}
	}
}

// outcome runs f with memories of 32 small i32s as parameters 7 and 8, and x and y
// as 9 and 10. It returns the fault record if there is one, or else the first memory.
func outcome(t *testing.T, f *ir.Func, x, y int64) []byte {
	const stop, record, first, second = 1 << 10, 2 << 10, 3 << 10, 4 << 10
	memory := map[uint64][]byte{stop: make([]byte, 4), record: make([]byte, 8*ir.RecordWords), first: make([]byte, 128), second: make([]byte, 128)}
	for i := range 32 {
		memory[first][4*i], memory[second][4*i] = byte(100+i), byte(i*7%32)
	}
	err := interp.Run(f, interp.Launch{Groups: [2]uint32{1, 1}, GroupSize: 1,
		Params: []uint64{ir.ParamID: 1, ir.ParamStop: stop, ir.ParamRecord: record, ir.ParamArgs: first, second, uint64(x), uint64(y)},
		Memory: func(addr uint64) []byte { return memory[addr] }})
	if err != nil {
		t.Fatalf("for %d and %d: %v in\n%s", x, y, err, f)
	}
	if memory[stop][0] != 0 {
		return memory[record]
	}
	return memory[first]
}
