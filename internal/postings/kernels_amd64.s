//go:build !purego

#include "textflag.h"
#include "go_asm.h"

#define SPREAD(value, x, y) VMOVD value, x; VPBROADCASTD x, y
#define GATHER(address, y) VPCMPEQD Y7, Y7, Y7; VPXOR y, y, y; VPGATHERDD Y7, address, y

// func compareLevelsAVX2(dst *uint64, tops, drops *byte, n int, least uint8)
TEXT ·compareLevelsAVX2(SB), NOSPLIT, $0-33
	MOVQ dst+0(FP), DI
	MOVQ tops+8(FP), SI
	MOVQ drops+16(FP), R8
	MOVQ n+24(FP), CX
	MOVBLZX least+32(FP), R9
	MOVL $0x0f0f0f0f, AX
	SPREAD(AX, X15, Y15)
	VMOVD R9, X14
	VPBROADCASTB X14, Y14
	XORL R10, R10

	// Of 32 blocks, those are opened whose greatest level passes.
blocks:
	VPMINUB (SI)(R10*1), Y14, Y0
	VPCMPEQB Y14, Y0, Y0
	VPMOVMSKB Y0, R11
	CMPQ CX, $32
	JAE  block
	BZHIL CX, R11, R11

block:
	TZCNTL R11, BX
	JCS  next
	BLSRL R11, R11
	ADDQ R10, BX
	MOVQ BX, DX
	SHLQ $5, DX
	MOVBLZX (SI)(BX*1), AX
	SUBL R9, AX
	SHRL $1, AX
	VMOVD AX, X0
	VPBROADCASTB X0, Y0
	VMOVDQU (R8)(DX*1), Y1
	VPSRLW $4, Y1, Y2
	VPAND Y15, Y1, Y1
	VPAND Y15, Y2, Y2
	VPCMPGTB Y0, Y1, Y1
	VPCMPGTB Y0, Y2, Y2
	VPMOVMSKB Y1, AX
	VPMOVMSKB Y2, DX
	SHLQ $32, DX
	ORQ  DX, AX
	NOTQ AX
	MOVQ AX, (DI)(BX*8)
	JMP  block

next:
	ADDQ $32, R10
	SUBQ $32, CX
	JGT  blocks
	VZEROUPPER
	RET

// func selectAVX2(dst, postings *uint16, n int, b *window.Bits, ranks *uint16, first int)
TEXT ·selectAVX2(SB), NOSPLIT, $0-48
	MOVQ dst+0(FP), DI
	MOVQ postings+8(FP), SI
	MOVQ n+16(FP), CX
	MOVQ b+24(FP), R8
	MOVQ ranks+32(FP), R9
	MOVQ first+40(FP), R10 // of 16 words
	MOVL $1, R11
	XORL BX, BX

posting:
	MOVWLZX (SI)(BX*2), AX

skip:
	CMPQ R10, $1008
	JAE  search
	CMPW AX, 32(R9)(R10*2)
	JB   search
	ADDQ $16, R10
	JMP  skip

search:
	VPBROADCASTW (SI)(BX*2), Y0
	VPMAXUW (R9)(R10*2), Y0, Y1
	VPCMPEQW Y0, Y1, Y1
	VPMOVMSKB Y1, DX
	ORL  $3, DX
	POPCNTL DX, DX
	SHRL $1, DX
	LEAQ -1(R10)(DX*1), DX
	SUBW (R9)(DX*2), AX
	SHLXQ AX, R11, AX
	PDEPQ (R8)(DX*8), AX, AX
	TZCNTQ AX, AX
	SHLL $6, DX
	ADDL DX, AX
	MOVW AX, (DI)(BX*2)
	INCQ BX
	CMPQ BX, CX
	JB   posting
	VZEROUPPER
	RET

// func rankBMI2(dst, docs *uint16, n int, b *window.Bits, ranks *uint16)
TEXT ·rankBMI2(SB), NOSPLIT, $0-40
	MOVQ dst+0(FP), DI
	MOVQ docs+8(FP), SI
	MOVQ n+16(FP), CX
	MOVQ b+24(FP), R8
	MOVQ ranks+32(FP), R9
	XORL BX, BX

loop:
	MOVWLZX (SI)(BX*2), AX
	MOVL AX, DX
	SHRL $6, DX
	ANDL $63, AX
	BZHIQ AX, (R8)(DX*8), AX
	POPCNTQ AX, AX
	MOVWLZX (R9)(DX*2), DX
	ADDL DX, AX
	MOVW AX, (DI)(BX*2)
	INCQ BX
	CMPQ BX, CX
	JB   loop
	RET

// START_SURPLUSES takes the cursor in DX.
#define START_SURPLUSES \
	MOVQ Cursor_first(DX), AX; \
	SPREAD(AX, X15, Y15); \
	MOVQ Cursor_count(DX), AX; \
	DECL AX; \
	SPREAD(AX, X14, Y14); \
	MOVQ (Cursor_surpluses+packed_bytes)(DX), R8; \
	MOVQ (Cursor_surpluses+packed_width)(DX), AX; \
	SPREAD(AX, X13, Y13); \
	VPCMPEQD Y11, Y11, Y11; \
	VPSLLVD Y13, Y11, Y12; \
	VPXOR Y11, Y12, Y12; \
	VPSRLD $29, Y11, Y10

// PACKED reads into y the numbers that have some indexes. It spoils Y5 and Y6.
#define PACKED(bytes, width, indexes, y) \
	VPMULLD width, indexes, Y5; \
	VPSRLD $3, Y5, Y6; \
	GATHER((bytes)(Y6*1), y); \
	VPAND Y10, Y5, Y5; \
	VPSRLVD Y5, y, y

// FREQS reads eight postings. It leaves their indexes in the chunk in Y0, the surpluses before them in
// Y1, and their frequencies in Y2.
#define FREQS \
	VPMOVZXWD (SI)(BX*2), Y0; \
	VPMINUD Y14, Y0, Y0; \
	VPADDD Y15, Y0, Y0; \
	PACKED(R8, Y13, Y0, Y1); \
	VPSRLVD Y13, Y1, Y2; \
	VPSUBD Y1, Y2, Y2; \
	VPAND Y12, Y2, Y2; \
	VPSUBD Y11, Y2, Y2

// NEXT_EIGHT repeats the loop. Its last turn overlaps the one before.
#define NEXT_EIGHT \
	CMPQ BX, CX; \
	JAE  done; \
	ADDQ $8, BX; \
	CMPQ BX, CX; \
	CMOVQHI CX, BX; \
	JMP  loop

// func impactsAVX2(c *Cursor, dst *float32, docs, postings *uint16, n int, lengths *byte, lastDoc int, yields *Yields)
TEXT ·impactsAVX2(SB), NOSPLIT, $0-64
	MOVQ c+0(FP), DX
	START_SURPLUSES
	MOVQ dst+8(FP), DI
	MOVQ docs+16(FP), R9
	MOVQ postings+24(FP), SI
	MOVQ n+32(FP), CX
	SUBQ $8, CX
	MOVQ lengths+40(FP), R10
	MOVQ lastDoc+48(FP), AX
	SPREAD(AX, X9, Y9)
	MOVQ yields+56(FP), R11
	VPSRLD $24, Y11, Y8
	XORL BX, BX

loop:
	VPMOVZXWD (R9)(BX*2), Y3
	VPMINUD Y9, Y3, Y3
	GATHER((R10)(Y3*1), Y4)
	FREQS
	VPAND Y8, Y4, Y4
	GATHER((R11)(Y4*4), Y3)
	VCVTDQ2PS Y2, Y2
	VMULPS Y3, Y2, Y2
	VMOVUPS Y2, (DI)(BX*4)
	NEXT_EIGHT

done:
	VZEROUPPER
	RET

// func runsAVX2(c *Cursor, dst *Run, postings *uint16, n int)
TEXT ·runsAVX2(SB), NOSPLIT, $0-32
	MOVQ c+0(FP), DX
	START_SURPLUSES
	MOVQ dst+8(FP), DI
	MOVQ postings+16(FP), SI
	MOVQ n+24(FP), CX
	SUBQ $8, CX
	MOVQ (Cursor_anchors+packed_bytes)(DX), R9
	MOVQ (Cursor_anchors+packed_width)(DX), AX
	SPREAD(AX, X9, Y9)
	VPSLLVD Y9, Y11, Y8
	XORL BX, BX

loop:
	FREQS
	VPSRLD $4, Y0, Y3
	PACKED(R9, Y9, Y3, Y4)
	VPANDN Y4, Y8, Y4
	VPSUBD Y4, Y1, Y1
	VPAND Y12, Y1, Y1
	VPADDD Y4, Y0, Y0
	VPADDD Y1, Y0, Y0
	VPUNPCKLDQ Y2, Y0, Y3
	VPUNPCKHDQ Y2, Y0, Y4
	VPERM2I128 $0x20, Y4, Y3, Y0
	VPERM2I128 $0x31, Y4, Y3, Y1
	VMOVDQU Y0, (DI)(BX*8)
	VMOVDQU Y1, 32(DI)(BX*8)
	NEXT_EIGHT

done:
	VZEROUPPER
	RET

// START_POSITIONS takes the cursor in DX. It leaves the bytes in R8, their width in R9, and in R10 the
// last offset at which a word can be loaded.
#define START_POSITIONS \
	MOVQ (Cursor_positions+packed_bytes)(DX), R8; \
	MOVQ (Cursor_positions+packed_bytes+8)(DX), R10; \
	SUBQ $8, R10; \
	MOVQ (Cursor_positions+packed_width)(DX), R9

// POSITIONS loads the positions from the bit at on, and spoils at.
#define POSITIONS(at, word) \
	MOVQ at, word; \
	SHRQ $3, word; \
	CMPQ word, R10; \
	CMOVQHI R10, word; \
	ANDL $7, at; \
	SHRXQ at, (R8)(word*1), word

// func placesAVX2(c *Cursor, dst *Place, runs *Run, n int)
TEXT ·placesAVX2(SB), NOSPLIT, $0-32
	MOVQ c+0(FP), DX
	START_POSITIONS
	MOVQ dst+8(FP), DI
	MOVQ runs+16(FP), SI
	MOVQ n+24(FP), CX
	LEAQ (SI)(CX*8), CX
	IMUL3Q $0x030201, R9, AX
	SHLL $8, AX
	VMOVD AX, X15
	VPMOVZXBQ X15, Y15 // 0 to 3 times the width
	MOVQ $-1, AX
	BZHIQ R9, AX, AX
	VMOVQ AX, X14
	VPBROADCASTQ X14, Y14
	VPCMPEQD Y13, Y13, Y13
	VPXOR Y12, Y12, Y12 // the index

run:
	MOVL (SI), BX
	MOVL 4(SI), AX
	IMULQ R9, BX
	LEAQ (DI)(AX*8), R11

	// Writing four whatever their number spares most branches.
four:
	MOVQ BX, DX
	POSITIONS(DX, AX)
	VMOVQ AX, X0
	VPBROADCASTQ X0, Y0
	VPSRLVQ Y15, Y0, Y0
	VPAND Y14, Y0, Y0
	VPSLLQ $32, Y0, Y0
	VPOR Y12, Y0, Y0
	VMOVDQU Y0, (DI)
	LEAQ (BX)(R9*4), BX
	ADDQ $32, DI
	CMPQ DI, R11
	JB   four
	MOVQ R11, DI
	VPSUBQ Y13, Y12, Y12
	ADDQ $8, SI
	CMPQ SI, CX
	JB   run
	VZEROUPPER
	RET

// func followingBMI2(c *Cursor, places *Place, n int, distance uint32, runs *Run, inWord, ones uint64) int
TEXT ·followingBMI2(SB), NOSPLIT, $24-64
	MOVQ c+0(FP), DX
	START_POSITIONS
	MOVQ places+8(FP), SI
	MOVQ SI, DI
	MOVQ n+16(FP), CX
	LEAQ (SI)(CX*8), CX
	MOVQ CX, end-8(SP)
	MOVQ ones+48(FP), R11
	LEAQ -1(R9), AX
	SHLXQ AX, R11, AX
	MOVQ AX, highs-16(SP)
	MOVQ runs+32(FP), R12
	MOVQ inWord+40(FP), R13

place:
	MOVL (SI), AX
	MOVL 4(SI), R14
	ADDL distance+24(FP), R14 // the position that is wanted
	MOVL (R12)(AX*8), BX
	MOVL 4(R12)(AX*8), CX
	CMPQ CX, R13
	JA   halve

test:
	IMULQ R9, BX
	IMULQ R9, CX
	POSITIONS(BX, AX)
	SHRXQ R9, R14, R15
	IMULQ R11, R14
	XORQ R14, AX
	MOVQ AX, DX
	SUBQ R11, DX
	ANDNQ DX, AX, AX
	ANDQ highs-16(SP), AX
	BZHIQ CX, AX, AX
	MOVQ (SI), DX
	MOVQ DX, (DI)
	LEAQ 8(DI), DX
	TESTQ R15, R15
	CMOVQNE DI, DX
	TESTQ AX, AX
	CMOVQNE DX, DI
	ADDQ $8, SI
	CMPQ SI, end-8(SP)
	JB   place
	SUBQ places+8(FP), DI
	SHRQ $3, DI
	MOVQ DI, ret+56(FP)
	RET

halve:
	MOVL CX, R15
	SHRL $1, R15
	SUBL R15, CX
	ADDQ BX, R15
	MOVQ R15, DX
	IMULQ R9, DX
	POSITIONS(DX, AX)
	BZHIQ R9, AX, AX
	CMPQ AX, R14
	CMOVQLS R15, BX
	CMPQ CX, R13
	JA   halve
	JMP  test
