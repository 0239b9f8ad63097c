//go:build !amd64 || purego

package simd

// Compiled says whether this build has the kernels.
const Compiled = false

// Missing is what the stand-in for a kernel panics with. None is called, as [Compiled] is false.
const Missing = "this build has no assembly"

// Prefetch starts to bring bytes into the cache, where that is possible.
func Prefetch([]byte) {}
