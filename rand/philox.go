package rand

// The multipliers and key increments that define Philox4x32.
const (
	multiplier0, multiplier1 = 0xD2511F53, 0xCD9E8D57
	increment0, increment1   = 0x9E3779B9, 0xBB67AE85
)

// Philox returns the 128 random bits that Philox4x32-10 gives for a counter and a
// key. For each key, different counters give different results.
func Philox(counter [4]uint32, key [2]uint32) [4]uint32 {
	a, b, c, d := counter[0], counter[1], counter[2], counter[3]
	k0, k1 := key[0], key[1]
	for range 10 {
		p, q := uint64(a)*multiplier0, uint64(c)*multiplier1
		a, b, c, d = uint32(q>>32)^b^k0, uint32(q), uint32(p>>32)^d^k1, uint32(p)
		k0, k1 = k0+increment0, k1+increment1
	}
	return [4]uint32{a, b, c, d}
}
