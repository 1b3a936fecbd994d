// Floats of 64 bits, computed on their bits as those of single.wgsl are. An adapter that
// has f64 has u64 too, which takes a third of the code that a pair of words would.

const SIGN64 = 0x8000000000000000lu;

const SIZE64 = 0x7ffffffffffffffflu;

const INFINITY64 = 0x7ff0000000000000lu;

const NAN64 = 0x7ff8000000000000lu;

fn joined(x: vec2u) -> u64 {
	return u64(x.x) | (u64(x.y) << 32u);
}

fn parted(x: u64) -> vec2u {
	return vec2u(u32(x), u32(x >> 32u));
}

fn isNaN64(x: u64) -> bool {
	return (x & SIZE64) > INFINITY64;
}

fn isFinite64(x: u64) -> bool {
	return (x & SIZE64) < INFINITY64;
}

fn isZero64(x: u64) -> bool {
	return (x & SIZE64) == 0lu;
}

// Whether x is below y, where -0 is below +0.
fn ranksBelow(x: u64, y: u64) -> bool {
	return select((x < y), (x > y), (x | y) >= SIGN64);
}

fn minDouble(x: u64, y: u64) -> u64 {
	return select(select(y, x, ranksBelow(x, y)), NAN64, isNaN64(x) | isNaN64(y));
}

fn maxDouble(x: u64, y: u64) -> u64 {
	return select(select(x, y, ranksBelow(x, y)), NAN64, isNaN64(x) | isNaN64(y));
}

fn equalDouble(x: u64, y: u64) -> bool {
	return ((x == y) & !isNaN64(x)) | isZero64(x | y);
}

fn lessDouble(x: u64, y: u64) -> bool {
	return ranksBelow(x, y) & !isNaN64(x) & !isNaN64(y) & !isZero64(x | y);
}

// A finite double's size is m × 2^power.
struct Parts { m: u64, power: i32 }

fn partsOf(x: u64) -> Parts {
	let exponent = max(u32(x >> 52u) & 0x7ffu, 1u);
	return Parts((x & SIZE64) - (u64(exponent - 1u) << 52u), i32(exponent) - 1075);
}

fn zerosOf(m: u64) -> u32 {
	let high = u32(m >> 32u);
	return select(countLeadingZeros(high), 32u + countLeadingZeros(u32(m)), high == 0u);
}

// The parts with m's first digit at a given bit. A zero's power is below any other.
fn normalOf(x: u64, first: u32) -> Parts {
	let parts = partsOf(x);
	let shift = (zerosOf(parts.m) + first - 63u) & 63u;
	return Parts(parts.m << shift, select(parts.power - i32(shift), -9000, parts.m == 0lu));
}

fn shiftStickyWide(m: u64, count: u32) -> u64 {
	let n = min(count, 63u);
	return (m >> n) | select(0lu, 1lu, ((m >> n) << n) != m);
}

// The double nearest to m × 2^power. If m's last bit is sticky, m has 55 bits or more.
fn nearestDouble(signBit: u64, m: u64, power: i32) -> u64 {
	let zeros = zerosOf(m) & 63u;
	let exponent = power + 1086 - i32(zeros);
	let guarded = shiftStickyWide(m << zeros, u32(9 + max(1 - exponent, 0)));
	let size = (u64(u32(clamp(exponent, 1, 2047) - 1)) << 52u) + ((guarded + 1lu + ((guarded >> 2u) & 1lu)) >> 2u);
	return signBit | select(select(INFINITY64, size, size < INFINITY64), 0lu, m == 0lu);
}

// Rounds away from zero if the fraction, in quarters with the last sticky, reaches a
// threshold, which may be another below zero. One of 2 takes ties to even.
fn roundDouble(x: u64, above: u32, below: u32) -> u64 {
	let parts = partsOf(x);
	let threshold = select(above, below, x >= SIGN64);
	let quarters = shiftStickyWide(parts.m << 2u, u32(-parts.power));
	let away = ((u32(quarters) & 3u) >= threshold) & !((threshold == 2u) & ((u32(quarters) & 7u) == 2u));
	return select(x, nearestDouble(x & SIGN64, (quarters >> 2u) + select(0lu, 1lu, away), 0), parts.power < 0);
}

fn addDouble(x: u64, y: u64) -> u64 {
	let swap = (x & SIZE64) < (y & SIZE64);
	let large = select(x, y, swap);
	let a = partsOf(large);
	let b = partsOf(select(y, x, swap));
	let part = shiftStickyWide(b.m << 10u, u32(a.power - b.power));
	let sum = (a.m << 10u) + select(part, 0lu - part, (x ^ y) >= SIGN64);
	let rounded = nearestDouble(select(large, x & y, sum == 0lu) & SIGN64, sum, a.power - 10);
	return select(select(large, NAN64, (x ^ y) == SIGN64), rounded, isFinite64(large));
}

struct Long { high: u64, low: u64 }

fn productOf(x: u64, y: u64) -> Long {
	let first = (x >> 32u) * (y & 0xfffffffflu) + (((x & 0xfffffffflu) * (y & 0xfffffffflu)) >> 32u);
	let second = (x & 0xfffffffflu) * (y >> 32u) + (first & 0xfffffffflu);
	return Long((x >> 32u) * (y >> 32u) + (first >> 32u) + (second >> 32u), x * y);
}

// The product of doubles of which one is not finite.
fn mulInfiniteDouble(x: u64, y: u64) -> u64 {
	return select(INFINITY64 | ((x ^ y) & SIGN64), NAN64, isNaN64(x) | isNaN64(y) | isZero64(x) | isZero64(y));
}

fn mulDouble(x: u64, y: u64) -> u64 {
	let a = normalOf(x, 63u);
	let b = normalOf(y, 63u);
	let product = productOf(a.m, b.m);
	let rounded = nearestDouble((x ^ y) & SIGN64, product.high | select(0lu, 1lu, product.low != 0lu), a.power + b.power + 64);
	return select(mulInfiniteDouble(x, y), rounded, isFinite64(x) & isFinite64(y));
}

fn shiftStickyLong(m: Long, n: u32) -> Long {
	let near = ((m.high << 1u) << (~n & 63u)) | shiftStickyWide(m.low, n);
	let far = shiftStickyWide(m.high, n - 64u) | select(0lu, 1lu, m.low != 0lu);
	return Long(select(0lu, m.high >> (n & 63u), n < 64u), select(far, near, n < 64u));
}

fn negateLongIf(c: bool, x: Long) -> Long {
	return Long(select(x.high, ~x.high + select(0lu, 1lu, x.low == 0lu), c), select(x.low, 0lu - x.low, c));
}

fn fmaDouble(x: u64, y: u64, z: u64) -> u64 {
	let a = normalOf(x, 63u);
	let b = normalOf(y, 61u);
	let c = normalOf(z, 61u);
	let power = max(a.power + b.power, c.power - 64);
	let product = shiftStickyLong(productOf(a.m, b.m), u32(power - a.power - b.power));
	let addend = negateLongIf((x ^ y ^ z) >= SIGN64, shiftStickyLong(Long(c.m, 0lu), u32(power - c.power + 64)));
	let low = product.low + addend.low;
	let high = product.high + addend.high + select(0lu, 1lu, low < product.low);
	let signBit = select(x ^ y ^ high, (x ^ y) & z, (high | low) == 0lu) & SIGN64;
	let size = negateLongIf(high >= SIGN64, Long(high, low));
	let excess = 64u - zerosOf(size.high);
	let rounded = select(z, nearestDouble(signBit, shiftStickyLong(size, excess).low, power + i32(excess)), isFinite64(z));
	let infinite = mulInfiniteDouble(x, y);
	return select(select(infinite, NAN64, isNaN64(z) | ((infinite ^ z) == SIGN64)), rounded, isFinite64(x) & isFinite64(y));
}

fn divDouble(x: u64, y: u64) -> u64 {
	let a = normalOf(x, 52u);
	let b = normalOf(y, 52u);
	var rest = a.m;
	var quotient = 0lu;
	for (var i = 0u; i < 57u + launch[0].x; i++) { // which is zero, and keeps the loop from being unrolled
		quotient = (quotient << 1u) | select(0lu, 1lu, rest >= b.m);
		rest = select(rest, rest - b.m, rest >= b.m) << 1u;
	}
	let signBit = (x ^ y) & SIGN64;
	let rounded = nearestDouble(signBit, quotient | select(0lu, 1lu, rest != 0lu), a.power - b.power - 56);
	let result = select(signBit | INFINITY64, select(signBit, rounded, isFinite64(y)), isFinite64(x) & !isZero64(y));
	return select(result, NAN64, isNaN64(x) | isNaN64(y) | isZero64(x | y) | !(isFinite64(x) | isFinite64(y)));
}

fn sqrtDouble(x: u64) -> u64 {
	let a = normalOf(x, 62u);
	var square = a.m << u32(a.power & 1);
	var root = 0lu;
	var rest = 0lu;
	for (var i = 0u; i < 56u + launch[0].x; i++) {
		rest = (rest << 2u) | (square >> 62u);
		square = square << 2u;
		let trial = (root << 2u) | 1lu;
		root = (root << 1u) | select(0lu, 1lu, rest >= trial);
		rest = select(rest, rest - trial, rest >= trial);
	}
	let rounded = nearestDouble(x & SIGN64, root | select(0lu, 1lu, rest != 0lu), (a.power >> 1u) - 24);
	return select(select(x, rounded, isFinite64(x)), NAN64, x > SIGN64);
}
