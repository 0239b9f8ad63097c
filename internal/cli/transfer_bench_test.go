package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/server/servertest"
)

// BenchmarkTransfer includes the node's work, since that runs in the same process.
func BenchmarkTransfer(b *testing.B) {
	b.Chdir(b.TempDir())
	var text strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&text, `{"_id":"%d","status":%d,"request":"/images/%d.png","agent":"Mozilla/5.0 (X11; Linux x86_64) Firefox/%d"}`+"\n", i, 200+i%5, i%5000, i%90)
	}
	expect.Success(b, os.WriteFile("logs.ndjson", []byte(text.String()), 0o644))
	url, indices := servertest.New(b).URL(), 0
	must := func(b *testing.B, args ...string) {
		var stderr strings.Builder
		if Run(b.Context(), args, nil, io.Discard, &stderr) != success {
			b.Fatal(stderr.String())
		}
	}
	load := func(b *testing.B) {
		must(b, "load", "--to", fmt.Sprint(url, "/", indices), "logs.ndjson")
		indices++
	}
	load(b)
	for name, work := range map[string]func(*testing.B){"load": load, "export": func(b *testing.B) { must(b, "export", "--from", url+"/0") }} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(text.Len()))
			b.ReportAllocs()
			for b.Loop() {
				work(b)
			}
		})
	}
}
