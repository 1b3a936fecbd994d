// Integers that WGSL lacks. One of 64 bits is a vec2u, its low word first.

fn widen(x: u32) -> vec2u {
	return vec2u(x, u32(i32(x) >> 31u));
}

fn negative64(x: vec2u) -> bool {
	return x.y >= 0x80000000u;
}

fn add64(x: vec2u, y: vec2u) -> vec2u {
	let low = x.x + y.x;
	return vec2u(low, x.y + y.y + u32(low < x.x));
}

fn sub64(x: vec2u, y: vec2u) -> vec2u {
	return vec2u(x.x - y.x, x.y - y.y - u32(x.x < y.x));
}

fn negateIf64(c: bool, x: vec2u) -> vec2u {
	return select(x, sub64(vec2u(), x), c);
}

fn below64(x: vec2u, y: vec2u) -> bool {
	return (x.y < y.y) | ((x.y == y.y) & (x.x < y.x));
}

fn less64(x: vec2u, y: vec2u) -> bool {
	return (i32(x.y) < i32(y.y)) | ((x.y == y.y) & (x.x < y.x));
}

fn mulHigh32(x: u32, y: u32) -> u32 {
	let first = (x >> 16u) * (y & 0xffffu) + (((x & 0xffffu) * (y & 0xffffu)) >> 16u);
	let second = (x & 0xffffu) * (y >> 16u) + (first & 0xffffu);
	return (x >> 16u) * (y >> 16u) + (first >> 16u) + (second >> 16u);
}

fn product32(x: u32, y: u32) -> vec2u {
	return vec2u(x * y, mulHigh32(x, y));
}

fn mul64(x: vec2u, y: vec2u) -> vec2u {
	return vec2u(x.x * y.x, mulHigh32(x.x, y.x) + x.x * y.y + x.y * y.x);
}

fn mulHigh64(x: vec2u, y: vec2u) -> vec2u {
	let first = add64(product32(x.y, y.x), vec2u(mulHigh32(x.x, y.x), 0u));
	let second = add64(product32(x.x, y.y), vec2u(first.x, 0u));
	return add64(add64(product32(x.y, y.y), vec2u(first.y, 0u)), vec2u(second.y, 0u));
}

// WGSL takes a shift's count modulo 32.
fn shiftLeft64(x: vec2u, n: u32) -> vec2u {
	let low = x.x << (n & 31u);
	let near = vec2u(low, (x.y << (n & 31u)) | ((x.x >> 1u) >> (~n & 31u)));
	return select(select(vec2u(), vec2u(0u, low), n < 64u), near, n < 32u);
}

fn shiftRight64(x: vec2u, n: u32) -> vec2u {
	let high = x.y >> (n & 31u);
	let near = vec2u((x.x >> (n & 31u)) | ((x.y << 1u) << (~n & 31u)), high);
	return select(select(vec2u(), vec2u(high, 0u), n < 64u), near, n < 32u);
}

fn shiftSigned64(x: vec2u, n: u32) -> vec2u {
	let fill = vec2u(widen(x.y).y);
	return shiftRight64(x ^ fill, n) ^ fill;
}

fn rotate32(x: u32, n: u32) -> u32 {
	return (x << (n & 31u)) | (x >> ((0u - n) & 31u));
}

fn rotate64(x: vec2u, n: u32) -> vec2u {
	return shiftLeft64(x, n & 63u) | shiftRight64(x, 64u - (n & 63u));
}

fn leadingZeros64(x: vec2u) -> u32 {
	return select(countLeadingZeros(x.y), 32u + countLeadingZeros(x.x), x.y == 0u);
}

// Some drivers get the remainder of a negative number wrong, so none is asked for.
fn signedRemainder32(x: u32, y: u32) -> u32 {
	return x - u32(i32(x) / i32(y)) * y;
}

// The quotient, then the remainder.
fn divide64(x: vec2u, y: vec2u) -> vec4u {
	var quotient = vec2u(x.x / y.x, 0u);
	var rest = vec2u(x.x % y.x, 0u);
	if ((x.y | y.y) != 0u) {
		quotient = vec2u();
		rest = x;
		let places = i32(leadingZeros64(y)) - i32(leadingZeros64(x));
		var part = shiftLeft64(y, u32(places));
		for (var i = 0; i <= places; i++) {
			let fits = !below64(rest, part);
			rest = select(rest, sub64(rest, part), fits);
			quotient = shiftLeft64(quotient, 1u) | vec2u(u32(fits), 0u);
			part = shiftRight64(part, 1u);
		}
	}
	return vec4u(quotient, rest);
}

fn divideSigned64(x: vec2u, y: vec2u) -> vec4u {
	let both = divide64(negateIf64(negative64(x), x), negateIf64(negative64(y), y));
	return vec4u(negateIf64(negative64(x ^ y), both.xy), negateIf64(negative64(x), both.zw));
}
