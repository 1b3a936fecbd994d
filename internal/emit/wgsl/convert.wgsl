// Conversions to and from floats of 64 bits, which any adapter can make on their words.

fn sizeOfDouble(x: vec2u) -> vec2u {
	return vec2u(x.x, x.y & SIZE);
}

fn negateDouble(x: vec2u) -> vec2u {
	return vec2u(x.x, x.y ^ SIGN);
}

fn isNaNDouble(x: vec2u) -> bool {
	return ((x.y & SIZE) | u32(x.x != 0u)) > 0x7ff00000u;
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
	let m = (((x.y << 11u) | (x.x >> 21u)) | SIGN) | u32((x.x << 11u) != 0u); // a subnormal rounds to zero all the same
	return select(nearest(x.y & SIGN, m, scaleOfDouble(x) + 21), NAN, isNaNDouble(x));
}

// The double that is m × 2^power, which is zero or normal.
fn wordToDouble(signBit: u32, m: u32, power: i32) -> vec2u {
	let zeros = countLeadingZeros(m) & 31u;
	let top = m << zeros;
	return vec2u(top << 21u, signBit | select((u32(power + 1053 - i32(zeros)) << 20u) + (top >> 11u), 0u, m == 0u));
}

fn floatToDouble(x: u32) -> vec2u {
	let special = vec2u(0u, (x & SIGN) | select(0x7ff00000u, 0x7ff80000u, isNaN(x)));
	return select(special, wordToDouble(x & SIGN, digits(x), scale(x)), isFinite(x));
}

fn signedWordToDouble(x: u32) -> vec2u {
	return wordToDouble(x & SIGN, select(x, 0u - x, x >= SIGN), 0);
}

fn pairToDouble(signBit: u32, m: vec2u) -> vec2u {
	let zeros = leadingZeros64(m);
	let top = shiftLeft64(m, zeros);
	let kept = vec2u((top.x >> 11u) | (top.y << 21u), ((1085u - zeros) << 20u) + (top.y >> 11u));
	let up = ((top.x & 0x7ffu) + (kept.x & 1u)) > 0x400u;
	return vec2u(0u, signBit) | select(add64(kept, vec2u(u32(up), 0u)), vec2u(), zeros == 64u);
}

fn signedPairToDouble(x: vec2u) -> vec2u {
	return pairToDouble(x.y & SIGN, negateIf64(negative64(x), x));
}
