package window

import (
	"testing"

	"github.com/shardsmith/shardsmith/internal/simd"
)

func TestPortableKernels(t *testing.T) {
	simd.Portably(t, func() { TestOperationsEqualPlainOnes(t) })
}
