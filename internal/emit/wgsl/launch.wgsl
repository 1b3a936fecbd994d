// What a kernel shares with its launch and its group.

var<workgroup> vote: vec2u;

// Returns x, which every lane of the group passes alike, in a way that WGSL's
// analysis of barriers knows to be uniform.
fn agreed(lane: u32, x: vec2u) -> vec2u {
	if (lane == 0u) {
		vote = x;
	}
	return workgroupUniformLoad(&vote);
}
