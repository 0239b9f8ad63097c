//go:build !amd64 || purego

package plan

import "github.com/shardsmith/shardsmith/internal/simd"

func saturateAVX2(impacts *float32, n int, weight float32) { panic(simd.Missing) }

func keepScoresAVX2(dst, docs *uint16, scores *float32, n int, floor float32) int {
	panic(simd.Missing)
}

func keepSumsAVX2(dst, docs *uint16, sums *float64, n int, least float64) int { panic(simd.Missing) }

func widenAVX2(dst *float64, scores *float32, n int) { panic(simd.Missing) }
