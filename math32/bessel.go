package math32

import "math"

// Below besselSplit, the Bessel functions are series in x. From there on they are
// Hankel's expansion, with its P and Q fitted as polynomials in 2/x.
const besselSplit = 2

// J0 returns the Bessel function of the first kind and order zero.
func J0(x float32) float32 {
	if Abs(x) < besselSplit {
		return j0Small(x)
	}
	j, _ := hankel0(Abs(x))
	return j
}

// J1 returns the Bessel function of the first kind and order one.
func J1(x float32) float32 {
	if Abs(x) < besselSplit {
		return j1Small(x) + 0 // as in package math, J1(-0) is +0
	}
	j, _ := hankel1(Abs(x))
	if x < 0 {
		j = 0 - j
	}
	return j
}

// Y0 returns the Bessel function of the second kind and order zero.
func Y0(x float32) float32 {
	if x < besselSplit {
		return 2/math.Pi*Log(x)*j0Small(x) + polynomial(x*x,
			-0.0738043, 0.177606, -0.0160739, 0.000538521, -9.454358e-06, 9.450231e-08)
	}
	_, y := hankel0(x)
	return y
}

// Y1 returns the Bessel function of the second kind and order one.
func Y1(x float32) float32 {
	switch {
	case x == 0:
		return Inf(-1)
	case x < besselSplit:
		return 2/math.Pi*Log(x)*j1Small(x) - 2/math.Pi/x + x*polynomial(x*x,
			-0.1960571, 0.054348756, -0.0029554379, 7.173307e-05, -1.0172345e-06, 1.1019379e-08)
	}
	_, y := hankel1(x)
	return y
}

func j0Small(x float32) float32 {
	return polynomial(x*x,
		1.0, -0.24999999, 0.01562495, -0.00043397292, 6.7555657e-06, -6.2140906e-08)
}

func j1Small(x float32) float32 {
	return x * polynomial(x*x,
		0.5, -0.0625, 0.0026041653, -5.425116e-05, 6.767626e-07, -5.291828e-09)
}

func hankel0(x float32) (j, y float32) {
	u := 2 / x
	p := polynomial(u,
		1.0, -8.569758e-07, -0.017546985, -0.00038632582, 0.00930505, -0.007213317,
		0.0018632136, 0.00048146228, -0.0002864268)
	q := u * polynomial(u,
		-0.062499613, -9.602265e-06, 0.009215751, 7.404706e-05, -0.009371164, 0.01012652,
		-0.0050365087, 0.001022875)
	return hankel(x, p, q)
}

func hankel1(x float32) (j, y float32) {
	u := 2 / x
	p := polynomial(u,
		1.0, 1.0157006e-06, 0.029260224, 0.00045126706, -0.011670408, 0.008263398,
		-0.0016047761, -0.0008986372, 0.0004058561)
	q := u * polynomial(u,
		0.1874996, 9.41926e-06, -0.01286678, -0.0002024431, 0.011643797, -0.012162514,
		0.0059181605, -0.0011835011)
	return hankel(x, q, -p) // a quarter turn behind order zero
}

// hankel returns the two parts of √(2/πx) × (p + iq) × exp(i(x - π/4)).
func hankel(x, p, q float32) (j, y float32) {
	if IsInf(x, 1) {
		return 0, 0
	}
	sin, cos := Sincos(x)
	sin, cos = sin-cos, sin+cos
	size := Rsqrt(x) * (1 / math.SqrtPi)
	return size * (p*cos - q*sin), size * (p*sin + q*cos)
}

// Jn returns the Bessel function of the first kind and order n. Its time grows
// with n.
func Jn(n int, x float32) float32 {
	order, a := magnitude(n), Abs(x)
	switch {
	case n == 0 || IsNaN(x):
		return J0(x)
	case a == 0 || IsInf(a, 1):
		return 0
	}
	var j float32
	if float32(order) < 3*a+130 { // beyond, the result underflows
		j = jnPositive(order, a)
	}
	if order%2 == 1 && (n < 0) != (x < 0) {
		j = -j
	}
	return j
}

func jnPositive(order uint, x float32) float32 {
	// Going up is stable only while the order is below x.
	stable := order
	if x < float32(order) {
		stable = uint(x)
	}
	j := raiseOrder(stable, x, J0(x), J1(x))
	if stable == order {
		return j
	}
	// For the rest, J(k)/J(k-1) is a continued fraction, summed from well above.
	var ratio float32
	product := float32(0x1p64) // keeps it normal until the last rounding
	for k := order + 10 + uint(6*Cbrt(x)); k > stable; k-- {
		ratio = x / (2*float32(k) - x*ratio)
		if k <= order {
			product *= ratio
		}
	}
	return j * product * 0x1p-64
}

// Yn returns the Bessel function of the second kind and order n. Its time grows
// with n.
func Yn(n int, x float32) float32 {
	if IsInf(x, 1) {
		return 0
	}
	y := raiseOrder(magnitude(n), x, Y0(x), Y1(x))
	if n < 0 && n%2 != 0 {
		y = -y
	}
	return y
}

// raiseOrder takes a Bessel function of x from orders zero and one to any order.
func raiseOrder(order uint, x, current, next float32) float32 {
	for k := range order {
		if !(Abs(next) <= math.MaxFloat32) {
			return next
		}
		current, next = next, FMA(2*float32(k+1)/x, next, -current)
	}
	return current
}

func magnitude(n int) uint {
	if n < 0 {
		return -uint(n)
	}
	return uint(n)
}
