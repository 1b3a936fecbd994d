package interp_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/ir/interp"
	"github.com/shoal/shoal/internal/ir/irtest"
)

func TestPrograms(t *testing.T) {
	for _, p := range irtest.Programs(t) {
		t.Run(p.Name, func(t *testing.T) {
			image := p.Image()
			if err := interp.Run(p.Func, p.Launch(image)); err != nil {
				t.Fatal(err)
			}
			p.Check(t, image)
		})
	}
}

func TestMistakesAreErrors(t *testing.T) {
	const mems = `mem &1 global 7 0 16 0 readonly
		mem &2 global 7 0 16 4
		mem &3 shared 0 8 16 0
		mem &4 private 0 8 16 0
		mem &5 const 0 0 16 0 ""
		mem &6 global 8 0 16 0`
	for _, c := range []struct{ body, want string }{
		{"%1:i32 = load #7 %900 %901 %902", "in thread 1 of group [0 0]: memory &0: 1 i32 at index 8 are outside"},
		{"store #-1 %900 %901 %902 %901", "at index -1 are outside"},
		{"%1:i64 = const #4611686018427387904\n%2:i32 = load %900 %1 %902", "outside"},
		{"%1:i32 %2:i32 = load %900 %901 %902", "misaligned"},
		{"store %900 %903 %902 %903 %903 %903", "no vector of 3 i32"},
		{"%1:ref = mem &1\nstore %1 %903 %902 %903", "read-only"},
		{"%1:ref = mem &1\n%2:i32 = atomic #3 %1 %903 %902 %903", "read-only"},
		{"%1:ref = mem &2\n%2:i32 = load %1 %903 %902", "not 4 more than a multiple of 16"},
		{"%1:ref = mem &3\n%2:i64 = load %1 %901 %902", "outside its 8 bytes"},
		{"%1:ref = mem &4\n%2:i64 = load %1 %901 %902", "outside its 8 bytes"},
		{"%1:ref = mem &5\n%2:u8 = load %1 %903 %902", "outside its 0 bytes"},
		{"%1:ref = mem &6", "parameter 8 of 8"},
		{"%1:i32 = param #8", "has 8 parameters"},
		{"%1:ref = select %902 %900 %900\n%2:i32 = load %1 %903 %902", "memory is not known"},
		{"%1:i64 = cell", "not an op of a finished kernel"},
		{"check %902 %900 %903 %903", "no coordinates"},
		{"%1:i32 = aligned #2 %901", "1 is no multiple"},
		{"for ^0 #1 !1 %903 %901 (%1:i32) {\ncontinue ^0\n}", "marked non-empty"},
		{"%1:u8 = const #0\n%2:u8 = const #255\nfor ^0 #100 %1 %2 (%3:u8) {\ncontinue ^0\n}", "wraps"},
		{"block ^0 {\nunreachable\n}", "must not arrive"},
		{"%1:bool = eq %901 %903\nif ^0 %1 {\nbarrier\nexit ^0\n} {\nbarrier\nexit ^0\n}", "lane 1 at another place"},
	} {
		p := irtest.NewProgram(t, "", 2, mems, c.body)
		p.Before = make([]int64, 4)
		if err := interp.Run(p.Func, p.Launch(p.Image())); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\ngives %v, want %q", c.body, err, c.want)
		}
	}
}

func TestFreshMemoryIsPoisoned(t *testing.T) {
	for _, space := range []string{"shared", "private"} {
		p := irtest.NewProgram(t, "", 1, "mem &1 "+space+" 0 8 16 0", `
			%1:ref = mem &1
			%2:i64 = load %1 %903 %902
			store %900 %903 %902 %2
			%3:i64 = const #0
			store %1 %903 %902 %3`)
		p.Groups, p.Before = [2]uint32{2, 1}, make([]int64, 1)
		image := p.Image()
		if err := interp.Run(p.Func, p.Launch(image)); err != nil || irtest.Data(image, 0) == 0 {
			t.Errorf("the second group found its %s memory zeroed (error %v)", space, err)
		}
	}
}

func TestUntouchedMemoryIsNotAskedFor(t *testing.T) {
	p := irtest.NewProgram(t, "", 1, "", "%1:bool = const #0\n%2:i32 = load %900 %903 %1\npoll #4095")
	l := p.Launch(nil)
	l.Memory = func(addr uint64) []byte {
		t.Errorf("asked for %#x", addr)
		return nil
	}
	if err := interp.Run(p.Func, l); err != nil {
		t.Error(err)
	}
}

func TestCancelFromAnotherGoroutine(t *testing.T) {
	p := irtest.NewProgram(t, "", 2, "", "loop ^0 {\npoll #1\ncontinue ^0\n}")
	l := p.Launch(p.Image())
	go atomic.StoreUint32((*uint32)(unsafe.Pointer(&l.Memory(l.Params[ir.ParamStop])[0])), irtest.LaunchID)
	if err := interp.Run(p.Func, l); err != nil {
		t.Error(err)
	}
}

func TestFirstFaultIsKept(t *testing.T) {
	p := irtest.NewProgram(t, "", 4, "", "%1:bool = eq %901 %903\ncheck #2 %1 %900 %901 %903 %901 %903 %903")
	p.Record = [...]int64{3, 1, 0, 1, 0, 0}
	image := p.Image()
	if err := interp.Run(p.Func, p.Launch(image)); err != nil {
		t.Fatal(err)
	}
	p.Check(t, image)
}
