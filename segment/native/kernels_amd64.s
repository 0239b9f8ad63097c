//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The fields of lanes.
#define SHUFFLES 0
#define OFFSETS 64
#define SHIFTS 96

// WIDE_SETUP takes the frame in AX and its lanes in BX.
#define WIDE_SETUP \
	MOVQ         frame_width(AX), DX \
	VPBROADCASTQ frame_mask(AX), Y15 \
	VMOVDQU      SHUFFLES(BX), Y14   \
	VMOVDQU      SHUFFLES+32(BX), Y13 \
	VMOVDQU      SHIFTS(BX), Y12     \
	VMOVDQU      SHIFTS+32(BX), Y11  \
	MOVQ         OFFSETS+8(BX), R8   \
	MOVQ         OFFSETS+16(BX), R9  \
	MOVQ         OFFSETS+24(BX), R10

// WIDE_GROUP moves the group at SI to Y0 and Y1, and SI past it.
#define WIDE_GROUP \
	VMOVDQU     (SI), X0                \
	VINSERTI128 $1, (SI)(R8*1), Y0, Y0  \
	VMOVDQU     (SI)(R9*1), X1          \
	VINSERTI128 $1, (SI)(R10*1), Y1, Y1 \
	ADDQ        DX, SI                  \
	VPSHUFB     Y14, Y0, Y0             \
	VPSHUFB     Y13, Y1, Y1             \
	VPSRLVQ     Y12, Y0, Y0             \
	VPSRLVQ     Y11, Y1, Y1             \
	VPAND       Y15, Y0, Y0             \
	VPAND       Y15, Y1, Y1

// SCALE multiplies the 32-bit numbers in V by the unit, whose halves are in Y7 and Y6.
#define SCALE(V) \
	VPMULUDQ Y6, V, Y2   \
	VPMULUDQ Y7, V, V    \
	VPSLLQ   $32, Y2, Y2 \
	VPADDQ   Y2, V, V

// STORE adds the bases in Y10 and Y9 to Y0 and Y1, and stores them at DI.
#define STORE \
	VPADDQ  Y10, Y0, Y0 \
	VPADDQ  Y9, Y1, Y1  \
	VMOVDQU Y0, (DI)    \
	VMOVDQU Y1, 32(DI)  \
	ADDQ    $64, DI

#define RISE \
	VPADDQ Y8, Y10, Y10 \
	VPADDQ Y8, Y9, Y9

// func unpackAVX2(dst *int64, n int, data *byte, f *frame, l *lanes[uint64], bases *[8]uint64, rise uint64)
TEXT ·unpackAVX2(SB), NOSPLIT, $0-56
	MOVQ dst+0(FP), DI
	MOVQ n+8(FP), CX
	MOVQ data+16(FP), SI
	MOVQ f+24(FP), AX
	MOVQ l+32(FP), BX
	WIDE_SETUP
	MOVQ         bases+40(FP), BX
	VMOVDQU      (BX), Y10
	VMOVDQU      32(BX), Y9
	VPBROADCASTQ rise+48(FP), Y8
	VPBROADCASTQ frame_unit(AX), Y7
	VPSRLQ       $32, Y7, Y6
	CMPQ         frame_unit(AX), $1
	JNE          scaled

plain:
	WIDE_GROUP
	STORE
	RISE
	SUBQ $8, CX
	JG   plain
	VZEROUPPER
	RET

scaled:
	WIDE_GROUP
	SCALE(Y0)
	SCALE(Y1)
	STORE
	RISE
	SUBQ $8, CX
	JG   scaled
	VZEROUPPER
	RET

// func gatherAVX2(dst *int64, indexes *uint16, n, shift int, f *frame) int
TEXT ·gatherAVX2(SB), NOSPLIT, $0-48
	MOVQ         dst+0(FP), DI
	MOVQ         indexes+8(FP), BX
	MOVQ         n+16(FP), CX
	ANDQ         $-8, CX
	MOVQ         f+32(FP), AX
	MOVQ         frame_data(AX), SI
	MOVQ         frame_unit(AX), R8
	VPBROADCASTQ frame_mask(AX), Y15
	MOVQ         shift+24(FP), DX
	VMOVQ        DX, X14
	VPBROADCASTD X14, Y14
	MOVQ         frame_count(AX), DX
	DECQ         DX
	VMOVQ        DX, X13
	VPBROADCASTD X13, Y13
	VPBROADCASTD frame_width(AX), Y12
	VPCMPEQD     Y11, Y11, Y11
	VPSRLD       $29, Y11, Y11        // 7
	VPBROADCASTQ frame_least(AX), Y10
	VMOVDQA      Y10, Y9
	VPBROADCASTQ frame_unit(AX), Y7
	VPSRLQ       $32, Y7, Y6
	XORQ         R9, R9

group:
	VPMOVZXWD (BX)(R9*2), Y2
	VPADDD    Y14, Y2, Y2
	VPMAXUD   Y13, Y2, Y3
	VPXOR     Y13, Y3, Y3
	VPTEST    Y3, Y3
	JNZ       done

	VPMADDWD     Y12, Y2, Y2 // the offsets in bits
	VPSRLD       $3, Y2, Y3
	VPAND        Y11, Y2, Y2
	VEXTRACTI128 $1, Y3, X4
	VPCMPEQD     Y5, Y5, Y5
	VPXOR        X0, X0, X0
	VPGATHERDQ   Y5, (SI)(X3*1), Y0
	VPCMPEQD     Y5, Y5, Y5
	VPXOR        X1, X1, X1
	VPGATHERDQ   Y5, (SI)(X4*1), Y1
	VEXTRACTI128 $1, Y2, X3
	VPMOVZXDQ    X2, Y2
	VPMOVZXDQ    X3, Y3
	VPSRLVQ      Y2, Y0, Y0
	VPSRLVQ      Y3, Y1, Y1
	VPAND        Y15, Y0, Y0
	VPAND        Y15, Y1, Y1
	CMPQ         R8, $1
	JEQ          store
	SCALE(Y0)
	SCALE(Y1)

store:
	STORE
	ADDQ $8, R9
	CMPQ R9, CX
	JLT  group

done:
	MOVQ R9, ret+40(FP)
	VZEROUPPER
	RET

// func matchNarrowAVX2(words *uint64, groups int, f *frame, l *lanes[uint32], low, spread uint32)
TEXT ·matchNarrowAVX2(SB), NOSPLIT, $0-40
	MOVQ         words+0(FP), DI
	MOVQ         groups+8(FP), CX
	MOVQ         f+16(FP), AX
	MOVQ         l+24(FP), BX
	MOVQ         frame_data(AX), SI
	MOVQ         frame_width(AX), DX
	VPBROADCASTD frame_mask(AX), Y15
	VMOVDQU      SHUFFLES(BX), Y14
	VMOVDQU      SHIFTS(BX), Y12
	MOVQ         OFFSETS+8(BX), R8
	MOVL         low+32(FP), AX
	VMOVD        AX, X10
	VPBROADCASTD X10, Y10
	MOVL         spread+36(FP), AX
	VMOVD        AX, X9
	VPBROADCASTD X9, Y9
	ADDQ         CX, DI
	NEGQ         CX

group:
	VMOVDQU     (SI), X0
	VINSERTI128 $1, (SI)(R8*1), Y0, Y0
	ADDQ        DX, SI
	VPSHUFB     Y14, Y0, Y0
	VPSRLVD     Y12, Y0, Y0
	VPAND       Y15, Y0, Y0
	VPSUBD      Y10, Y0, Y0
	VPMINUD     Y9, Y0, Y1
	VPCMPEQD    Y1, Y0, Y0
	VMOVMSKPS   Y0, AX
	MOVB        AX, (DI)(CX*1)
	INCQ        CX
	JNZ         group
	VZEROUPPER
	RET

// func matchWideAVX2(words *uint64, groups int, f *frame, l *lanes[uint64], low, spread uint64)
TEXT ·matchWideAVX2(SB), NOSPLIT, $0-48
	MOVQ words+0(FP), DI
	MOVQ groups+8(FP), CX
	MOVQ f+16(FP), AX
	MOVQ l+24(FP), BX
	MOVQ frame_data(AX), SI
	WIDE_SETUP

	// With their top bits flipped, unsigned numbers compare as signed ones.
	VPCMPEQD     Y8, Y8, Y8
	VPSLLQ       $63, Y8, Y8
	VPBROADCASTQ low+32(FP), Y10
	VPBROADCASTQ spread+40(FP), Y9
	VPXOR        Y8, Y10, Y10
	VPXOR        Y8, Y9, Y9
	ADDQ         CX, DI
	NEGQ         CX

group:
	WIDE_GROUP
	VPSUBQ    Y10, Y0, Y0
	VPSUBQ    Y10, Y1, Y1
	VPCMPGTQ  Y9, Y0, Y0
	VPCMPGTQ  Y9, Y1, Y1
	VMOVMSKPD Y0, AX
	VMOVMSKPD Y1, BX
	SHLL      $4, BX
	ORL       BX, AX
	NOTL      AX
	MOVB      AX, (DI)(CX*1)
	INCQ      CX
	JNZ       group
	VZEROUPPER
	RET

// func depositBMI2(dst, masks *uint64, n int, from *uint64, offset uint)
TEXT ·depositBMI2(SB), NOSPLIT, $0-40
	MOVQ dst+0(FP), DI
	MOVQ masks+8(FP), BX
	MOVQ n+16(FP), R8
	MOVQ from+24(FP), SI
	MOVQ offset+32(FP), CX
	XORQ R9, R9

word:
	MOVQ    CX, DX
	SHRQ    $6, DX
	MOVQ    (SI)(DX*8), AX
	MOVQ    8(SI)(DX*8), DX
	SHRQ    CX, DX, AX
	MOVQ    (BX)(R9*8), DX
	PDEPQ   DX, AX, AX
	MOVQ    AX, (DI)(R9*8)
	POPCNTQ DX, DX
	ADDQ    DX, CX
	INCQ    R9
	CMPQ    R9, R8
	JLT     word
	RET

// func extractBMI2(dst, masks *uint64, n int, from *uint64)
TEXT ·extractBMI2(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ masks+8(FP), BX
	MOVQ n+16(FP), R8
	MOVQ from+24(FP), SI
	XORQ CX, CX          // the offset
	XORQ R9, R9

word:
	MOVQ    (BX)(R9*8), R10
	MOVQ    (SI)(R9*8), AX
	PEXTQ   R10, AX, AX
	XORQ    R11, R11
	SHLQ    CX, AX, R11
	SHLQ    CX, AX
	MOVQ    CX, DX
	SHRQ    $6, DX
	ORQ     AX, (DI)(DX*8)
	MOVQ    R11, 8(DI)(DX*8)
	POPCNTQ R10, R10
	ADDQ    R10, CX
	INCQ    R9
	CMPQ    R9, R8
	JLT     word
	RET

// SQUEEZE moves those of four numbers that the lowest bits of AX keep to index DX, and shifts those bits out.
#define SQUEEZE(offset) \
	MOVL    AX, R10                \
	ANDL    $15, R10               \
	SHRQ    $4, AX                 \
	SHLL    $5, R10                \
	VMOVDQU (R8)(R10*1), Y0        \
	VPERMD  offset(SI), Y0, Y0     \
	VMOVDQU Y0, (DI)(DX*8)         \
	POPCNTL R10, R10               \
	ADDQ    R10, DX

// func squeezeAVX2(numbers *int64, words *uint64, n int, table *[16][8]uint32) int
TEXT ·squeezeAVX2(SB), NOSPLIT, $0-40
	MOVQ numbers+0(FP), DI
	MOVQ words+8(FP), BX
	MOVQ n+16(FP), CX
	MOVQ table+24(FP), R8
	MOVQ DI, SI
	XORQ DX, DX
	SHLQ $2, CX

quarter:
	MOVWLZX (BX), AX
	SQUEEZE(0)
	SQUEEZE(32)
	SQUEEZE(64)
	SQUEEZE(96)
	ADDQ    $128, SI
	ADDQ    $2, BX
	DECQ    CX
	JNZ     quarter
	MOVQ    DX, ret+32(FP)
	VZEROUPPER
	RET
