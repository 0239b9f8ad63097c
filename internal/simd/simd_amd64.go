//go:build !purego

package simd

// Compiled says whether this build has the kernels.
const Compiled = true

// Prefetch starts to bring bytes into the cache.
//
//go:noescape
func Prefetch(bytes []byte)
