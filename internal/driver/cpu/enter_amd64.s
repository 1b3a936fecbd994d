#include "textflag.h"

// Because this has a frame, the assembler saves and restores BP.
TEXT ·enter(SB), NOSPLIT, $8-24
	MOVQ code+0(FP), AX
	MOVQ frame+8(FP), BP
	CALL AX
	MOVQ BP, ret+16(FP)
	RET

TEXT ·fence(SB), NOSPLIT, $0-0
	SFENCE
	RET
