package cli

import (
	"io"
	"os"
	"testing"
)

// BenchmarkSearch times all of a search but the start of the process.
func BenchmarkSearch(b *testing.B) {
	repo := b.TempDir()
	call := func(args ...string) {
		if Run(b.Context(), append(args, "--repo", repo), nil, io.Discard, os.Stderr) != success {
			b.FailNow()
		}
	}
	call("build", "--quiet", "--target", "native", "../../examples/places.csv")
	b.ReportAllocs()
	for b.Loop() {
		call("search", "tarter")
	}
}
