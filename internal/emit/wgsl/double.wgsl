// Floats of 64 bits, held as a vec2u and computed as those of single.wgsl are. Only
// asDouble and fromDouble need the adapter to have them.

const INFINITY64 = vec2u(0u, 0x7ff00000u);

const NAN64 = vec2u(0u, 0x7ff80000u);

fn asDouble(x: vec2u) -> f64 {
	return bitcast<f64>(u64(x.x) | (u64(x.y) << 32u));
}

fn fromDouble(x: f64) -> vec2u {
	let bits = bitcast<u64>(x);
	return vec2u(u32(bits), u32(bits >> 32u));
}

fn sizeOfDouble(x: vec2u) -> vec2u {
	return vec2u(x.x, x.y & SIZE);
}

fn isNaNDouble(x: vec2u) -> bool {
	return below64(INFINITY64, sizeOfDouble(x));
}

fn rankDouble(x: vec2u) -> vec2u {
	return x ^ sizeOfDouble(vec2u(widen(x.y).y));
}

fn minDouble(x: vec2u, y: vec2u) -> vec2u {
	return select(select(y, x, less64(rankDouble(x), rankDouble(y))), NAN64, isNaNDouble(x) | isNaNDouble(y));
}

fn maxDouble(x: vec2u, y: vec2u) -> vec2u {
	return select(select(x, y, less64(rankDouble(x), rankDouble(y))), NAN64, isNaNDouble(x) | isNaNDouble(y));
}

fn digitsOfDouble(x: vec2u) -> vec2u {
	return vec2u(x.x, (x.y & 0xfffffu) | select(0x100000u, 0u, (x.y & 0x7ff00000u) == 0u));
}

fn scaleOfDouble(x: vec2u) -> i32 {
	return i32(max((x.y >> 20u) & 0x7ffu, 1u)) - 1075;
}

fn doubleToInteger(x: vec2u, below: vec2u, above: vec2u) -> vec2u {
	return saturated(negative64(x), wholePart(select(digitsOfDouble(x), vec2u(), isNaNDouble(x)), scaleOfDouble(x)), below, above);
}

fn doubleToFloat(x: vec2u) -> u32 {
	return select(nearest64(x.y & SIGN, digitsOfDouble(x), scaleOfDouble(x)), NAN, isNaNDouble(x));
}

// The double nearest to m × 2^power. If m's last bit is sticky, m has 55 bits or more.
fn nearestDouble(signBit: u32, m: vec2u, power: i32) -> vec2u {
	let zeros = leadingZeros64(m);
	let exponent = power + 1086 - i32(zeros);
	let guarded = shiftSticky64(shiftLeft64(m, zeros), u32(9 + max(1 - exponent, 0)));
	let rounded = shiftRight64(add64(guarded, vec2u(1u + ((guarded.x >> 2u) & 1u), 0u)), 2u);
	let size = vec2u(rounded.x, rounded.y + (u32(clamp(exponent, 1, 2047) - 1) << 20u));
	return vec2u(0u, signBit) | select(select(INFINITY64, size, size.y < 0x7ff00000u), vec2u(), zeros == 64u);
}

fn floatToDouble(x: u32) -> vec2u {
	let special = vec2u(0u, (x & SIGN) | select(0x7ff00000u, 0x7ff80000u, isNaN(x)));
	return select(special, nearestDouble(x & SIGN, vec2u(digits(x), 0u), scale(x)), isFinite(x));
}

fn signedToDouble(x: vec2u) -> vec2u {
	return nearestDouble(x.y & SIGN, negateIf64(negative64(x), x), 0);
}

fn isFiniteDouble(x: vec2u) -> bool {
	return (x.y & SIZE) < 0x7ff00000u;
}

fn isZeroDouble(x: vec2u) -> bool {
	return (x.x | (x.y & SIZE)) == 0u;
}

fn negateDouble(x: vec2u) -> vec2u {
	return vec2u(x.x, x.y ^ SIGN);
}

fn equalDouble(x: vec2u, y: vec2u) -> bool {
	return (all(x == y) & !isNaNDouble(x)) | isZeroDouble(x | y);
}

fn lessDouble(x: vec2u, y: vec2u) -> bool {
	return less64(rankDouble(x), rankDouble(y)) & !isNaNDouble(x) & !isNaNDouble(y) & !isZeroDouble(x | y);
}

// Rounds away from zero if the fraction, in quarters with the last sticky, reaches a
// threshold. One of 2 takes ties to even.
fn roundDouble(x: vec2u, threshold: u32) -> vec2u {
	let quarters = shiftSticky64(shiftLeft64(digitsOfDouble(x), 2u), u32(-scaleOfDouble(x)));
	let away = ((quarters.x & 3u) >= threshold) & !((threshold == 2u) & ((quarters.x & 7u) == 2u));
	return select(x, nearestDouble(x.y & SIGN, add64(shiftRight64(quarters, 2u), vec2u(u32(away), 0u)), 0), scaleOfDouble(x) < 0);
}

fn addDouble(x: vec2u, y: vec2u) -> vec2u {
	let swap = below64(sizeOfDouble(x), sizeOfDouble(y));
	let large = select(x, y, swap);
	let small = select(y, x, swap);
	let part = shiftSticky64(shiftLeft64(digitsOfDouble(small), 10u), u32(scaleOfDouble(large) - scaleOfDouble(small)));
	let sum = add64(shiftLeft64(digitsOfDouble(large), 10u), negateIf64(negative64(x ^ y), part));
	let rounded = nearestDouble(select(large.y, x.y & y.y, all(sum == vec2u())) & SIGN, sum, scaleOfDouble(large) - 10);
	return select(select(large, NAN64, all(x == negateDouble(y))), rounded, isFiniteDouble(large));
}

// The digits with their first at a given bit, and the power of two that goes with
// them, which for a zero is below any other.
struct Normal { m: vec2u, power: i32 }

fn normalDouble(x: vec2u, first: u32) -> Normal {
	let shift = leadingZeros64(digitsOfDouble(x)) + first - 63u;
	return Normal(shiftLeft64(digitsOfDouble(x), shift), select(scaleOfDouble(x) - i32(shift), -9000, isZeroDouble(x)));
}

// A number of 128 bits is a vec4u, its low word first.
fn nearestDouble128(signBit: u32, m: vec4u, power: i32) -> vec2u {
	let zeros = leadingZeros64(m.zw);
	return nearestDouble(signBit, shiftLeft64(m.zw, zeros) | shiftSticky64(m.xy, 64u - zeros), power + 64 - i32(zeros));
}

fn shiftSticky128(m: vec4u, n: u32) -> vec4u {
	let low = select(shiftSticky64(m.zw, n - 64u), shiftLeft64(m.zw, 64u - n), n < 64u);
	return vec4u(low | shiftSticky64(m.xy, n), shiftRight64(m.zw, n));
}

fn add128(x: vec4u, y: vec4u) -> vec4u {
	let low = add64(x.xy, y.xy);
	return vec4u(low, add64(add64(x.zw, y.zw), vec2u(u32(below64(low, x.xy)), 0u)));
}

fn negateIf128(c: bool, x: vec4u) -> vec4u {
	return select(x, add128(~x, vec4u(1u, 0u, 0u, 0u)), c);
}

fn mulInfiniteDouble(x: vec2u, y: vec2u) -> vec2u {
	return select(INFINITY64 | vec2u(0u, (x.y ^ y.y) & SIGN), NAN64, isNaNDouble(x) | isNaNDouble(y) | isZeroDouble(x) | isZeroDouble(y));
}

fn mulDouble(x: vec2u, y: vec2u) -> vec2u {
	let a = normalDouble(x, 63u);
	let b = normalDouble(y, 63u);
	let top = mulHigh64(a.m, b.m) | vec2u(u32(any(mul64(a.m, b.m) != vec2u())), 0u);
	return select(mulInfiniteDouble(x, y), nearestDouble((x.y ^ y.y) & SIGN, top, a.power + b.power + 64), isFiniteDouble(x) & isFiniteDouble(y));
}

fn fmaDouble(x: vec2u, y: vec2u, z: vec2u) -> vec2u {
	let a = normalDouble(x, 63u);
	let b = normalDouble(y, 61u);
	let c = normalDouble(z, 61u);
	let power = max(a.power + b.power, c.power - 64);
	let product = shiftSticky128(vec4u(mul64(a.m, b.m), mulHigh64(a.m, b.m)), u32(power - a.power - b.power));
	let addend = shiftSticky128(vec4u(vec2u(), c.m), u32(power - c.power + 64));
	let sum = add128(product, negateIf128(negative64(x ^ y ^ z), addend));
	let signBit = select(x.y ^ y.y ^ sum.w, (x.y ^ y.y) & z.y, all(sum == vec4u())) & SIGN;
	let rounded = select(z, nearestDouble128(signBit, negateIf128(sum.w >= SIGN, sum), power), isFiniteDouble(z));
	let infinite = mulInfiniteDouble(x, y);
	return select(select(infinite, NAN64, isNaNDouble(z) | all(infinite == negateDouble(z))), rounded, isFiniteDouble(x) & isFiniteDouble(y));
}

fn divDouble(x: vec2u, y: vec2u) -> vec2u {
	let a = normalDouble(x, 52u);
	let b = normalDouble(y, 52u);
	var rest = a.m;
	var quotient = vec2u();
	for (var i = 0u; i < 57u + launch[0].x; i++) { // which is zero, and keeps the loop from being unrolled
		let fits = !below64(rest, b.m);
		quotient = add64(quotient, quotient) | vec2u(u32(fits), 0u);
		rest = shiftLeft64(select(rest, sub64(rest, b.m), fits), 1u);
	}
	let zeroed = vec2u(0u, (x.y ^ y.y) & SIGN);
	let rounded = nearestDouble(zeroed.y, quotient | vec2u(u32(any(rest != vec2u())), 0u), a.power - b.power - 56);
	let result = select(zeroed | INFINITY64, select(zeroed, rounded, isFiniteDouble(y)), isFiniteDouble(x) & !isZeroDouble(y));
	return select(result, NAN64, isNaNDouble(x) | isNaNDouble(y) | isZeroDouble(x | y) | !(isFiniteDouble(x) | isFiniteDouble(y)));
}

fn sqrtDouble(x: vec2u) -> vec2u {
	let a = normalDouble(x, 62u);
	var square = shiftLeft64(a.m, u32(a.power & 1));
	var root = vec2u();
	var rest = vec2u();
	for (var i = 0u; i < 56u + launch[0].x; i++) {
		rest = shiftLeft64(rest, 2u) | vec2u(square.y >> 30u, 0u);
		square = shiftLeft64(square, 2u);
		let trial = shiftLeft64(root, 2u) | vec2u(1u, 0u);
		let fits = !below64(rest, trial);
		root = add64(root, root) | vec2u(u32(fits), 0u);
		rest = select(rest, sub64(rest, trial), fits);
	}
	let rounded = nearestDouble(x.y & SIGN, root | vec2u(u32(any(rest != vec2u())), 0u), (a.power >> 1u) - 24);
	return select(select(x, rounded, isFiniteDouble(x)), NAN64, negative64(x) & !isZeroDouble(x));
}
