// Package simd answers: may assembly kernels run, and which tables do they share?
package simd

import "golang.org/x/sys/cpu"

// Enabled says that the processor has what the kernels need. Only [Portably] changes it.
var Enabled = Compiled && cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

// Portably runs a test again with the portable twins, unless those are in use anyway.
func Portably(t interface{ Skip(...any) }, test func()) {
	if !Enabled {
		t.Skip("the other tests use the portable kernels")
	}
	Enabled = false
	defer func() { Enabled = true }()
	test()
}

// For each mask of eight lanes, these move the lanes that it has to the front. What follows those is arbitrary.
var (
	// Lanes lists them.
	Lanes [256][8]byte
	// WordLanes lists their bytes, if each has two.
	WordLanes [256][16]byte
)

func init() {
	for mask := range Lanes {
		n := 0
		for lane := range byte(8) {
			Lanes[mask][n], WordLanes[mask][2*n], WordLanes[mask][2*n+1] = lane, 2*lane, 2*lane+1
			n += mask >> lane & 1
		}
	}
}

// Whole returns how many of n elements a kernel takes that works on eight at a time. The portable twin
// does the rest.
func Whole(n int) int {
	if Compiled && Enabled {
		return n &^ 7
	}
	return 0
}
