//go:build !purego

package simd

// Compiled says whether this build has the kernels.
const Compiled = true
