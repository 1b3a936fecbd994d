// Floats of 32 bits, computed on their bits: these give IEEE's result on any adapter.

const SIGN = 0x80000000u;

const SIZE = 0x7fffffffu;

const INFINITY = 0x7f800000u;

const NAN = 0x7fc00000u;

fn isNaN(x: u32) -> bool {
	return (x & SIZE) > INFINITY;
}

fn isFinite(x: u32) -> bool {
	return (x & SIZE) < INFINITY;
}

// Of two floats, the greater as a u32 is the least if it is negative, or else a NaN
// with a sign; and the greater as an i32 is the greatest, or a NaN with none.
fn minFloat(x: u32, y: u32) -> u32 {
	let low = min(i32(x), i32(y));
	let high = max(i32(x), i32(y));
	return select(select(u32(low), max(x, y), low < 0), u32(high), high > i32(INFINITY));
}

fn maxFloat(x: u32, y: u32) -> u32 {
	let high = max(i32(x), i32(y));
	return select(select(u32(high), min(x, y), high < 0), max(x, y), max(x, y) > (SIGN | INFINITY));
}

// These are min and max for a bound that is no NaN. The first gives the bound for a
// float of its sign that lies beyond it, and the second for one that falls short.
fn limitSize(x: u32, bound: u32) -> u32 {
	return select(x, bound, x - bound <= INFINITY - (bound & SIZE));
}

fn raiseSize(x: u32, bound: u32) -> u32 {
	return select(x, bound, ((x ^ SIGN ^ (bound & SIGN)) <= INFINITY) | ((x ^ (bound & SIGN)) < (bound & SIZE)));
}

fn equalFloat(x: u32, y: u32) -> bool {
	return ((x == y) & !isNaN(x)) | (((x | y) & SIZE) == 0u);
}

fn lessFloat(x: u32, y: u32) -> bool {
	return select((x < y), (x > y), (x | y) >= SIGN) & !isNaN(x) & !isNaN(y) & (((x | y) & SIZE) != 0u);
}

// A finite float's size is digits(x) × 2^scale(x).
fn digits(x: u32) -> u32 {
	return min(x & SIZE, (x & 0x7fffffu) | 0x800000u);
}

fn scale(x: u32) -> i32 {
	return i32(max((x >> 23u) & 0xffu, 1u)) - 150;
}

// Shifts right, and sets the last bit if any that was set is lost.
fn shiftSticky(m: u32, count: u32) -> u32 {
	let n = min(count, 31u);
	return (m >> n) | u32(((m >> n) << n) != m);
}

fn shiftSticky64(m: vec2u, n: u32) -> vec2u {
	let kept = shiftRight64(m, n);
	return kept | vec2u(u32(any(shiftLeft64(kept, n) != m)), 0u);
}

// The float nearest to m × 2^power. If m's last bit is sticky, m has 26 bits or more.
fn nearest(signBit: u32, m: u32, power: i32) -> u32 {
	let zeros = countLeadingZeros(m) & 31u;
	let exponent = power + 158 - i32(zeros);
	let guarded = shiftSticky(m << zeros, u32(6 + max(1 - exponent, 0)));
	let size = (u32(clamp(exponent, 1, 255) - 1) << 23u) + ((guarded + 1u + ((guarded >> 2u) & 1u)) >> 2u);
	return signBit | select(min(size, INFINITY), 0u, m == 0u);
}

fn nearest64(signBit: u32, m: vec2u, power: i32) -> u32 {
	let zeros = leadingZeros64(m);
	let top = shiftLeft64(m, zeros);
	return nearest(signBit, top.y | u32(top.x != 0u), power + 32 - i32(zeros));
}

fn addFloat(x: u32, y: u32) -> u32 {
	let swap = (x & SIZE) < (y & SIZE);
	let large = select(x, y, swap);
	let small = select(y, x, swap);
	let part = shiftSticky(digits(small) << 7u, u32(scale(large) - scale(small)));
	let sum = (digits(large) << 7u) + select(part, 0u - part, (x ^ y) >= SIGN);
	let rounded = nearest(select(large, x & y, sum == 0u) & SIGN, sum, scale(large) - 7);
	return select(select(large, NAN, (x ^ y) == SIGN), rounded, isFinite(large));
}

// The product of floats of which one is not finite.
fn mulInfinite(x: u32, y: u32) -> u32 {
	return select(((x ^ y) & SIGN) | max(x & SIZE, y & SIZE), NAN, min(x & SIZE, y & SIZE) == 0u);
}

fn mulFloat(x: u32, y: u32) -> u32 {
	// Unless both are subnormal, and the product is as good as zero, this leaves it 47 or 48 bits.
	let shift = countLeadingZeros(min(digits(x), digits(y))) - 8u;
	let a = min(digits(x), digits(y)) << shift;
	let b = max(digits(x), digits(y));
	let low = (a & 0xffu) * b;
	let middle = ((a >> 8u) & 0xffu) * b + (low >> 8u);
	let top = ((a >> 16u) * b + (middle >> 8u)) | u32(((low | middle) & 0xffu) != 0u);
	let rounded = nearest((x ^ y) & SIGN, top, scale(x) + scale(y) + 16 - i32(shift));
	return select(mulInfinite(x, y), rounded, isFinite(x) & isFinite(y));
}

fn fmaFloat(x: u32, y: u32, z: u32) -> u32 {
	// Both terms are moved up to bit 62, and a zero counts as smaller than any other.
	let product = product32(digits(x), digits(y));
	let productShift = leadingZeros64(product) - 1u;
	let addendShift = countLeadingZeros(digits(z)) + 31u;
	let p = shiftLeft64(product, productShift);
	let a = shiftLeft64(vec2u(digits(z), 0u), addendShift);
	let pPower = select(scale(x) + scale(y) - i32(productShift), -1000, p.y == 0u);
	let aPower = select(scale(z) - i32(addendShift), -1000, a.y == 0u);
	let swap = (pPower < aPower) | ((pPower == aPower) & below64(p, a));
	let part = shiftSticky64(select(a, p, swap), u32(abs(pPower - aPower)));
	let sum = add64(select(p, a, swap), negateIf64((x ^ y ^ z) >= SIGN, part));
	let signBit = select(select(x ^ y, z, swap), (x ^ y) & z, all(sum == vec2u())) & SIGN;
	let rounded = select(z, nearest64(signBit, sum, max(pPower, aPower)), isFinite(z));
	let infinite = mulInfinite(x, y);
	return select(select(infinite, NAN, isNaN(z) | ((infinite ^ z) == SIGN)), rounded, isFinite(x) & isFinite(y));
}

fn divFloat(x: u32, y: u32) -> u32 {
	let xShift = countLeadingZeros(digits(x)) - 8u;
	let yShift = countLeadingZeros(digits(y)) - 8u;
	let divisor = digits(y) << yShift;
	var rest = digits(x) << xShift;
	var quotient = 0u;
	for (var i = 0; i < 4; i++) {
		quotient = (quotient << 7u) + (rest << 7u) / divisor;
		rest = (rest << 7u) % divisor;
	}
	let signBit = (x ^ y) & SIGN;
	let rounded = nearest(signBit, quotient | u32(rest != 0u), scale(x) - i32(xShift) - scale(y) + i32(yShift) - 28);
	let result = select(signBit | INFINITY, select(signBit, rounded, isFinite(y)), isFinite(x) & (divisor != 0u));
	return select(result, NAN, isNaN(x) | isNaN(y) | (((x | y) & SIZE) == 0u) | !(isFinite(x) | isFinite(y)));
}

fn sqrtFloat(x: u32) -> u32 {
	var shift = countLeadingZeros(digits(x)) - 1u;
	shift += u32(scale(x) - i32(shift)) & 1u;
	var square = digits(x) << (shift & 31u);
	var root = 0u;
	var rest = 0u;
	for (var i = 0u; i < 27u + launch[0].x; i++) { // which is zero, and keeps the loop from being unrolled
		rest = (rest << 2u) | (square >> 30u);
		square <<= 2u;
		let trial = (root << 2u) | 1u;
		root = (root << 1u) | u32(rest >= trial);
		rest -= select(0u, trial, rest >= trial);
	}
	let rounded = nearest(x & SIGN, root | u32(rest != 0u), ((scale(x) - i32(shift)) >> 1u) - 11);
	return select(select(x, rounded, isFinite(x)), NAN, x > SIGN);
}

// A float that rounds to the same whole number as x, and is neither subnormal nor huge.
fn forRounding(x: u32) -> f32 {
	return bitcast<f32>((x & SIGN) | select(clamp(x & SIZE, 0x800000u, 0x4b000000u), 0u, (x & SIZE) == 0u));
}

// WGSL lets a zero have either sign.
fn afterRounding(x: u32, whole: f32) -> u32 {
	return select(x, (x & SIGN) | (bitcast<u32>(whole) & SIZE), (x & SIZE) < 0x4b000000u);
}

fn signedWordToFloat(x: u32) -> u32 {
	return nearest(x & SIGN, select(x, 0u - x, x >= SIGN), 0);
}

fn signedPairToFloat(x: vec2u) -> u32 {
	return nearest64(x.y & SIGN, negateIf64(negative64(x), x), 0);
}

// The whole part of m × 2^power, or the most that 64 bits hold.
fn wholePart(m: vec2u, power: i32) -> vec2u {
	let whole = select(shiftLeft64(m, u32(power)), shiftRight64(m, u32(-power)), power < 0);
	return select(whole, ~vec2u(), (power > i32(leadingZeros64(m))) & any(m != vec2u()));
}

// The integer with this sign and size, or the nearest within [-below, above].
fn saturated(negative: bool, size: vec2u, below: vec2u, above: vec2u) -> vec2u {
	let limit = select(above, below, negative);
	return negateIf64(negative, select(limit, size, below64(size, limit)));
}

fn floatToInteger(x: u32, below: vec2u, above: vec2u) -> vec2u {
	return saturated(x >= SIGN, wholePart(vec2u(select(digits(x), 0u, isNaN(x)), 0u), scale(x)), below, above);
}

// floatToInteger for at most 32 bits.
fn floatToWord(x: u32, below: u32, above: u32) -> u32 {
	let size = select(u32(bitcast<f32>(min(x & SIZE, 0x4f7fffffu))), ~0u, (x & SIZE) >= 0x4f800000u);
	return select(select(min(size, above), 0u - min(size, below), x >= SIGN), 0u, isNaN(x));
}
