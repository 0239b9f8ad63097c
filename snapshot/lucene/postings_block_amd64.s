//go:build !purego

#include "textflag.h"

// FOUR applies a step to four vectors in a row, and SIXTEEN to all those of a block.
#define FOUR(step, at) step(at); step(at+32); step(at+64); step(at+96)
#define SIXTEEN(step) FOUR(step, 0); FOUR(step, 128); FOUR(step, 256); FOUR(step, 384)

#define UNION(at) VPOR (at)(SI), Y0, Y0

// func blockUnionAVX2(values *[128]uint32) uint32
TEXT ·blockUnionAVX2(SB), NOSPLIT, $0-12
	MOVQ         values+0(FP), SI
	VPXOR        Y0, Y0, Y0
	SIXTEEN(UNION)
	VEXTRACTI128 $1, Y0, X1
	VPOR         X1, X0, X0
	VPSHUFD      $0x4e, X0, X1
	VPOR         X1, X0, X0
	VPSHUFD      $0xb1, X0, X1
	VPOR         X1, X0, X0
	VMOVD        X0, AX
	MOVL         AX, ret+8(FP)
	VZEROUPPER
	RET

#define SUM(at) \
	VPMOVZXDQ (at)(SI), Y2;    \
	VPMOVZXDQ (at+16)(SI), Y3; \
	VPADDQ    Y2, Y0, Y0;      \
	VPADDQ    Y3, Y1, Y1

// func blockSumAVX2(values *[128]uint32) uint64
TEXT ·blockSumAVX2(SB), NOSPLIT, $0-16
	MOVQ         values+0(FP), SI
	VPXOR        Y0, Y0, Y0
	VPXOR        Y1, Y1, Y1
	SIXTEEN(SUM)
	VPADDQ       Y1, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPADDQ       X1, X0, X0
	VPSHUFD      $0x4e, X0, X1
	VPADDQ       X1, X0, X0
	VMOVQ        X0, ret+8(FP)
	VZEROUPPER
	RET

// GAPS expects the last four documents before the vector in the high half of Y0, and leaves its own there.
#define GAPS(at) \
	VMOVDQU    (at)(SI), Y1;      \
	VPERM2I128 $0x21, Y1, Y0, Y2; \
	VPALIGNR   $12, Y2, Y1, Y2;   \
	VPSUBD     Y2, Y1, Y2;        \
	VMOVDQU    Y2, (at)(DI);      \
	VMOVDQA    Y1, Y0

// func blockGapsAVX2(gaps, docs *[128]uint32, prev uint32)
TEXT ·blockGapsAVX2(SB), NOSPLIT, $0-20
	MOVQ         gaps+0(FP), DI
	MOVQ         docs+8(FP), SI
	MOVL         prev+16(FP), AX
	VMOVD        AX, X0
	VPBROADCASTD X0, Y0
	SIXTEEN(GAPS)
	VZEROUPPER
	RET

// ABOVE compares 32 values with Y0. Packing shuffles the results in fours, and Y5 puts them back.
#define ABOVE(at, result) \
	VPSUBD    (at)(SI), Y0, Y1;    \
	VPSUBD    (at+32)(SI), Y0, Y2; \
	VPSUBD    (at+64)(SI), Y0, Y3; \
	VPSUBD    (at+96)(SI), Y0, Y4; \
	VPACKSSDW Y2, Y1, Y1;          \
	VPACKSSDW Y4, Y3, Y3;          \
	VPACKSSWB Y3, Y1, Y1;          \
	VPERMD    Y1, Y5, Y1;          \
	VPMOVMSKB Y1, result

// func blockAboveAVX2(values *[128]uint32, limit uint32) (low, high uint64)
TEXT ·blockAboveAVX2(SB), NOSPLIT, $0-32
	MOVQ         values+0(FP), SI
	MOVL         limit+8(FP), AX
	VMOVD        AX, X0
	VPBROADCASTD X0, Y0
	MOVQ         $0x0703060205010400, AX
	VMOVQ        AX, X5
	VPMOVZXBD    X5, Y5
	ABOVE(0, AX)
	ABOVE(128, BX)
	ABOVE(256, CX)
	ABOVE(384, DX)
	SHLQ         $32, BX
	SHLQ         $32, DX
	ORQ          BX, AX
	ORQ          DX, CX
	MOVQ         AX, low+16(FP)
	MOVQ         CX, high+24(FP)
	VZEROUPPER
	RET

// func blockToLanesAVX2(words *[64]uint64, values *[128]uint32, lane int, mask uint32)
//
// It makes eight words at a time: their high halves, in Y0, from the block's first 64 values, and
// their low halves, in Y1, from the others.
TEXT ·blockToLanesAVX2(SB), NOSPLIT, $0-28
	MOVQ         words+0(FP), DI
	MOVQ         values+8(FP), SI
	MOVQ         lane+16(FP), CX
	MOVL         mask+24(FP), AX
	VMOVD        AX, X4
	VPBROADCASTD X4, Y4
	VMOVQ        CX, X5
	SHLQ         $3, CX          // the size of a lane's stretch of values
	XORQ         AX, AX

words:
	VPXOR Y0, Y0, Y0
	VPXOR Y1, Y1, Y1
	MOVQ  AX, BX

lanes:
	VPSLLD X5, Y0, Y0
	VPSLLD X5, Y1, Y1
	VPAND  (SI)(BX*1), Y4, Y2
	VPAND  256(SI)(BX*1), Y4, Y3
	VPOR   Y2, Y0, Y0
	VPOR   Y3, Y1, Y1
	ADDQ   CX, BX
	CMPQ   BX, $256
	JB     lanes

	VPUNPCKLDQ Y0, Y1, Y2
	VPUNPCKHDQ Y0, Y1, Y3
	VPERM2I128 $0x20, Y3, Y2, Y0
	VPERM2I128 $0x31, Y3, Y2, Y1
	VMOVDQU    Y0, (DI)(AX*2)
	VMOVDQU    Y1, 32(DI)(AX*2)
	ADDQ       $32, AX
	CMPQ       AX, CX
	JB         words
	VZEROUPPER
	RET

// func blockToNarrowLanesAVX2(words *[64]uint64, values *[128]uint32, lane int, mask uint32)
TEXT ·blockToNarrowLanesAVX2(SB), NOSPLIT, $0-28
	MOVQ         words+0(FP), DI
	MOVQ         values+8(FP), SI
	MOVQ         lane+16(FP), CX
	MOVL         mask+24(FP), AX
	VMOVD        AX, X4
	VPBROADCASTD X4, Y4
	VMOVQ        CX, X5
	SHLQ         $4, CX          // the size of a lane's stretch of values
	XORQ         AX, AX

words:
	VPXOR Y0, Y0, Y0
	MOVQ  AX, BX

lanes:
	VPSLLD X5, Y0, Y0
	VPAND  (SI)(BX*1), Y4, Y2
	VPOR   Y2, Y0, Y0
	ADDQ   CX, BX
	CMPQ   BX, $512
	JB     lanes

	VMOVDQU Y0, (DI)(AX*1)
	ADDQ    $32, AX
	CMPQ    AX, CX
	JB      words
	VZEROUPPER
	RET

// KEYS makes 16 keys, norm<<8 | 255-frequency, given 255 in Y15.
#define KEYS(i, keys) \
	VMOVDQU   (64*i)(BX), Y8;        \
	VPACKUSDW (64*i+32)(BX), Y8, Y8; \
	VPERMQ    $0xd8, Y8, Y8;         \
	VPXOR     Y15, Y8, Y8;           \
	VPMOVZXBW (16*i)(SI), keys;      \
	VPSLLW    $8, keys, keys;        \
	VPOR      Y8, keys, keys

// BEAT sets all bits of the keys whose low byte is at least that in Y9, given 0 in Y9's high bytes.
#define BEAT(keys) \
	VPSUBUSB keys, Y9, Y8; \
	VPCMPEQW Y14, Y8, Y8;  \
	VPOR     Y8, keys, keys

// func blockImpactsAVX2(out *[256]impact, norms *[128]uint8, freqs *[128]uint32) int
//
// Frequencies must be from 1 to 255. The lowest key is the next impact, and beats all that are no
// more frequent.
TEXT ·blockImpactsAVX2(SB), NOSPLIT, $0-32
	MOVQ     out+0(FP), DI
	MOVQ     norms+8(FP), SI
	MOVQ     freqs+16(FP), BX
	VPXOR    Y14, Y14, Y14
	VPCMPEQW Y15, Y15, Y15
	VPSRLW   $8, Y15, Y15
	KEYS(0, Y0)
	KEYS(1, Y1)
	KEYS(2, Y2)
	KEYS(3, Y3)
	KEYS(4, Y4)
	KEYS(5, Y5)
	KEYS(6, Y6)
	KEYS(7, Y7)
	XORQ     CX, CX

next:
	VPMINUW      Y0, Y1, Y8
	VPMINUW      Y2, Y3, Y9
	VPMINUW      Y4, Y5, Y10
	VPMINUW      Y6, Y7, Y11
	VPMINUW      Y8, Y9, Y8
	VPMINUW      Y10, Y11, Y10
	VPMINUW      Y8, Y10, Y8
	VEXTRACTI128 $1, Y8, X9
	VPMINUW      X8, X9, X8
	VPHMINPOSUW  X8, X8
	VPEXTRW      $0, X8, AX
	CMPL         AX, $0xffff
	JE           done
	MOVBLZX      AX, DX
	XORL         $255, DX
	SHRL         $8, AX
	MOVL         DX, (DI)(CX*8)
	MOVL         AX, 4(DI)(CX*8)
	INCQ         CX
	VPBROADCASTW X8, Y9
	VPAND        Y15, Y9, Y9
	BEAT(Y0)
	BEAT(Y1)
	BEAT(Y2)
	BEAT(Y3)
	BEAT(Y4)
	BEAT(Y5)
	BEAT(Y6)
	BEAT(Y7)
	JMP          next

done:
	MOVQ CX, ret+24(FP)
	VZEROUPPER
	RET
