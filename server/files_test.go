package server_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

func stopSettings(file string) string {
	return `{"settings":{"analysis":{"analyzer":{"default":{"type":"stop","stopwords_path":"` + file + `"}}}}}`
}

func writeStopFile(t *testing.T, folder, word string) {
	expect.Success(t, os.WriteFile(filepath.Join(folder, "stop.txt"), []byte(word), 0o644))
}

func wantToken(t *testing.T, n *servertest.Node, index, want string) {
	t.Helper()
	reply := n.Must("POST", "/"+index+"/_analyze", `{"text":"red green"}`)
	if reply.Get("tokens.0.token") != want || reply.Get("tokens.1") != "" {
		t.Errorf("%s has %s, want only %q", index, reply.Body, want)
	}
}

func TestAnalysisFilesStayInTheirFolder(t *testing.T) {
	outer := t.TempDir()
	folder := filepath.Join(outer, "files")
	expect.Success(t, os.Mkdir(folder, 0o755))
	writeStopFile(t, outer, "red")
	names := []string{"../stop.txt", filepath.ToSlash(filepath.Join(outer, "stop.txt")), "stop.txt"}
	if os.Symlink("../stop.txt", filepath.Join(folder, "link")) == nil {
		names = append(names, "link")
	}
	n := servertest.Start(t, server.Options{AnalysisDir: folder})
	for _, name := range names {
		if reply := n.Do("PUT", "/x", stopSettings(name)); reply.Status != 400 || !strings.Contains(reply.Body, "stopwords_path") {
			t.Errorf("%s: got %+v", name, reply)
		}
	}
	if reply := servertest.New(t).Do("PUT", "/x", stopSettings("stop.txt")); !strings.Contains(reply.Body, "--analysis-dir") {
		t.Errorf("got %+v", reply)
	}
	_, err := server.Start(t.Context(), server.Options{AnalysisDir: filepath.Join(outer, "missing")})
	expect.Error(t, err, "missing")
}

func TestIndicesKeepTheirAnalysisFiles(t *testing.T) {
	opts := server.Options{Data: t.TempDir(), AnalysisDir: t.TempDir(), RepoRoots: []string{t.TempDir()}}
	writeStopFile(t, opts.AnalysisDir, "red")
	n := servertest.Start(t, opts)
	n.Must("PUT", "/_index_template/t", `{"index_patterns":["x*"],"template":`+stopSettings("stop.txt")+`}`)
	n.Must("POST", "/_index_template/_simulate/t", "")
	n.Must("PUT", "/x/_doc/1", `{"t":"red green"}`)
	n.Must("PUT", "/y", stopSettings("stop.txt"))
	n.Must("PUT", "/_snapshot/r", `{"type":"fs","settings":{"location":"`+filepath.ToSlash(opts.RepoRoots[0])+`"}}`)
	n.Must("PUT", "/_snapshot/r/s?wait_for_completion=true", `{"indices":"x"}`)

	writeStopFile(t, opts.AnalysisDir, "green")
	n.Must("PUT", "/x/_mapping", `{"properties":{"u":{"type":"text"}}}`)
	n.Must("POST", "/y/_close", "")
	n.Must("PUT", "/y/_settings", stopSettings("stop.txt"))
	n.Must("POST", "/y/_open", "")
	expect.Success(t, n.Close())

	opts.AnalysisDir = ""
	n = servertest.Start(t, opts)
	n.Must("POST", "/_snapshot/r/s/_restore?wait_for_completion=true", `{"rename_pattern":"x","rename_replacement":"z"}`)
	wantToken(t, n, "x", "green")
	wantToken(t, n, "y", "red")
	wantToken(t, n, "z", "green")
}
