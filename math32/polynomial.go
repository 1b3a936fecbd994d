package math32

// The package's polynomials are minimax fits, with the coefficients rounded to
// float32 one at a time and the rest fitted again. Those of the most used
// functions are written out, which is faster on the host.

// polynomial returns c[0] + c[1]×x + c[2]×x² + ….
func polynomial(x float32, c ...float32) float32 {
	p := c[len(c)-1]
	for i := range len(c) - 1 {
		p = p*x + c[len(c)-2-i]
	}
	return p
}
