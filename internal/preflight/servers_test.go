//go:build servers

package preflight

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/oracle"
)

func TestServers(t *testing.T) {
	oracle.Each(t, func(t *testing.T, s oracle.Server) {
		t.Parallel()
		x := newTarget(t, s.URL)
		started, err := Start(t.Context(), x.Client, x.Note)
		if expect.Success(t, err); started.Server.Product != s.Product || !strings.HasPrefix(started.Server.Version, s.Version) {
			t.Errorf("got %v", started.Server)
		}
		if s.Product == "opensearch" { // Elastic's test distribution lacks these filters and types.
			agreesWithoutAnIndex(x)
			agreesOnSubfields(x)
		}
		refusesWhatPassedThrough(x)

		name := rand.Text() + ".txt"
		file := filepath.Join(s.RepoRoot, "..", "config", name)
		expect.Success(t, os.WriteFile(file, []byte("red\ngreen\n"), 0o644))
		defer func() { _ = os.Remove(file) }()
		asFilter := `{"settings":{"analysis":{"filter":{"f":{"type":"stop","stopwords_path":"stop.txt"}},
			"analyzer":{"stopping":{"tokenizer":"standard","filter":["f"]}}}},"mappings":` + stoppingField + `}`
		asAnalyzer := strings.Replace(stopping(stoppingField), `"type":"stop"`, `"type":"standard"`, 1)
		for _, config := range []string{asFilter, asAnalyzer} {
			config = strings.ReplaceAll(config, "stop.txt", name)
			_, err = x.run(config, "green\n", `{"t":"a red car"}`)
			expect.Error(t, err, "a red car", `server: "a"@0 "car"@2`, name)
			_, err = x.run(config, "green\nred\n", `{"t":"a red car"}`)
			expect.Success(t, err)
			x.wantNotes()
		}
		_, err = x.run(asFilter, "")
		expect.Error(t, err, "does not take the settings", "stop")
	})
}
