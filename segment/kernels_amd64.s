//go:build !purego

#include "textflag.h"

#define LANES github·com∕shardsmith∕shardsmith∕internal∕simd·Lanes(SB)

// func splitAVX2(list *uint32, n int, positionBits uint, base uint32, docs, freqs, positions *uint32) int
//
// The first loop takes eight occurrences at a time. Of those that start a document it stores the
// document, and for now their own index in freqs. The second turns the indexes into differences.
TEXT ·splitAVX2(SB), NOSPLIT, $0-64
	MOVQ list+0(FP), SI
	MOVQ n+8(FP), CX
	MOVQ docs+32(FP), R8
	MOVQ freqs+40(FP), R9
	MOVQ positions+48(FP), R10
	LEAQ LANES, R11
	MOVQ positionBits+16(FP), AX
	VMOVQ AX, X0
	VPBROADCASTD X0, Y0            // the shift
	MOVL base+24(FP), AX
	VMOVD AX, X1
	VPBROADCASTD X1, Y1
	VMOVD CX, X2
	VPBROADCASTD X2, Y2            // n
	VPMOVZXBD (255*8)(R11), Y3     // the occurrences' indexes
	VPCMPEQD Y4, Y4, Y4
	VPADDD Y4, Y3, Y5              // rotates lanes up by one
	VPSLLD $3, Y4, Y4              // -8
	VPXOR Y6, Y6, Y6               // in lane 0, the occurrence before
	MOVL $1, R12                   // the very first starts a document, whichever it is
	XORL AX, AX                    // occurrences done
	XORL BX, BX                    // documents found

split:
	PREFETCHT0 512(SI)(AX*4)
	VPCMPGTD Y3, Y2, Y7            // the lanes within the list
	VPMASKMOVD (SI)(AX*4), Y7, Y8
	VPERMD Y8, Y5, Y9
	VPBLENDD $1, Y6, Y9, Y10       // each lane's predecessor
	VMOVDQA Y9, Y6
	VPSRLVD Y0, Y8, Y11            // documents
	VPSLLVD Y0, Y11, Y12
	VPMAXUD Y10, Y12, Y12
	VPSUBD Y12, Y8, Y12
	VMOVDQU Y12, (R10)(AX*4)
	VPSRLVD Y0, Y10, Y10
	VPCMPEQD Y10, Y11, Y10
	VPANDN Y7, Y10, Y10
	VMOVMSKPS Y10, DX
	ORL R12, DX
	XORL R12, R12
	VPMOVZXBD (R11)(DX*8), Y13
	VPADDD Y1, Y11, Y11
	VPERMD Y11, Y13, Y11
	VMOVDQU Y11, (R8)(BX*4)
	VPERMD Y3, Y13, Y13
	VMOVDQU Y13, (R9)(BX*4)
	POPCNTL DX, DX
	ADDQ DX, BX
	VPSUBD Y4, Y3, Y3
	ADDQ $8, AX
	CMPQ AX, CX
	JLT  split

	MOVL CX, (R9)(BX*4)
	XORL AX, AX

subtract:
	VMOVDQU 4(R9)(AX*4), Y7
	VPSUBD (R9)(AX*4), Y7, Y7
	VMOVDQU Y7, (R9)(AX*4)
	ADDQ $8, AX
	CMPQ AX, BX
	JLT  subtract

	VZEROUPPER
	MOVQ BX, ret+56(FP)
	RET

// func lookUpBMI2(slots *termSlot, mask int, text *byte, lastStart int, spans *analysis.Span, n int, ids *uint32, missed *[lookupBatch]uint8) int
//
// The first loop makes each token's key and fetches its slot ahead; the second compares them.
// The frame holds, for each token, the key and then the slot's index.
TEXT ·lookUpBMI2(SB), 0, $4096-72
	MOVQ slots+0(FP), R8
	MOVQ text+16(FP), R9
	MOVQ spans+32(FP), SI
	MOVQ n+40(FP), CX
	LEAQ (SI)(CX*8), CX
	LEAQ ·shortTermMasks(SB), R10
	MOVQ lastStart+24(FP), R11
	MOVQ mask+8(FP), R13
	MOVL $12, R12
	MOVQ SP, DI

hash:
	MOVL (SI), AX
	MOVL 4(SI), BX
	SUBL AX, BX
	CMPQ AX, R11
	JHI  outside

load:
	CMPL BX, R12
	CMOVLHI R12, BX
	SHLL $4, BX
	MOVQ (R9)(AX*1), DX
	MOVL 8(R9)(AX*1), AX
	ANDQ (R10)(BX*1), DX
	ANDL 8(R10)(BX*1), AX
	ORL  12(R10)(BX*1), AX
	MOVQ DX, (DI)
	MOVL AX, 8(DI)
	XORQ ·hashSeeds+0(SB), DX
	XORQ ·hashSeeds+8(SB), AX
	MULXQ AX, BX, AX
	XORQ BX, AX
	IMULQ ·hashSeeds+16(SB), AX
	SHRQ $32, AX
	ANDQ R13, AX
	MOVL AX, 12(DI)
	ADDQ AX, AX
	PREFETCHT0 (R8)(AX*8)
	ADDQ $16, DI
	ADDQ $8, SI
	CMPQ SI, CX
	JLO  hash

	MOVQ n+40(FP), CX
	MOVQ ids+48(FP), R9
	MOVQ missed+56(FP), R10
	MOVQ SP, DI
	XORL SI, SI                    // the token
	XORL BX, BX                    // misses

compare:
	MOVL 12(DI), AX
	ADDQ AX, AX
	MOVL 12(R8)(AX*8), DX
	MOVL DX, (R9)(SI*4)
	MOVB SI, (R10)(BX*1)
	MOVL 8(R8)(AX*8), DX
	MOVQ (R8)(AX*8), AX
	XORL 8(DI), DX
	XORQ (DI), AX
	ORQ  DX, AX
	NEGQ AX
	ADCQ $0, BX
	ADDQ $16, DI
	INCQ SI
	CMPQ SI, CX
	JLT  compare

	MOVQ BX, ret+64(FP)
	RET

// A term without its padding counts as long, which leaves it to the caller.
outside:
	XORL AX, AX
	MOVL R12, BX
	JMP  load
