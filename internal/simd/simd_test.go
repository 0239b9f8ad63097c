package simd

import (
	"slices"
	"testing"
)

func TestTablesListTheLanesOfEachMask(t *testing.T) {
	for mask := range Lanes {
		var lanes, bytes []byte
		for lane := range byte(8) {
			if mask&(1<<lane) != 0 {
				lanes, bytes = append(lanes, lane), append(bytes, 2*lane, 2*lane+1)
			}
		}
		if !slices.Equal(Lanes[mask][:len(lanes)], lanes) || !slices.Equal(WordLanes[mask][:len(bytes)], bytes) {
			t.Errorf("the mask %08b has the lanes %v and the bytes %v", mask, Lanes[mask], WordLanes[mask])
		}
	}
}

func TestKernelsTakeWholeGroupsOnlyIfEnabled(t *testing.T) {
	defer func(was bool) { Enabled = was }(Enabled)
	Enabled = true
	if got := Whole(23); Compiled && got != 16 || !Compiled && got != 0 {
		t.Errorf("a kernel takes %d of 23", got)
	}
	Enabled = false
	if got := Whole(23); got != 0 {
		t.Errorf("a disabled kernel takes %d of 23", got)
	}
}
