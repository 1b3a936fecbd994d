package main

import (
	"encoding/hex"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/conformance"
)

// The test vector of RFC 8439, section 2.4.2.
const (
	key        = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"
	nonce      = "000000000000004a00000000"
	plaintext  = "Ladies and Gentlemen of the class of '99: If I could offer you only one tip for the future, sunscreen would be it."
	ciphertext = "6e2e359a2568f98041ba0728dd0d6981e97e7aec1d4360c20a27afccfd9fae0b" +
		"f91b65c5524733ab8f593dabcd62b3571639d624e65152ab8f530c359f0861d8" +
		"07ca0dbf500d6a6156a38e088a22b65e52bc514d16ccf806818ce91ab7793736" +
		"5af90bbf74a35be6b40b8eedf2785e42874d"
)

func TestRFC8439(t *testing.T) {
	c, err := parseCipher(key, nonce)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range conformance.DeviceNames() {
		dev, err := shoal.Open(shoal.Use(name))
		if err != nil {
			t.Fatal(err)
		}
		defer dev.Close()
		data := []byte(plaintext)
		if err := c.crypt(dev, data); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got := hex.EncodeToString(data); got != ciphertext {
			t.Errorf("%s: got %s, want %s", name, got, ciphertext)
		}
	}
}

func TestEveryVariant(t *testing.T) {
	c, err := parseCipher(key, nonce)
	if err != nil {
		t.Fatal(err)
	}
	rig, err := conformance.Borrow()
	if err != nil {
		t.Fatal(err)
	}
	defer rig.Return()
	data := make([]byte, 100*blockSize-9)
	if _, err := rig.Check(&conformance.Case{Grid: shoal.Grid(100), Go: xorBlock, Call: func(a *conformance.Args) shoal.Call {
		return xorBlockCall(conformance.InOut(a, data), conformance.Value(a, *c))
	}}); err != nil {
		t.Error(err)
	}
}

func TestBadKeys(t *testing.T) {
	for _, bad := range []string{"", key[2:], key + "00", "zz" + key[2:]} {
		if _, err := parseCipher(bad, nonce); err == nil {
			t.Errorf("key %q was accepted", bad)
		}
	}
}
