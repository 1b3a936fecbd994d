package x86

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A sample is an instruction with random operands, and how objdump should print them.
type sample struct {
	Inst
	operands []string
}

var generalNames = strings.Fields("ax cx dx bx sp bp si di")

// The ops of which some operands, by their letter, are general or mask registers.
var (
	generals = map[*Op]string{Shlx: "RMV", Shrx: "RMV", Sarx: "RMV", Blsr: "VM", FromLong[0]: "M", FromLong[1]: "M", ToLong: "R", SignBits: "R",
		FromGeneral[0]: "M", FromGeneral[1]: "M", ToGeneral[0]: "M", ToGeneral[1]: "M", KFromBits: "M", KToBits: "R"}
	compares = []*Op{CompareF[0], CompareF[1], CompareS[0], CompareS[1], CompareU[0], CompareU[1]}
	maskable = []*Op{Load[0], Load[1], Store[0], Store[1], Truncate8, Truncate16, SignExtend8, ZeroExtend16, BlendK[0], BlendK[1]}
)

func sizeFor(op *Op, evex bool) int {
	switch {
	case op == Movsxd, strings.Contains(generals[op], "V"):
		return 8
	case op.Traits&Legacy != 0, op == ZeroHigh:
		return 4
	case op.Name[0] == 'k' && len(op.Form) == 3, op == SignBits:
		return 32
	case op.Name[0] == 'k', generals[op] != "":
		return 16
	case evex:
		return 64
	}
	return 32
}

func newSample(r *rand.Rand, op *Op, evex bool) sample {
	s := sample{Inst: Inst{Op: op, Size: sizeFor(op, evex), EVEX: evex, Cond: Less}}
	vectors := 16
	if evex {
		vectors = 32
	}
	for i, slot := range op.Form {
		kind, count := "v", vectors
		if op.Traits&Legacy != 0 || strings.ContainsRune(generals[op], slot) {
			kind, count = "r", 16
		} else if op.Name[0] == 'k' || evex && slot == 'R' && slices.Contains(compares, op) {
			kind, count = "k", 8
		}
		if s.Regs[i] = int8(r.IntN(count)); op.Traits&Gathers != 0 {
			s.Regs[i] = int8(r.IntN(count/4)*4 + i) // they must differ
		}
		text := fmt.Sprint(kind, s.Regs[i])
		if slot == 'M' && op.Traits&NoMemory == 0 && (op.Traits&OnlyMemory != 0 || r.IntN(2) == 0) {
			m := &Mem{Base: int8(r.IntN(16)), Disp: []int32{0, 8, 127, 128, -128, -129, 1 << 20}[r.IntN(7)]}
			text = fmt.Sprint("r", m.Base)
			if op.Traits&Gathers != 0 {
				m.Index, m.Scale = int8(r.IntN(vectors/4)*4+1), 4
				text += fmt.Sprintf("+v%d*4", m.Index)
			} else if index := int8(r.IntN(24)); index < 16 && index != RSP {
				m.Index, m.Scale = index, 1<<r.IntN(4)
				text += fmt.Sprintf("+r%d*%d", m.Index, m.Scale)
			} else if index == RSP {
				m.Base, text = RIP, "rip"
			}
			if m.Disp != 0 {
				text += fmt.Sprintf("%+#x", m.Disp)
			}
			s.Mem, text = m, "["+text+"]"
		}
		s.operands = append(s.operands, text)
	}
	if evex && (op.Traits&Gathers != 0 || slices.Contains(maskable, op)) {
		s.Mask, s.Zeroing = int8(1+r.IntN(7)), op.Form == "RM" && op.Traits&Gathers == 0
		if s.operands[0] += fmt.Sprintf("{k%d}", s.Mask); s.Zeroing {
			s.operands[0] += "{z}"
		}
	}
	if op.immBytes > 0 && !strings.Contains(op.Form, "X") {
		s.Imm = 0x41 // which is no comparison that has a name
		s.operands = append(s.operands, "0x41")
	}
	return s
}

var (
	noise    = regexp.MustCompile(`\w+ PTR |\+0x0\b|\s*#.*|^rex\S* |\{evex\} `)
	vector   = regexp.MustCompile(`[xyz]mm`)
	numbered = regexp.MustCompile(`\b(r\d+)[dwb]\b`)
	named    = regexp.MustCompile(`\b[re]?([acdb][xl]|[sb]p|[sd]i)l?\b`)
	negative = regexp.MustCompile(`\+0xffffffffffffff(..)`)
)

// normalise names registers by their class and number alone.
func normalise(text string) string {
	text = numbered.ReplaceAllString(vector.ReplaceAllString(noise.ReplaceAllString(text, ""), "v"), "$1")
	text = negative.ReplaceAllStringFunc(text, func(s string) string {
		return map[string]string{"80": "-0x80", "7f": "-0x81"}[s[len(s)-2:]]
	})
	return strings.Join(strings.Fields(named.ReplaceAllStringFunc(text, func(name string) string {
		return fmt.Sprint("r", slices.Index(generalNames, strings.Replace(named.FindStringSubmatch(name)[1], "l", "x", 1)))
	})), " ")
}

func TestAgainstObjdump(t *testing.T) {
	if out, err := exec.Command("objdump", "--info").Output(); err != nil || !strings.Contains(string(out), "i386") {
		if os.Getenv("CI") != "" {
			t.Fatal("no objdump for x86: ", err)
		}
		t.Skip("no objdump for x86: ", err)
	}
	r := rand.New(rand.NewPCG(1, 2))
	var samples []sample
	var code []byte
	var ends []int
	for _, op := range all {
		for i := range 40 {
			evex := op.Traits&EVEX != 0 || op.Traits&(Legacy|VEX) == 0 && i%2 == 0
			s := newSample(r, op, evex)
			code = s.Append(code)
			samples, ends = append(samples, s), append(ends, len(code))
		}
	}
	path := filepath.Join(t.TempDir(), "code")
	if err := os.WriteFile(path, code, 0o666); err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command("objdump", "-D", "-b", "binary", "-m", "i386:x86-64", "-M", "intel", "--no-show-raw-insn", path).Output()
	if err != nil {
		t.Fatal(err)
	}
	lines := regexp.MustCompile(`(?m)^\s*[0-9a-f]+:\t(.*)$`).FindAllStringSubmatch(string(out), -1)
	if len(lines) != len(samples) {
		t.Errorf("objdump found %d instructions, want %d", len(lines), len(samples))
	}
	for i, s := range samples[:min(len(lines), len(samples))] {
		names := strings.Split(s.Op.Name, "/")
		name := names[0]
		if s.EVEX {
			name = names[len(names)-1]
		}
		if s.Op.Traits&condition != 0 {
			name += "l"
		}
		if s.Op.Form == "" && s.Op.immBytes > 0 {
			s.operands = []string{fmt.Sprintf("%#x", ends[i]+int(s.Imm))}
		}
		got, want := lines[i][1], strings.TrimSpace(name+" "+strings.Join(s.operands, ","))
		widest := map[int]string{32: "ymm", 64: "zmm"}[s.Size]
		if normalise(got) != want || s.Op.Name[0] == 'v' && !strings.Contains(strings.ToLower(got), widest) {
			t.Fatalf("objdump reads %q (%s), want %s in %d bytes", got, normalise(got), want, s.Size)
		}
	}
}
