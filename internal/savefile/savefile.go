// Package savefile reads and writes saved kernels. Users keep these files, so every
// release reads every version.
package savefile

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/shoal/shoal/internal/driver"
)

const (
	format  = "shoal kernel"
	version = 1
)

// MaxSize is the most bytes in a file.
const MaxSize = 64 << 20

// A Kernel is what a file holds.
type Kernel struct {
	Name   string  `json:"name"`
	Entry  string  `json:"entry"`  // its function in IR
	Params []Param `json:"params"` // a destination for each result, and then the entry's parameters
	IR     string  `json:"ir"`     // source IR, which has a version of its own
}

// A Param says what the IR does not of a parameter.
type Param struct {
	Name   string   `json:"name"`
	Type   string   `json:"type"`             // as Go spells it
	Fields []string `json:"fields,omitempty"` // of every struct in the type, each before those inside it
}

type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

type file struct {
	header
	Sum string `json:"sha256"`
	Kernel
}

// sum covers the content and not the JSON, which tools may lay out anew.
func (k *Kernel) sum() string {
	h := sha256.New()
	write := func(texts ...string) {
		for _, text := range texts {
			fmt.Fprintf(h, "%d:%s", len(text), text)
		}
		fmt.Fprintln(h)
	}
	write(k.Name, k.Entry, k.IR)
	for _, p := range k.Params {
		write(append([]string{p.Name, p.Type}, p.Fields...)...)
	}
	return hex.EncodeToString(h.Sum(nil))
}

// Encode returns k's file.
func (k *Kernel) Encode() []byte {
	data, _ := json.MarshalIndent(file{header{format, version}, k.sum(), *k}, "", "\t") // strings and numbers always encode
	return append(data, '\n')
}

// ErrDamaged is in every error of Decode but those for a file that is too new or too large.
var ErrDamaged = errors.New("not a saved kernel, or a damaged one")

// Decode reads a file. It does not look inside the IR.
func Decode(data []byte) (*Kernel, error) {
	if len(data) > MaxSize {
		return nil, fmt.Errorf("%w: a saved kernel has at most %d bytes, and this has %d", driver.ErrRange, MaxSize, len(data))
	}
	var f file
	// Unmarshal fills in what it can, so a later version is told as such whatever its fields are.
	err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &f)
	switch {
	case f.Format == format && f.Version > version:
		return nil, fmt.Errorf("%w: the kernel was saved as version %d, and this release reads up to %d: upgrade Shoal", driver.ErrUnsupported, f.Version, version)
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	case f.Format != format || f.Version < 1:
		return nil, fmt.Errorf("%w: it does not give its format as %q, with a version", ErrDamaged, format)
	case f.Sum != f.sum():
		return nil, fmt.Errorf("%w: it does not match its checksum", ErrDamaged)
	}
	return &f.Kernel, nil
}
