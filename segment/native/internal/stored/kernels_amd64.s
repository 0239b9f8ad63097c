//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define EXPANDER R8
#define SRC R9
#define LAST R10
#define MARK R11
#define DONE R12
#define SHARE R13
#define COUNT R14
#define BITS BX
#define TABLES SI
#define OUT DI

#define LITERAL_CODE(k) \
	ANDNL   BITS, DX, AX;                      \
	MOVWLZX tables_literals(TABLES)(AX*2), AX; \
	SHRXQ   AX, BITS, BITS;                    \
	MOVB    AH, k(OUT)

#define SEQUENCE_CODE(lane, k) \
	MOVBLZX BL, AX;                                                            \
	MOVWLZX (tables_sequences+lane*(2<<const_sequenceBits))(TABLES)(AX*2), AX; \
	SHRXQ   AX, BITS, BITS;                                                    \
	MOVB    AH, (lane*const_laneRoom+k)(OUT)

// LOCATE puts a bit's byte into AX, and the rest into CX. The bit is in R15.
#define LOCATE(bit) \
	MOVQ    bit, R15; \
	MOVQ    R15, AX;  \
	SHRQ    $3, AX;   \
	CMPQ    AX, LAST; \
	CMOVQHI LAST, AX; \
	MOVL    R15, CX;  \
	ANDL    $7, CX

// ADVANCE counts how far the mark above the word's codes has sunk.
#define ADVANCE(bit) \
	LZCNTQ BITS, BITS; \
	ADDQ   BITS, R15;  \
	MOVQ   R15, bit

#define FRONT(lane) \
	LOCATE((expander_front+lane*8)(EXPANDER));  \
	SHRXQ CX, (SRC)(AX*1), BITS;                \
	ORQ   MARK, BITS;                           \
	LITERAL_CODE(0);                            \
	LITERAL_CODE(1);                            \
	LITERAL_CODE(2);                            \
	LITERAL_CODE(3);                            \
	LITERAL_CODE(4);                            \
	ADVANCE((expander_front+lane*8)(EXPANDER)); \
	ADDQ  SHARE, OUT

#define BACK(lane) \
	LOCATE((expander_back+lane*8)(EXPANDER)); \
	MOVQ   LAST, BITS;                        \
	SUBQ   AX, BITS;                          \
	MOVQ   (SRC)(BITS*1), BITS;               \
	BSWAPQ BITS;                              \
	SHRXQ  CX, BITS, BITS;                    \
	ORQ    MARK, BITS;                        \
	SEQUENCE_CODE(lane, 0);                   \
	SEQUENCE_CODE(lane, 1);                   \
	SEQUENCE_CODE(lane, 2);                   \
	SEQUENCE_CODE(lane, 3);                   \
	SEQUENCE_CODE(lane, 4);                   \
	ADVANCE((expander_back+lane*8)(EXPANDER))

// func decodeBMI2(e *expander, t *tables, src []byte, share, count int)
TEXT ·decodeBMI2(SB), NOSPLIT, $0-56
	MOVQ e+0(FP), EXPANDER
	MOVQ t+8(FP), TABLES
	MOVQ src_base+16(FP), SRC
	MOVQ src_len+24(FP), LAST
	SUBQ $8, LAST
	MOVQ share+40(FP), SHARE
	MOVQ count+48(FP), COUNT
	MOVQ $(1<<63), MARK
	MOVL $-(1<<const_maxCodeBits), DX
	XORL DONE, DONE

	PCALIGN $32

words:
	CMPQ DONE, SHARE
	JGE  backs
	LEAQ expander_literals(EXPANDER)(DONE*1), OUT
	FRONT(0)
	FRONT(1)
	FRONT(2)

backs:
	CMPQ DONE, COUNT
	JGE  advance
	LEAQ expander_sequences(EXPANDER)(DONE*1), OUT
	BACK(0)
	BACK(1)
	BACK(2)

advance:
	ADDQ $const_perWord, DONE
	CMPQ DONE, SHARE
	JLT  words
	CMPQ DONE, COUNT
	JLT  backs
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
