//go:build !amd64 || purego

package stored

import "github.com/shardsmith/shardsmith/internal/simd"

func decodeBMI2(*expander, *tables, []byte, int, int) { panic(simd.Missing) }

func copyAVX2(*expander, int, []byte, []byte) (size, read int) { panic(simd.Missing) }
