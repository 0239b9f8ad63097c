//go:build !purego

#include "textflag.h"

#define LANES github·com∕shardsmith∕shardsmith∕internal∕simd·Lanes(SB)

// A byte's group is the AND of two table entries, chosen by its low and its high four bits:
// 0x80 A-O a-o, 0x40 P-Z p-z, 0x20 digits, 0x10 _, 0x08 . and ', 0x04 :, 0x02 comma, 0x01 semicolon.
DATA groups<>+0(SB)/8, $0xe8e0e0e0e0e0e060
DATA groups<>+8(SB)/8, $0x9088808281c4e0e0
DATA groups<>+16(SB)/8, $0x40805080250a0000
DATA groups<>+24(SB)/8, $0x0000000000000000
DATA groups<>+32(SB)/4, $0x0cc0200f // the low bits, then the groups of digits, letters and what joins letters
DATA groups<>+36(SB)/4, $0x0000100b // the groups of what joins digits and of the underscore
DATA groups<>+40(SB)/4, $8
GLOBL groups<>(SB), RODATA|NOPTR, $44

#define GROUPS(bytes, out) \
	VPSRLW  $4, bytes, Y4  \
	VPAND   Y10, Y4, Y4    \
	VPSHUFB Y4, Y9, Y4     \
	VPSHUFB bytes, Y8, out \
	VPAND   Y4, out, out

// MASK gathers the top bits of the 64 bytes in lo and hi.
#define MASK(lo, hi, out) \
	VPMOVMSKB lo, out \
	VPMOVMSKB hi, R14 \
	SHLQ      $32, R14 \
	ORQ       R14, out

// MEMBERS sets the bits of the bytes that are in one of the groups, and leaves the others in Y4 and Y5.
#define MEMBERS(wanted, out) \
	VPAND    wanted, Y2, Y4 \
	VPAND    wanted, Y3, Y5 \
	VPCMPEQB Y6, Y4, Y4     \
	VPCMPEQB Y6, Y5, Y5     \
	MASK(Y4, Y5, out)       \
	NOTQ     out

// EDGES writes the offsets, counted from Y0, of the bits in the low byte of CX, and moves on by a byte.
// It always writes eight, because a loop's exit would be hard to predict.
#define EDGES \
	MOVBLZX   CX, DX           \
	SHRQ      $8, CX           \
	VPMOVZXBD (R13)(DX*8), Y2  \
	VPADDD    Y0, Y2, Y2       \
	VPADDD    Y1, Y0, Y0       \
	VMOVDQU   Y2, (DI)         \
	POPCNTL   DX, DX           \
	LEAQ      (DI)(DX*4), DI

// func scanBlocksAVX2(text *byte, edges *uint32, first, last int, caseBit byte) (n, obstacle int)
TEXT ·scanBlocksAVX2(SB), NOSPLIT, $0-56
	MOVQ           text+0(FP), SI
	MOVQ           edges+8(FP), DI
	MOVQ           first+16(FP), BX
	MOVBLZX        caseBit+32(FP), AX
	VMOVD          AX, X7
	VPBROADCASTB   X7, Y7
	VPXOR          Y6, Y6, Y6
	VBROADCASTI128 groups<>+0(SB), Y8
	VBROADCASTI128 groups<>+16(SB), Y9
	VPBROADCASTB   groups<>+32(SB), Y10
	VPBROADCASTB   groups<>+33(SB), Y11
	VPBROADCASTB   groups<>+34(SB), Y12
	VPBROADCASTB   groups<>+35(SB), Y13
	VPBROADCASTB   groups<>+36(SB), Y14
	VPBROADCASTB   groups<>+37(SB), Y15
	LEAQ           LANES, R13
	XORL           R8, R8               // lastLetter
	XORL           R9, R9               // lastDigit
	XORL           R10, R10             // lastWord

block:
	VMOVDQU (SI)(BX*1), Y0
	VMOVDQU 32(SI)(BX*1), Y1
	GROUPS(Y0, Y2)
	GROUPS(Y1, Y3)

	// Letters, their case, and what joins them. AX gathers the word mask and R12 the obstacles.
	MEMBERS(Y12, AX)
	VPANDN  Y7, Y4, Y4
	VPANDN  Y7, Y5, Y5
	VPOR    Y0, Y4, Y4
	VPOR    Y1, Y5, Y5
	VMOVDQU Y4, (SI)(BX*1)
	VMOVDQU Y5, 32(SI)(BX*1)
	MEMBERS(Y13, R12)
	LEAQ    (R8)(AX*2), DX
	ANDQ    DX, R12
	MOVQ    AX, R8
	SHRQ    $63, R8
	MOVQ    AX, DX
	SHRQ    $1, DX
	ANDQ    R12, DX
	ORQ     DX, AX

	// Digits and what joins them.
	MEMBERS(Y11, CX)
	MEMBERS(Y14, R11)
	LEAQ (R9)(CX*2), DX
	ANDQ DX, R11
	MOVQ CX, R9
	SHRQ $63, R9
	ORQ  CX, AX
	SHRQ $1, CX
	ANDQ R11, CX
	ORQ  CX, AX
	ORQ  R11, R12
	SHRQ $63, R12
	SHLQ $63, R12

	// Underscores, and the bytes that are not ASCII.
	MEMBERS(Y15, R11)
	ORQ   R11, AX
	LEAQ  (R10)(AX*2), CX // afterWord
	ANDNQ R11, CX, R11
	ORQ   R11, R12
	MASK(Y0, Y1, R11)
	ORQ   R11, R12
	MOVQ  AX, R10
	SHRQ  $63, R10

	XORQ         AX, CX
	VMOVD        BX, X0
	VPBROADCASTD X0, Y0
	VPBROADCASTD groups<>+40(SB), Y1
	EDGES
	EDGES
	EDGES
	EDGES
	EDGES
	EDGES
	EDGES
	EDGES

	CMPQ  AX, $-1
	JEQ   done
	TESTQ R12, R12
	JNZ   blocked
	ADDQ  $64, BX
	CMPQ  BX, last+24(FP)
	JLE   block
	JMP   done

blocked:
	TZCNTQ R12, R12
	ADDQ   R12, BX

done:
	SUBQ edges+8(FP), DI
	SHRQ $2, DI
	MOVQ DI, n+40(FP)
	MOVQ BX, obstacle+48(FP)
	VZEROUPPER
	RET
