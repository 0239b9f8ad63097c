package plan_test

import (
	"testing"

	"github.com/shardsmith/shardsmith/internal/simd"
)

func TestPortableKernels(t *testing.T) {
	simd.Portably(t, func() { checkModel(t, models["most deleted"](t)) })
}
