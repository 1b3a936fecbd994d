package saved_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/dynamic/saved"
	"github.com/shoal/shoal/internal/conformance"
	"github.com/shoal/shoal/internal/savefile"
)

var ctx = context.Background()

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func open(t testing.TB, name string) *shoal.Device {
	dev := must(shoal.Open(shoal.Use(name), shoal.CacheDir("")))
	t.Cleanup(func() { dev.Close() })
	return dev
}

// frozen returns a file of version 1. These are never written again.
func frozen(name string) []byte {
	return bytes.ReplaceAll(must(os.ReadFile("testdata/v1/"+name+".json")), []byte("\r"), nil)
}

func TestVersion1IsFrozen(t *testing.T) {
	if got := fmt.Sprintf("%x", sha256.Sum256(slices.Concat(frozen("blend"), frozen("count"), frozen("scale")))); got != "73b88179a5d09c5797c9a66b826285993cf1d03e4f2e35e630ae2699edf70866" {
		t.Errorf("the files have changed: their hash is %s", got)
	}
}

type point struct{ X, Y int32 }

func TestVersion1Runs(t *testing.T) {
	blend, count := must(saved.Load(frozen("blend"))), must(saved.Load(frozen("count"), saved.AllowNative()))
	if !bytes.Equal(blend.Save(), frozen("blend")) {
		t.Error("saving it again changes it")
	}
	for _, name := range conformance.DeviceNames() {
		dev, sums, roots, calls, ones := open(t, name), make([]int32, 4), make([]float32, 4), int32(0), make([]uint32, 4)
		at := must(shoal.NewView2D[uint8]([]uint8{1, 0, 1, 1}, 4, 1))
		err := errors.Join(dev.Run(ctx, shoal.Grid(4), must(blend.Call(sums, roots, []point{{4, 2}, {16, 1}}, at, &calls))),
			dev.Run(ctx, shoal.Grid(4), must(count.Call(ones))))
		if got := fmt.Sprint(sums, roots, calls, ones, err); got != "[884 884 884 884] [4 2 4 4] 4 [0 1 1 2] <nil>" {
			t.Errorf("%s gives %s", name, got)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	data := frozen("blend")
	var generic any
	if err := json.Unmarshal(data, &generic); err != nil {
		t.Fatal(err)
	}
	for _, variant := range [][]byte{append([]byte("\uFEFF"), bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))...), must(json.Marshal(generic))} {
		if k, err := saved.Load(variant); err != nil || !bytes.Equal(k.Save(), data) {
			t.Errorf("%.40q gives another kernel, or %v", variant, err)
		}
	}
}

// altered returns a frozen file with other IR, and a checksum that fits.
func altered(name string, alter func(*savefile.Kernel)) []byte {
	k := must(savefile.Decode(frozen(name)))
	alter(k)
	return k.Encode()
}

func TestDamage(t *testing.T) {
	data := frozen("scale")
	replaced := func(old, new string) []byte { return bytes.Replace(data, []byte(old), []byte(new), 1) }
	inIR := func(old, new string) []byte {
		return altered("scale", func(k *savefile.Kernel) { k.IR = strings.Replace(k.IR, old, new, 1) })
	}
	for _, c := range []struct {
		data []byte
		want error
		says string
	}{
		{nil, saved.ErrDamaged, "unexpected end"},
		{[]byte("{}"), saved.ErrDamaged, "format"},
		{replaced("mul", "add"), saved.ErrDamaged, "checksum"},
		{replaced(`"by"`, `"bx"`), saved.ErrDamaged, "checksum"},
		{replaced(`"version": 1,`, `"version": 2, "params": 7,`), shoal.ErrUnsupported, "upgrade Shoal"},
		{make([]byte, saved.MaxSize+1), shoal.ErrRange, "at most"},
		{frozen("count"), shoal.ErrUnsupported, "main.ones has a native body"},
		{inIR("shoal 1", "shoal 9"), shoal.ErrUnsupported, "upgrade Shoal"},
		{inIR(`call "main.scale"`, `call "math.Novel"`), shoal.ErrUnsupported, "no function math.Novel"},
		{inIR("mul", "div"), saved.ErrDamaged, "not an op of this dialect"},
		{altered("scale", func(k *savefile.Kernel) { k.Entry = "other" }), saved.ErrDamaged, `no function "other"`},
		{altered("scale", func(k *savefile.Kernel) { k.Params = k.Params[1:] }), saved.ErrDamaged, "names 2 parameters, and has 3"},
	} {
		if _, err := saved.Load(c.data); !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("got %v, want %v with %q", err, c.want, c.says)
		}
	}
	for n := range len(data) - 1 { // the last is a newline
		if _, err := saved.Load(data[:n]); !errors.Is(err, saved.ErrDamaged) {
			t.Fatalf("its first %d bytes give %v", n, err)
		}
	}
}

func TestWhatIsLinked(t *testing.T) {
	for pkg, unwanted := range map[string][]string{".": {"go/types", "go/parser", "go/ast"}, "..": {"os/exec", "go/importer", "golang.org/x/tools/go/packages"}} {
		deps := strings.Fields(string(must(exec.Command("go", "list", "-deps", pkg).Output())))
		if i := slices.IndexFunc(deps, func(dep string) bool { return slices.Contains(unwanted, dep) }); i >= 0 {
			t.Errorf("%s imports %s", deps[len(deps)-1], deps[i])
		} else if !slices.Contains(deps, "encoding/json") {
			t.Errorf("go list gave %v", deps)
		}
	}
}
