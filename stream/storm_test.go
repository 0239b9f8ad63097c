//go:build jobs

package stream

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

func TestTheBoltInStormsLocalCluster(t *testing.T) {
	x, binary := newNode(t), filepath.Join(t.TempDir(), "shardsmith")
	x.keepLetters()
	for _, command := range [][]string{
		{"go", "build", "-o", binary, "../cmd/shardsmith"},
		{"../tools/storm", "run", "testdata/Topology.java", binary, "bolt", "--to", x.opts.Cluster.URL, "--index", x.name, "--dead-letter-file", x.opts.DeadLetterFile},
	} {
		if output, err := exec.CommandContext(t.Context(), command[0], command[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", command[0], err, output[max(0, len(output)-6000):])
		}
	}
	var want []string
	for offset := 901; offset < 1000; offset += 2 {
		want = append(want, fmt.Sprintf(`k%d v%d {"é":%d}`, offset%100, offset+2, offset))
	}
	slices.Sort(want)
	x.has(x.name, want...)
	x.hasLetters(`"offset":1,`)
}
