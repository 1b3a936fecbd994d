package ptx

import (
	"fmt"
	"testing"
)

func TestEntries(t *testing.T) {
	got := fmt.Sprint(Entries(`
.file 1 "a.entry b(.cu"
.func helper(.param .u32 n) {}
// .entry hidden()
.entry bare;
.entry bare { ret; }
.weak .entry _Z1fPf (
	.param .u64 _Z1fPf_param_0, /* one, two */
	.param .u64 .ptr .global .align 16 in,
	.param .align 8 .b8 pair [ 16 ],
	.param.f64 x,
	.param .b32 $raw,
	.param .texref image
) .maxntid 64 {}`))
	const want = "[{bare []} {_Z1fPf [{_Z1fPf_param_0 .u64 true true false [u64 i64] 8 0} {in .u64 true false false [u64 i64] 8 0} " +
		"{pair .b8[16] false true false [] 16 0} {x .f64 false true false [f64] 8 0} {$raw .b32 false true false [] 4 0} " +
		"{ .param .texref image false false false [] 0 0}]}]"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
