//go:build !purego

#include "textflag.h"

// PLUS is total.plus for four lanes.
#define PLUS(numbers, sums, errors) \
	VMOVUPD numbers, Y4  \
	VADDPD  Y4, sums, Y5 \
	VSUBPD  sums, Y5, Y6 \
	VSUBPD  Y6, Y5, Y7   \
	VSUBPD  Y7, sums, Y7 \
	VSUBPD  Y6, Y4, Y4   \
	VADDPD  Y4, Y7, Y7   \
	VADDPD  Y7, errors, errors \
	VMOVAPD Y5, sums

// func addLanesAVX(l *lanes, numbers []float64)
TEXT ·addLanesAVX(SB), NOSPLIT, $0-32
	MOVQ   l+0(FP), DI
	MOVQ   numbers_base+8(FP), SI
	MOVQ   numbers_len+16(FP), CX
	VXORPD Y0, Y0, Y0
	VXORPD Y1, Y1, Y1
	VXORPD Y2, Y2, Y2
	VXORPD Y3, Y3, Y3

next:
	SUBQ $8, CX
	JLT  done
	PLUS(0(SI), Y0, Y2)
	PLUS(32(SI), Y1, Y3)
	ADDQ $64, SI
	JMP  next

done:
	VMOVUPD Y0, 0(DI)
	VMOVUPD Y1, 32(DI)
	VMOVUPD Y2, 64(DI)
	VMOVUPD Y3, 96(DI)
	VZEROUPPER
	RET
