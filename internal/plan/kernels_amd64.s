//go:build !purego

#include "textflag.h"

#define LANES github·com∕shardsmith∕shardsmith∕internal∕simd·Lanes(SB)
#define WORDLANES github·com∕shardsmith∕shardsmith∕internal∕simd·WordLanes(SB)

#define START_KEEPING \
	MOVQ dst+0(FP), DI; \
	MOVQ docs+8(FP), SI; \
	MOVQ n+24(FP), CX; \
	LEAQ LANES, R8; \
	LEAQ WORDLANES, R9; \
	XORL BX, BX; \
	XORL R10, R10

// func saturateAVX2(impacts *float32, n int, weight float32)
TEXT ·saturateAVX2(SB), NOSPLIT, $0-20
	MOVQ impacts+0(FP), SI
	MOVQ n+8(FP), CX
	VBROADCASTSS weight+16(FP), Y15
	MOVL $0x3f800000, AX
	VMOVD AX, X14
	VPBROADCASTD X14, Y14

loop:
	VADDPS (SI), Y14, Y0
	VDIVPS Y0, Y15, Y0
	VSUBPS Y0, Y15, Y0
	VMOVUPS Y0, (SI)
	ADDQ $32, SI
	SUBQ $8, CX
	JGT  loop
	VZEROUPPER
	RET

// KEEP_DOCS keeps those of eight documents that are in the mask AX, and moves on.
#define KEEP_DOCS \
	POPCNTL AX, R11; \
	SHLL $4, AX; \
	VMOVDQU (SI)(BX*2), X1; \
	VPSHUFB (R9)(AX*1), X1, X1; \
	VMOVDQU X1, (DI)(R10*2); \
	ADDQ R11, R10; \
	ADDQ $8, BX

// func keepScoresAVX2(dst, docs *uint16, scores *float32, n int, floor float32) int
TEXT ·keepScoresAVX2(SB), NOSPLIT, $0-48
	START_KEEPING
	MOVQ scores+16(FP), DX
	VBROADCASTSS floor+32(FP), Y15

loop:
	VMOVUPS (DX)(BX*4), Y0
	VCMPPS $0x1d, Y15, Y0, Y1
	VMOVMSKPS Y1, AX
	VPMOVZXBD (R8)(AX*8), Y1
	VPERMPS Y0, Y1, Y0
	VMOVUPS Y0, (DX)(R10*4)
	KEEP_DOCS
	CMPQ BX, CX
	JB   loop
	MOVQ R10, ret+40(FP)
	VZEROUPPER
	RET

// KEEP_SUMS stores those of four sums that are in a mask.
#define KEEP_SUMS(mask, sums, at) \
	PDEPL R13, mask, R11; \
	LEAL (R11)(R11*2), R11; \
	VPMOVZXBD (R8)(R11*8), Y2; \
	VPERMD sums, Y2, Y2; \
	VMOVDQU Y2, (DX)(at*8)

// func keepSumsAVX2(dst, docs *uint16, sums *float64, n int, least float64) int
TEXT ·keepSumsAVX2(SB), NOSPLIT, $0-48
	START_KEEPING
	MOVQ sums+16(FP), DX
	VBROADCASTSD least+32(FP), Y15
	MOVL $0x55, R13

loop:
	VMOVDQU (DX)(BX*8), Y0
	VMOVDQU 32(DX)(BX*8), Y1
	VPCMPGTQ Y0, Y15, Y2
	VPCMPGTQ Y1, Y15, Y3
	VMOVMSKPD Y2, AX
	VMOVMSKPD Y3, R12
	XORL $15, AX
	XORL $15, R12
	KEEP_SUMS(AX, Y0, R10)
	POPCNTL AX, R14
	ADDQ R10, R14
	KEEP_SUMS(R12, Y1, R14)
	SHLL $4, R12
	ORL  R12, AX
	KEEP_DOCS
	CMPQ BX, CX
	JB   loop
	MOVQ R10, ret+40(FP)
	VZEROUPPER
	RET

// func widenAVX2(dst *float64, scores *float32, n int)
TEXT ·widenAVX2(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ scores+8(FP), SI
	MOVQ n+16(FP), CX
	VXORPS X15, X15, X15

loop:
	VADDPS (SI), X15, X0
	VCVTPS2PD X0, Y0
	VMOVUPD Y0, (DI)
	ADDQ $16, SI
	ADDQ $32, DI
	SUBQ $4, CX
	JGT  loop
	VZEROUPPER
	RET
