//go:build !purego

package plan

//go:noescape
func saturateAVX2(impacts *float32, n int, weight float32)

//go:noescape
func keepScoresAVX2(dst, docs *uint16, scores *float32, n int, floor float32) int

//go:noescape
func keepSumsAVX2(dst, docs *uint16, sums *float64, n int, least float64) int

//go:noescape
func widenAVX2(dst *float64, scores *float32, n int)
