//go:build !purego

#include "textflag.h"

// func Prefetch(bytes []byte)
TEXT ·Prefetch(SB), NOSPLIT, $0-24
	MOVQ bytes_base+0(FP), SI
	MOVQ bytes_len+8(FP), CX
	ADDQ SI, CX

loop:
	PREFETCHT0 (SI)
	ADDQ $64, SI
	CMPQ SI, CX
	JB   loop
	RET
