//go:build !purego

#include "textflag.h"

#define LANES github·com∕shardsmith∕shardsmith∕internal∕simd·Lanes(SB)
#define WORDLANES github·com∕shardsmith∕shardsmith∕internal∕simd·WordLanes(SB)

DATA nibbleBits<>+0(SB)/8, $0x0302020102010100
DATA nibbleBits<>+8(SB)/8, $0x0403030203020201
GLOBL nibbleBits<>(SB), RODATA|NOPTR, $16

#define START_COUNT \
	VBROADCASTI128 nibbleBits<>(SB), Y15; \
	MOVL $0x0f0f0f0f, AX; \
	VMOVD AX, X14; \
	VPBROADCASTD X14, Y14; \
	VPXOR Y13, Y13, Y13; \
	VPXOR Y12, Y12, Y12

// COUNT adds the bits of Y0 and Y1 to Y12.
#define COUNT \
	VPSRLW $4, Y0, Y2; \
	VPSRLW $4, Y1, Y3; \
	VPAND Y14, Y0, Y0; \
	VPAND Y14, Y1, Y1; \
	VPAND Y14, Y2, Y2; \
	VPAND Y14, Y3, Y3; \
	VPSHUFB Y0, Y15, Y0; \
	VPSHUFB Y1, Y15, Y1; \
	VPSHUFB Y2, Y15, Y2; \
	VPSHUFB Y3, Y15, Y3; \
	VPADDB Y1, Y0, Y0; \
	VPADDB Y3, Y2, Y2; \
	VPADDB Y2, Y0, Y0; \
	VPSADBW Y13, Y0, Y0; \
	VPADDQ Y0, Y12, Y12

#define END_COUNT \
	VEXTRACTI128 $1, Y12, X0; \
	VPADDQ X0, X12, X0; \
	VPSRLDQ $8, X0, X1; \
	VPADDQ X1, X0, X0; \
	VMOVQ X0, AX; \
	VZEROUPPER

#define COUNT_WORD(offset, sum) POPCNTQ offset(SI), BX; ADDQ BX, sum

#define START_PAIRS \
	MOVQ dst+0(FP), DI; \
	MOVQ a+8(FP), SI; \
	MOVQ b+16(FP), DX; \
	MOVQ n+24(FP), CX; \
	XORL BX, BX

// func countAVX2(words *uint64, n int) int
TEXT ·countAVX2(SB), NOSPLIT, $0-24
	MOVQ words+0(FP), SI
	MOVQ n+8(FP), CX
	START_COUNT
	XORL R8, R8
	XORL R9, R9

	// The scalar and the vector units each take half.
loop:
	CMPQ CX, $16
	JB   last
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y1
	COUNT
	COUNT_WORD(64, R8)
	COUNT_WORD(72, R9)
	COUNT_WORD(80, R8)
	COUNT_WORD(88, R9)
	COUNT_WORD(96, R8)
	COUNT_WORD(104, R9)
	COUNT_WORD(112, R8)
	COUNT_WORD(120, R9)
	SUBQ $-128, SI
	SUBQ $16, CX
	JMP  loop

last:
	TESTQ CX, CX
	JZ    done
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y1
	COUNT

done:
	END_COUNT
	ADDQ R8, AX
	ADDQ R9, AX
	MOVQ AX, ret+16(FP)
	RET

#define COMBINE(OP) \
	VMOVDQU (DX)(BX*8), Y0; \
	VMOVDQU 32(DX)(BX*8), Y1; \
	OP (SI)(BX*8), Y0, Y0; \
	OP 32(SI)(BX*8), Y1, Y1; \
	VMOVDQU Y0, (DI)(BX*8); \
	VMOVDQU Y1, 32(DI)(BX*8); \
	ADDQ $8, BX

// func andAVX2(dst, a, b *uint64, n int) int
TEXT ·andAVX2(SB), NOSPLIT, $0-40
	START_PAIRS
	START_COUNT

loop:
	COMBINE(VPAND)
	COUNT
	CMPQ BX, CX
	JB   loop
	END_COUNT
	MOVQ AX, ret+32(FP)
	RET

// func andNotAVX2(dst, a, b *uint64, n int) int
TEXT ·andNotAVX2(SB), NOSPLIT, $0-40
	START_PAIRS
	START_COUNT

loop:
	COMBINE(VPANDN)
	COUNT
	CMPQ BX, CX
	JB   loop
	END_COUNT
	MOVQ AX, ret+32(FP)
	RET

// func orAVX2(dst, a, b *uint64, n int)
TEXT ·orAVX2(SB), NOSPLIT, $0-32
	START_PAIRS

loop:
	COMBINE(VPOR)
	CMPQ BX, CX
	JB   loop
	VZEROUPPER
	RET

#define NEXT_BIT(offset) TZCNTQ AX, BX; BLSRQ AX, AX; ADDL R10, BX; MOVW BX, offset(DI)

// func listSparseAVX2(dst *uint16, room int, words *uint64, n int, first uint16) int
TEXT ·listSparseAVX2(SB), 0, $2080-48
	MOVQ words+16(FP), SI
	MOVQ n+24(FP), CX
	LEAQ LANES, R8
	MOVQ SP, DI
	VPXOR Y15, Y15, Y15
	VPXOR X13, X13, X13
	MOVL $0x00080008, AX
	VMOVD AX, X14
	VPBROADCASTD X14, X14
	XORL DX, DX

	// First list the words that are not 0.
scan:
	VPCMPEQQ (SI)(DX*8), Y15, Y0
	VPCMPEQQ 32(SI)(DX*8), Y15, Y1
	VMOVMSKPD Y0, AX
	VMOVMSKPD Y1, BX
	SHLL $4, BX
	ORL  BX, AX
	XORL $0xff, AX
	VPMOVZXBW (R8)(AX*8), X0
	VPADDW X13, X0, X0
	VMOVDQU X0, (DI)
	VPADDW X14, X13, X13
	POPCNTL AX, AX
	LEAQ (DI)(AX*2), DI
	ADDQ $8, DX
	CMPQ DX, CX
	JB   scan
	VZEROUPPER

	MOVQ DI, R9
	MOVQ SP, R8
	MOVQ dst+0(FP), DI
	MOVQ room+8(FP), R12
	LEAQ (DI)(R12*2), R12
	MOVWLZX first+32(FP), R11

word:
	CMPQ R8, R9
	JAE  done
	MOVWLZX (R8), R10
	ADDQ $2, R8
	MOVQ (SI)(R10*8), AX
	SHLL $6, R10
	ADDL R11, R10
	POPCNTQ AX, DX
	LEAQ (DI)(DX*2), DX
	CMPQ DX, R12
	JA   done

	// Writing four whatever their number spares most branches.
four:
	NEXT_BIT(0)
	NEXT_BIT(2)
	NEXT_BIT(4)
	NEXT_BIT(6)
	ADDQ $8, DI
	CMPQ DI, DX
	JB   four
	MOVQ DX, DI
	JMP  word

done:
	SUBQ dst+0(FP), DI
	SHRQ $1, DI
	MOVQ DI, ret+40(FP)
	RET

#define LIST_BYTE(offset) \
	MOVBLZX offset(SI), AX; \
	VPMOVZXBW (R8)(AX*8), X0; \
	VPADDW X13, X0, X0; \
	VMOVDQU X0, (DI); \
	VPADDW X14, X13, X13; \
	POPCNTL AX, AX; \
	LEAQ (DI)(AX*2), DI

// func listDenseAVX2(dst *uint16, room int, words *uint64, n int, first uint16) int
TEXT ·listDenseAVX2(SB), NOSPLIT, $0-48
	MOVQ dst+0(FP), DI
	MOVQ room+8(FP), R12
	LEAQ (DI)(R12*2), R12
	MOVQ words+16(FP), SI
	MOVQ n+24(FP), CX
	LEAQ (SI)(CX*8), CX
	LEAQ LANES, R8
	MOVWLZX first+32(FP), AX
	VMOVD AX, X13
	VPBROADCASTW X13, X13
	MOVL $0x00080008, AX
	VMOVD AX, X14
	VPBROADCASTD X14, X14

loop:
	CMPQ DI, R12
	JA   done
	LIST_BYTE(0)
	LIST_BYTE(1)
	LIST_BYTE(2)
	LIST_BYTE(3)
	ADDQ $4, SI
	CMPQ SI, CX
	JB   loop

done:
	SUBQ dst+0(FP), DI
	SHRQ $1, DI
	MOVQ DI, ret+40(FP)
	RET

#define ADD_DOC(list) \
	MOVWLZX (list), AX; \
	RORXL $5, AX, BX; \
	MOVWLZX BX, BX; \
	SHLXL AX, R8, AX; \
	ORL AX, (DI)(BX*4); \
	ADDQ $2, list

// func addListAVX2(b *Bits, docs *uint16, n int)
TEXT ·addListAVX2(SB), NOSPLIT, $0-24
	MOVQ b+0(FP), DI
	MOVQ docs+8(FP), SI
	MOVQ n+16(FP), CX
	MOVL $1, R8
	SHRQ $2, CX
	LEAQ (SI)(CX*2), R9
	LEAQ (R9)(CX*2), R10
	LEAQ (R10)(CX*2), R11

	// Neighbours often share a word, so four distant parts of the list take turns.
loop:
	ADD_DOC(SI)
	ADD_DOC(R9)
	ADD_DOC(R10)
	ADD_DOC(R11)
	DECQ CX
	JNZ  loop
	RET

// func keepListAVX2(dst, dstTags, docs, tags *uint16, n int, b *Bits, unwanted uint64) int
TEXT ·keepListAVX2(SB), NOSPLIT, $0-64
	MOVQ dst+0(FP), DI
	MOVQ dstTags+8(FP), R10
	MOVQ docs+16(FP), SI
	MOVQ tags+24(FP), R11
	MOVQ n+32(FP), CX
	MOVQ b+40(FP), DX
	MOVQ unwanted+48(FP), R9
	IMULL $0xff, R9
	LEAQ WORDLANES, R8
	MOVL $31, AX
	VMOVD AX, X15
	VPBROADCASTD X15, Y15
	XORL BX, BX
	XORL R12, R12

loop:
	VMOVDQU (SI)(BX*2), X0
	VPMOVZXWD X0, Y1
	VPSRLD $5, Y1, Y2
	VPANDN Y15, Y1, Y1
	VPCMPEQD Y3, Y3, Y3
	VPXOR Y4, Y4, Y4
	VPGATHERDD Y3, (DX)(Y2*4), Y4
	VPSLLVD Y1, Y4, Y4
	VMOVMSKPS Y4, AX
	XORL R9, AX
	POPCNTL AX, R13
	SHLL $4, AX
	VMOVDQU (R8)(AX*1), X5
	VMOVDQU (R11)(BX*2), X6
	VPSHUFB X5, X0, X0
	VPSHUFB X5, X6, X6
	VMOVDQU X6, (R10)(R12*2)
	VMOVDQU X0, (DI)(R12*2)
	ADDQ R13, R12
	ADDQ $8, BX
	CMPQ BX, CX
	JB   loop
	MOVQ R12, ret+56(FP)
	VZEROUPPER
	RET

DATA lanePlaces<>+0(SB)/8, $0x0003000200010000
DATA lanePlaces<>+8(SB)/8, $0x0007000600050004
DATA lanePlaces<>+16(SB)/8, $0x000b000a00090008
DATA lanePlaces<>+24(SB)/8, $0x000f000e000d000c
DATA lanePlaces<>+32(SB)/8, $0x0013001200110010
DATA lanePlaces<>+40(SB)/8, $0x0017001600150014
DATA lanePlaces<>+48(SB)/8, $0x001b001a00190018
DATA lanePlaces<>+56(SB)/8, $0x001f001e001d001c
GLOBL lanePlaces<>(SB), RODATA|NOPTR, $64

// func seekAVX2(docs, indexes, short *uint16, nShort int, long *uint16, nLong int, ofShort bool) int
TEXT ·seekAVX2(SB), NOSPLIT, $0-64
	MOVQ docs+0(FP), DI
	MOVQ indexes+8(FP), R8
	MOVQ short+16(FP), SI
	MOVQ nShort+24(FP), CX
	MOVQ long+32(FP), R9
	MOVQ nLong+40(FP), R10
	MOVBLZX ofShort+48(FP), R14
	XORL R11, R11 // the block
	XORL R12, R12 // found
	XORL BX, BX
	MOVWLZX (SI), AX
	SUBQ $32, R10 // the last block, which may overlap the one before
	JAE  test

	// The list is shorter than a block, so its last document takes the place of what follows it.
	MOVWLZX 62(R9)(R10*2), R13
	CMPL AX, R13
	JA   done
	LEAQ lanePlaces<>(SB), DX
	VMOVD R13, X0
	VPBROADCASTW X0, Y0
	MOVQ nLong+40(FP), R10
	VMOVD R10, X5
	VPBROADCASTW X5, Y5
	VPCMPGTW (DX), Y5, Y3
	VPCMPGTW 32(DX), Y5, Y4
	VPBLENDVB Y3, (R9), Y0, Y3
	VPBLENDVB Y4, 32(R9), Y0, Y4
	VPERM2I128 $0x20, Y4, Y3, Y1
	VPERM2I128 $0x31, Y4, Y3, Y2
	XORL R10, R10
	JMP  probe

skip:
	CMPQ R11, R10
	JAE  done
	ADDQ $32, R11
	CMPQ R11, R10
	CMOVQHI R10, R11

test:
	MOVWLZX 62(R9)(R11*2), R13
	CMPL AX, R13
	JA   skip

	// The halves are laid out so that packing them restores their order.
	VMOVDQU (R9)(R11*2), X1
	VINSERTI128 $1, 32(R9)(R11*2), Y1, Y1
	VMOVDQU 16(R9)(R11*2), X2
	VINSERTI128 $1, 48(R9)(R11*2), Y2, Y2

probe:
	VPBROADCASTW (SI)(BX*2), Y0
	VPCMPEQW Y0, Y1, Y3
	VPCMPEQW Y0, Y2, Y4
	VPACKSSWB Y4, Y3, Y3
	VPMOVMSKB Y3, R15
	TZCNTL R15, DX
	ADDL R11, DX
	TESTL R14, R14
	CMOVLNE BX, DX
	MOVW AX, (DI)(R12*2)
	MOVW DX, (R8)(R12*2)
	NEGL R15
	ADCQ $0, R12
	INCQ BX
	CMPQ BX, CX
	JAE  done
	MOVWLZX (SI)(BX*2), AX
	CMPL AX, R13
	JBE  probe
	JMP  skip

done:
	MOVQ R12, ret+56(FP)
	VZEROUPPER
	RET

DATA swapWords<>+0(SB)/8, $0x0504070601000302
DATA swapWords<>+8(SB)/8, $0x0d0c0f0e09080b0a
GLOBL swapWords<>(SB), RODATA|NOPTR, $16

#define COMPARE_PAIR(offset, straight, swapped) \
	VPBROADCASTD offset(SI)(BX*2), Y2; \
	VPCMPEQW Y2, Y0, straight; \
	VPCMPEQW Y2, Y1, swapped

// EMIT appends the indexes in a mask of eight, which count from those in base.
#define EMIT(mask, base) \
	VPMOVZXBW (R8)(mask*8), X0; \
	VPADDW base, X0, X0; \
	VMOVDQU X0, (DI); \
	POPCNTL mask, mask; \
	LEAQ (DI)(mask*2), DI

// func crossAVX2(indexes *uint16, room int, a *uint16, nA int, b *uint16, nB int) (n, doneA, doneB int)
TEXT ·crossAVX2(SB), NOSPLIT, $0-72
	MOVQ indexes+0(FP), DI
	MOVQ room+8(FP), R12
	LEAQ (DI)(R12*2), R12
	MOVQ a+16(FP), SI
	MOVQ nA+24(FP), CX
	MOVQ b+32(FP), R9
	MOVQ nB+40(FP), R10
	SUBQ $8, CX
	SUBQ $16, R10
	LEAQ LANES, R8
	VBROADCASTI128 swapWords<>(SB), Y15
	MOVL $0x00080008, AX
	VMOVD AX, X14
	VPBROADCASTD X14, X14
	XORL BX, BX
	XORL R11, R11

	// Each step compares 8 of a with 16 of b, and leaves behind the block that ends first.
loop:
	VMOVDQU (R9)(R11*2), Y0
	VPSHUFB Y15, Y0, Y1
	COMPARE_PAIR(0, Y3, Y4)
	COMPARE_PAIR(4, Y5, Y6)
	COMPARE_PAIR(8, Y7, Y8)
	COMPARE_PAIR(12, Y9, Y10)
	VMOVD R11, X13
	MOVWLZX 14(SI)(BX*2), AX
	MOVWLZX 30(R9)(R11*2), DX
	LEAQ 8(BX), R14
	LEAQ 16(R11), R13
	CMPL AX, DX
	CMOVQLS R14, BX
	CMOVQCC R13, R11
	VPOR Y5, Y3, Y3
	VPOR Y6, Y4, Y4
	VPOR Y9, Y7, Y7
	VPOR Y10, Y8, Y8
	VPOR Y7, Y3, Y3
	VPOR Y8, Y4, Y4
	VPSHUFB Y15, Y4, Y4
	VPOR Y4, Y3, Y3
	VPACKSSWB Y3, Y3, Y3
	VPMOVMSKB Y3, DX
	VPBROADCASTW X13, X13
	MOVBLZX DX, AX
	SHRL $24, DX
	EMIT(AX, X13)
	VPADDW X14, X13, X13
	EMIT(DX, X13)
	CMPQ BX, CX
	JGT  done
	CMPQ DI, R12
	JAE  done
	CMPQ R11, R10
	JLE  loop

done:
	SUBQ indexes+0(FP), DI
	SHRQ $1, DI
	MOVQ DI, n+48(FP)
	MOVQ BX, doneA+56(FP)
	MOVQ R11, doneB+64(FP)
	VZEROUPPER
	RET
