//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define LANE DI
#define WINDOW(at) lane_window(LANE)(at*1)
#define SEEN(slot) lane_seen(LANE)(slot*2)

// LOOK_UP hashes the k-th position from CX, and loads its candidate.
#define LOOK_UP(k, slot, candidate) \
	IMUL3Q  $const_hashMultiplier, (lane_window+k)(LANE)(CX*1), slot; \
	BEXTRQ  BX, slot, slot;                                           \
	MOVWLZX SEEN(slot), candidate

// PREFER replaces the position in AX and its candidate in R15, if these two start alike.
#define PREFER(position, candidate) \
	MOVL    WINDOW(position), R8;  \
	CMPL    R8, WINDOW(candidate); \
	CMOVLEQ position, AX;          \
	CMOVLEQ candidate, R15

// COMPARE counts the equal bytes from two positions on, and sets the carry flag if all 32 are.
#define COMPARE(a, b, count) \
	VMOVDQU   WINDOW(a), Y0;     \
	VPCMPEQB  WINDOW(b), Y0, Y0; \
	VPMOVMSKB Y0, count;         \
	NOTL      count;             \
	TZCNTL    count, count

// func findMatches(lanes *lane, n int)
TEXT ·findMatches(SB), NOSPLIT, $24-16
	MOVQ   n+8(FP), AX
	IMUL3Q $lane__size, AX, AX
	ADDQ   lanes+0(FP), AX
	MOVQ   AX, end-8(SP)
	MOVQ   $1, one-16(SP)
	MOVQ   $((const_tableBits<<8)|(8*const_hashBytes-const_tableBits)), BX

round:
	MOVQ lanes+0(FP), LANE
	MOVQ n+8(FP), AX
	MOVQ AX, unfinished-24(SP)

	PCALIGN $32

step:
	MOVQ lane_position(LANE), CX
	CMPQ CX, lane_limit(LANE)
	JGE  finished
	LOOK_UP(0, R8, R12)
	LOOK_UP(1, R9, R13)
	LOOK_UP(2, R10, R14)
	LOOK_UP(3, R11, R15)
	LEAL 1(CX), DX
	LEAL 2(CX), SI
	LEAL 3(CX), AX
	MOVW CX, SEEN(R8)
	MOVW DX, SEEN(R9)
	MOVW SI, SEEN(R10)
	MOVW AX, SEEN(R11)
	PREFER(SI, R14)
	PREFER(DX, R13)
	PREFER(CX, R12)
	COMPARE(AX, R15, DX)
	JCS  extend

measured:
	// The match is always stored, but counted only if it is long enough.
	MOVQ    lane_found(LANE), R8
	MOVQ    DX, R9
	SHLQ    $32, R9
	SHLL    $16, R15
	ORL     AX, R15
	ORQ     R15, R9
	MOVQ    R9, lane_matches(LANE)(R8*8)
	CMPL    DX, $const_minMatch
	CMOVQCS one-16(SP), DX
	SBBQ    $-1, R8
	ADDQ    AX, DX
	MOVQ    DX, lane_position(LANE)
	MOVQ    R8, lane_found(LANE)

next:
	ADDQ $lane__size, LANE
	CMPQ LANE, end-8(SP)
	JNE  step
	JMP  round

extend:
	LEAQ (AX)(DX*1), R8
	CMPQ R8, lane_size(LANE)
	JGE  measured
	LEAQ (R15)(DX*1), R9
	COMPARE(R8, R9, R10)
	LEAQ (DX)(R10*1), DX
	JCS  extend
	JMP  measured

finished:
	DECQ unfinished-24(SP)
	JNZ  next
	VZEROUPPER
	RET

#define OUT SI
#define TOKEN R8
#define ANCHOR R9
#define MATCH R10
#define START R11
#define LENGTH DX
#define LITERALS BX

// func writeSequences(dst *byte, l *lane, anchor int) int
TEXT ·writeSequences(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), OUT
	MOVQ l+8(FP), LANE
	MOVQ anchor+16(FP), ANCHOR
	LEAQ lane_matches(LANE), MATCH
	MOVQ lane_found(LANE), R12
	MOVL $15, R13

	PCALIGN $32

sequence:
	MOVWLZX match_start(MATCH), START
	MOVL    match_length(MATCH), LENGTH
	MOVQ    OUT, TOKEN
	MOVQ    START, LITERALS
	SUBQ    ANCHOR, LITERALS
	LEAQ    -15(LITERALS), AX

literalCount:
	// The last byte of a length is always stored, but kept only if the length reaches 15.
	CMPQ    AX, $255
	JGE     manyLiterals
	MOVB    AX, 1(OUT)
	MOVL    LITERALS, CX
	CMPL    CX, R13
	CMOVLCC R13, CX
	SBBQ    $-2, OUT
	SHLL    $4, CX
	VMOVDQU WINDOW(ANCHOR), Y0
	VMOVDQU Y0, (OUT)
	CMPQ    LITERALS, $32
	JGT     copyRest

copied:
	ADDQ LITERALS, OUT
	LEAQ (START)(LENGTH*1), ANCHOR
	SUBW match_source(MATCH), START
	MOVW START, (OUT)
	LEAQ -(const_minMatch+15)(LENGTH), AX

matchLength:
	CMPQ    AX, $255
	JGE     longMatch
	MOVB    AX, 2(OUT)
	SUBL    $const_minMatch, LENGTH
	CMPL    LENGTH, R13
	CMOVLCC R13, LENGTH
	SBBQ    $-3, OUT
	ORL     LENGTH, CX
	MOVB    CX, (TOKEN)
	ADDQ    $match__size, MATCH
	DECQ    R12
	JNZ     sequence

	SUBQ dst+0(FP), OUT
	MOVQ OUT, ret+24(FP)
	VZEROUPPER
	RET

manyLiterals:
	INCQ OUT
	MOVB $255, (OUT)
	SUBQ $255, AX
	JMP  literalCount

longMatch:
	MOVB $255, 2(OUT)
	INCQ OUT
	SUBQ $255, AX
	JMP  matchLength

copyRest:
	MOVL $32, AX

copyMore:
	ADDQ    $32, ANCHOR
	VMOVDQU WINDOW(ANCHOR), Y0
	VMOVDQU Y0, (OUT)(AX*1)
	ADDQ    $32, AX
	CMPQ    AX, LITERALS
	JLT     copyMore
	JMP     copied
