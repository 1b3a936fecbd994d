// Chacha20 encrypts or decrypts its standard input with the ChaCha20 cipher of
// RFC 8439, one thread to each 64-byte block. It shows arrays, pointers, rotations
// and encoding/binary in a kernel, and does not authenticate what it encrypts.
//
//	chacha20 -key <64 hex digits> -nonce <24 hex digits> <in >out
package main

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math/bits"
	"os"

	"github.com/shoal/shoal"
)

//go:generate go tool shoal gen

const blockSize = 64

type cipher struct {
	Key   [32]byte
	Nonce [12]byte
}

type state [16]uint32

func (s *state) quarterRound(i, j, k, l int) {
	a, b, c, d := s[i], s[j], s[k], s[l]
	a += b
	d = bits.RotateLeft32(d^a, 16)
	c += d
	b = bits.RotateLeft32(b^c, 12)
	a += b
	d = bits.RotateLeft32(d^a, 8)
	c += d
	b = bits.RotateLeft32(b^c, 7)
	s[i], s[j], s[k], s[l] = a, b, c, d
}

func loadWords(words []uint32, bytes []byte) {
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(bytes[4*i:])
	}
}

// block returns one block of the key stream.
func (c *cipher) block(counter uint32) (stream [blockSize]byte) {
	initial := state{0x61707865, 0x3320646e, 0x79622d32, 0x6b206574, 12: counter}
	loadWords(initial[4:12], c.Key[:])
	loadWords(initial[13:], c.Nonce[:])

	s := initial
	for range 10 {
		for column := range 4 {
			s.quarterRound(column, 4+column, 8+column, 12+column)
		}
		for diagonal := range 4 {
			s.quarterRound(diagonal, 4+(diagonal+1)%4, 8+(diagonal+2)%4, 12+(diagonal+3)%4)
		}
	}
	for i, word := range s {
		binary.LittleEndian.PutUint32(stream[4*i:], word+initial[i])
	}
	return stream
}

// xorBlock numbers blocks from 1, as the RFC does for a message's data.
//
//shoal:kernel
func xorBlock(t shoal.Thread, data []byte, c cipher) {
	for i, b := range c.block(uint32(t.X + 1)) {
		if at := t.X*blockSize + i; at < len(data) {
			data[at] ^= b
		}
	}
}

// crypt encrypts or decrypts data in place.
func (c *cipher) crypt(dev *shoal.Device, data []byte) error {
	blocks := (len(data) + blockSize - 1) / blockSize
	if uint64(blocks) >= 1<<32 {
		return errors.New("one nonce cannot encrypt 256 GiB")
	}
	return dev.Run(context.Background(), shoal.Grid(blocks), xorBlockCall(data, *c))
}

func parseCipher(key, nonce string) (*cipher, error) {
	c := new(cipher)
	return c, errors.Join(parseHex(c.Key[:], "key", key), parseHex(c.Nonce[:], "nonce", nonce))
}

func parseHex(dst []byte, name, text string) error {
	decoded, err := hex.DecodeString(text)
	if err != nil || len(decoded) != len(dst) {
		return fmt.Errorf("-%s must be %d hex digits", name, 2*len(dst))
	}
	copy(dst, decoded)
	return nil
}

func run(key, nonce string) error {
	c, err := parseCipher(key, nonce)
	if err != nil {
		return err
	}
	data, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	dev, err := shoal.Open()
	if err != nil {
		return err
	}
	defer dev.Close()
	if err := c.crypt(dev, data); err != nil {
		return err
	}
	_, err = os.Stdout.Write(data)
	return err
}

func main() {
	key := flag.String("key", "", "the key, as 64 hex digits")
	nonce := flag.String("nonce", "", "the nonce, as 24 hex digits")
	flag.Parse()
	if err := run(*key, *nonce); err != nil {
		log.Fatal(err)
	}
}
