//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define LANES R8
#define SRC R9
#define LAST R10
#define MASK R11
#define DONE R12
#define BITS BX
#define CODE SI
#define OUT DI

#define SYMBOL(k) \
	ANDNQ   BITS, MASK, AX;   \
	MOVWLZX (CODE)(AX*2), AX; \
	SHRXQ   AX, BITS, BITS;   \
	MOVB    AH, k(OUT)

// A bit above the word's codes sinks by their lengths.
#define LANE(number, bit) \
	MOVQ    bit, AX;                                       \
	SHRQ    $3, AX;                                        \
	CMPQ    AX, LAST;                                      \
	CMOVQHI LAST, AX;                                      \
	MOVL    bit, CX;                                       \
	ANDL    $7, CX;                                        \
	SHRXQ   CX, (SRC)(AX*1), BITS;                         \
	BTSQ    $63, BITS;                                     \
	MOVQ    (number*lane__size+lane_code)(LANES), CODE;    \
	MOVQ    (number*lane__size+lane_out)(LANES), OUT;      \
	ADDQ    DONE, OUT;                                     \
	SYMBOL(0);                                             \
	SYMBOL(1);                                             \
	SYMBOL(2);                                             \
	SYMBOL(3);                                             \
	SYMBOL(4);                                             \
	LZCNTQ  BITS, BITS;                                    \
	ADDQ    BITS, bit

// func decodeBMI2(at *[lanes]lane, src *byte, last, n int)
TEXT ·decodeBMI2(SB), NOSPLIT, $0-32
	MOVQ at+0(FP), LANES
	MOVQ src+8(FP), SRC
	MOVQ last+16(FP), LAST
	MOVQ (lane_code+8)(LANES), MASK
	NEGQ MASK                                  // the tables have one size
	MOVQ lane_bit(LANES), DX
	MOVQ (lane__size+lane_bit)(LANES), R13
	MOVQ (2*lane__size+lane_bit)(LANES), R14
	XORL DONE, DONE

	PCALIGN $32

words:
	LANE(0, DX)
	LANE(1, R13)
	LANE(2, R14)
	ADDQ $const_perWord, DONE
	CMPQ DONE, n+24(FP)
	JLT  words

	MOVQ DX, lane_bit(LANES)
	MOVQ R13, (lane__size+lane_bit)(LANES)
	MOVQ R14, (2*lane__size+lane_bit)(LANES)
	RET

#define SEQUENCE R8
#define LITERAL R9
#define LOW R10
#define TO DI
#define ROOM R11
#define DICT R12
#define LENGTH DX

// func copyAVX2(e *expander, count int, lows, dict []byte) (size, read int)
TEXT ·copyAVX2(SB), NOSPLIT, $8-80
	MOVQ e+0(FP), AX
	LEAQ expander_sequences(AX), SEQUENCE
	LEAQ expander_literals(AX), LITERAL
	LEAQ expander_room(AX), ROOM
	MOVQ ROOM, TO
	MOVQ count+8(FP), R13
	ADDQ SEQUENCE, R13
	MOVQ lows_base+16(FP), LOW
	MOVQ lows_len+24(FP), R14
	ADDQ LOW, R14
	MOVQ dict_base+40(FP), DICT
	MOVQ dict_len+48(FP), AX
	LEAQ -const_maxLength(DICT)(AX*1), AX
	MOVQ AX, lastOfDict-8(SP)
	LEAQ const_sliceBytes(ROOM), R15

	PCALIGN $32

sequence:
	CMPQ    TO, R15
	JHI     nonsense
	CMPQ    LOW, R14
	JCC     nonsense
	MOVBLZX (SEQUENCE), AX
	VMOVDQU (LITERAL), Y0
	VMOVDQU Y0, (TO)
	ADDQ    AX, LITERAL
	ADDQ    AX, TO

	// The low byte counts only if there is a length.
	MOVBLZX const_laneRoom(SEQUENCE), LENGTH
	MOVBLZX (2*const_laneRoom)(SEQUENCE), BX
	SHLL    $8, BX
	MOVBLZX (LOW), AX
	CMPL    LENGTH, $1
	CMOVLCS LENGTH, AX
	SBBQ    $-1, LOW
	ORL     AX, BX

	// SI is the source, and CX the last at which a copy is plain.
	LEAQ    (DICT)(BX*1), SI
	LEAQ    -const_maxDictionary(ROOM)(BX*1), AX
	MOVQ    TO, CX
	SUBQ    LENGTH, CX
	CMPL    BX, $const_maxDictionary
	CMOVQCC AX, SI
	CMOVQCS lastOfDict-8(SP), CX
	CMPQ    SI, CX
	JHI     repeat
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y1
	VMOVDQU Y0, (TO)
	VMOVDQU Y1, 32(TO)

next:
	ADDQ LENGTH, TO
	INCQ SEQUENCE
	CMPQ SEQUENCE, R13
	JCS  sequence
	SUBQ ROOM, TO
	SUBQ lows_base+16(FP), LOW
	MOVQ TO, size+64(FP)
	MOVQ LOW, read+72(FP)
	VZEROUPPER
	RET

repeat:
	CMPL BX, $const_maxDictionary
	JCS  nonsense
	CMPQ SI, TO
	JCC  nonsense
	XORL CX, CX

again:
	MOVBLZX (SI)(CX*1), AX
	MOVB    AX, (TO)(CX*1)
	INCL    CX
	CMPL    CX, LENGTH
	JCS     again
	JMP     next

nonsense:
	MOVQ $-1, size+64(FP)
	MOVQ $0, read+72(FP)
	VZEROUPPER
	RET
