package tune

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A cache is a folder of winners, one small file for each class of launches. A
// class covers the device, the kernel and the candidates, and any candidate is
// right, so whatever goes wrong here only costs time.
type cache string

// maxWinners bounds the files. Past it, the older half go.
const maxWinners = 2048

const winnerSuffix = ".winner"

func (c cache) path(class [sha256.Size]byte) string {
	return filepath.Join(string(c), hex.EncodeToString(class[:16])+winnerSuffix)
}

func (c cache) winner(class [sha256.Size]byte, candidates int) int {
	if c == "" {
		return undecided
	}
	text, _ := os.ReadFile(c.path(class))
	var winner int
	if _, err := fmt.Sscanf(string(text), "winner %d\n", &winner); err != nil || winner < 0 || winner >= candidates {
		return undecided
	}
	return winner
}

func (c cache) keep(class [sha256.Size]byte, winner int) {
	if c == "" || os.MkdirAll(string(c), 0o777) != nil {
		return
	}
	file, err := os.CreateTemp(string(c), "new-*"+winnerSuffix)
	if err != nil {
		return
	}
	_, err = fmt.Fprintf(file, "winner %d\n", winner)
	if file.Close() != nil || err != nil || os.Rename(file.Name(), c.path(class)) != nil {
		os.Remove(file.Name())
	}
	c.trim()
}

func (c cache) trim() {
	entries, _ := os.ReadDir(string(c))
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return filepath.Ext(e.Name()) != winnerSuffix })
	if len(entries) <= maxWinners {
		return
	}
	written := map[string]time.Time{}
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			written[e.Name()] = info.ModTime()
		}
	}
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return written[a.Name()].Compare(written[b.Name()]) })
	for _, e := range entries[:len(entries)-maxWinners/2] {
		os.Remove(filepath.Join(string(c), e.Name()))
	}
}
