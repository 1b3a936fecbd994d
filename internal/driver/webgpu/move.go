package webgpu

import (
	"bytes"
	"encoding/binary"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/emit/wgsl"
)

// WebGPU copies only whole words, and never within one buffer. This shader sets the
// bytes from first to last, to a pattern or else to the source's from skew on.
const moveShader = `
struct Move { first: u32, last: u32, pattern: u32, skew: u32, copies: u32, width: u32 }

@group(0) @binding(0) var<uniform> job: Move;
@group(0) @binding(1) var<storage, read_write> dst: array<u32>;
@group(0) @binding(2) var<storage, read> src: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
	let i = (id.x + id.y * job.width) * 64u + lane;
	let at = job.first / 4u + i;
	if (at > job.last / 4u) {
		return;
	}
	var bits = job.pattern;
	if (job.copies != 0u) {
		let word = i + job.skew / 4u;
		let shift = job.skew % 4u * 8u;
		bits = (src[word] >> shift) | ((src[word + 1u] << 1u) << (31u - shift));
	}
	let fromFirst = ~0u << select(0u, job.first % 4u * 8u, i == 0u);
	let toLast = ~0u >> select(0u, 24u - job.last % 4u * 8u, at == job.last / 4u);
	dst[at] = (dst[at] & ~(fromFirst & toLast)) | (bits & fromFirst & toLast);
}`

const (
	moveGroupSize = 64
	// A copy through scratch leaves a word spare at each end, for the shader to read.
	moveMargin = 4
)

// move sets m to the bytes of src, if it has any, and else to a word's pattern.
func (d *device) move(m driver.Memory, src span, pattern uint32) (err error) {
	if d.mover == nil {
		if d.mover, err = d.gpu.newPipeline(ownShader(moveShader, []bool{true, false})); err != nil {
			return err
		}
	}
	dst, from := d.spanOf(m), src.words()
	scratch, err := d.needScratch(0, from.size+2*moveMargin)
	if err != nil {
		return err
	}
	var copies uint32
	if src.size > 0 {
		d.gpu.copy(scratch.slice(moveMargin, from.size), from)
		copies = 1
	}
	groups, _ := wgsl.Fold([2]uint32{uint32((dst.words().size/4-1)/moveGroupSize + 1), 1})
	skew := moveMargin + src.offset%4 - dst.offset%4
	d.gpu.write(d.uniforms, words(uint32(dst.offset), uint32(dst.offset+dst.size-1), pattern, uint32(skew), copies, groups[0]))
	d.run(d.mover, []span{d.root(m), scratch}, groups, span{})
	return d.submit()
}

func (s *stream) Copy(dst, src driver.Memory) error {
	return s.add(func() error {
		switch {
		case dst.Host != nil && src.Host != nil:
			copy(dst.Bytes(), src.Bytes())
			return nil
		case dst.Host != nil:
			return s.fetch(parcel{dst.Bytes(), s.spanOf(src)})
		case src.Host != nil:
			return s.upload(dst, src.Bytes())
		}
		if to, from := s.spanOf(dst), s.spanOf(src); to == to.words() && from == from.words() && to.buffer != from.buffer {
			s.gpu.copy(to, from)
			return s.submit()
		}
		for at := int64(0); at < dst.Size; at += keptScratch / 2 {
			n := min(keptScratch/2, dst.Size-at)
			if err := s.move(dst.Slice(at, n), s.spanOf(src.Slice(at, n)), 0); err != nil {
				return err
			}
		}
		return nil
	})
}

// upload writes the whole words of m, and merges the bytes at its ends with their neighbours.
func (d *device) upload(m driver.Memory, data []byte) error {
	return d.uploadFrom(m, func(dst []byte, at int64) { copy(dst, data[at:]) },
		func(dst span, at int64) { d.gpu.write(dst, data[at:at+dst.size]) })
}

// uploadFrom is upload from a source that can be read, or written to a span, from any place.
func (d *device) uploadFrom(m driver.Memory, read func(dst []byte, at int64), write func(dst span, at int64)) error {
	head := min(int64(-m.Addr%4), m.Size)
	tail := head + (m.Size-head)&^3
	for _, edge := range [][2]int64{{0, head}, {tail, m.Size}} {
		if part := m.Slice(edge[0], edge[1]-edge[0]); part.Size > 0 {
			var word [4]byte
			read(word[part.Addr%4:][:part.Size], edge[0])
			if err := d.move(part, span{}, binary.LittleEndian.Uint32(word[:])); err != nil {
				return err
			}
		}
	}
	if tail > head {
		write(d.spanOf(m).slice(head, tail-head), head)
	}
	return d.submit()
}

func (s *stream) Fill(m driver.Memory, pattern []byte) error {
	return s.add(func() error {
		if m.Host != nil {
			copy(m.Bytes(), bytes.Repeat(pattern, int(m.Size)/len(pattern)))
			return nil
		}
		word := binary.LittleEndian.Uint32(bytes.Repeat(pattern, 4))
		if dst := s.spanOf(m); word == 0 && dst == dst.words() {
			s.gpu.clear(dst)
			return s.submit()
		}
		return s.move(m, span{}, word)
	})
}
