// Floats of 64 bits, held as a vec2u. Only asDouble and fromDouble need the
// adapter to have them.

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
	return below64(vec2u(0u, 0x7ff00000u), sizeOfDouble(x));
}

fn rankDouble(x: vec2u) -> vec2u {
	return x ^ sizeOfDouble(vec2u(widen(x.y).y));
}

fn minDouble(x: vec2u, y: vec2u) -> vec2u {
	return select(select(y, x, less64(rankDouble(x), rankDouble(y))), vec2u(0u, 0x7ff80000u), isNaNDouble(x) | isNaNDouble(y));
}

fn maxDouble(x: vec2u, y: vec2u) -> vec2u {
	return select(select(x, y, less64(rankDouble(x), rankDouble(y))), vec2u(0u, 0x7ff80000u), isNaNDouble(x) | isNaNDouble(y));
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

// The double nearest to m × 2^power, which is neither subnormal nor too large.
fn nearestDouble(signBit: u32, m: vec2u, power: i32) -> vec2u {
	let zeros = leadingZeros64(m);
	let top = shiftLeft64(m, zeros);
	let up = ((top.x & 0x7ffu) + ((top.x >> 11u) & 1u)) > 0x400u;
	let size = add64(shiftRight64(top, 11u), vec2u(u32(up), u32(power + 1085 - i32(zeros)) << 20u));
	return vec2u(0u, signBit) | select(size, vec2u(), zeros == 64u);
}

fn floatToDouble(x: u32) -> vec2u {
	let special = vec2u(0u, (x & SIGN) | select(0x7ff00000u, 0x7ff80000u, isNaN(x)));
	return select(special, nearestDouble(x & SIGN, vec2u(digits(x), 0u), scale(x)), isFinite(x));
}

fn signedToDouble(x: vec2u) -> vec2u {
	return nearestDouble(x.y & SIGN, negateIf64(negative64(x), x), 0);
}

// A whole number keeps the sign of what it was rounded from, even if it is zero.
fn afterRoundingDouble(x: vec2u, whole: f64) -> vec2u {
	return fromDouble(whole) | vec2u(0u, x.y & SIGN);
}
