@group(0) @binding(0) var<storage, read_write> bytes: array<u32>;

// WGSL can store only the whole word.
@compute @workgroup_size(1)
fn mark() { bytes[1] = 0xffffff09u; }
