package member_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/shardsmith/shardsmith/internal/clustertest"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/server"
)

func TestOneNodeHasAnAnalysisFile(t *testing.T) {
	t.Parallel()
	c, folder := clustertest.New(t, server.Options{}, "a", "b"), t.TempDir()
	expect.Success(t, os.WriteFile(filepath.Join(folder, "stop.txt"), []byte("red"), 0o644))
	c.Options["a"].AnalysisDir = folder
	a, b := c.Start("a"), c.Start("b")
	c.Await("a", "2", "green")
	a.Must("PUT", "/x", `{"settings":{"analysis":{"analyzer":{"default":{"type":"stop","stopwords_path":"stop.txt"}}}}}`)
	b.Must("PUT", "/x/_doc/1", `{"t":"red green"}`)
	if reply := b.Must("POST", "/x/_analyze", `{"text":"red green"}`); reply.Get("tokens.0.token") != "green" {
		t.Errorf("got %s", reply.Body)
	}
}
