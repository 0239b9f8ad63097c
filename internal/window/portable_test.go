package window

import (
	"testing"

	"github.com/shardsmith/shardsmith/internal/simd"
)

func TestPortableKernels(t *testing.T) {
	if !simd.Enabled {
		t.Skip("the other tests use them")
	}
	simd.Enabled = false
	defer func() { simd.Enabled = true }()
	TestOperationsEqualPlainOnes(t)
}
