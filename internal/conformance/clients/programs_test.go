package clients

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

func installed(t *testing.T, name string) string {
	dir := os.Getenv("TEST_CLIENTS")
	if dir == "" {
		t.Fatal("set TEST_CLIENTS to the folder that .ci/node installs the clients in")
	}
	return filepath.Join(dir, name)
}

// run gives a program only the variables in env, so that it finds no proxy and none of the user's credentials.
func run(t *testing.T, env []string, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = append(env, "HOME="+t.TempDir())
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, output)
	}
}

func TestPython(t *testing.T) {
	for _, name := range []string{"python-8", "python-9"} {
		t.Run(name, func(t *testing.T) {
			env := []string{"PYTHONPATH=" + installed(t, name)}
			run(t, env, "python3", "testdata/work.py", servertest.New(t).URL())
			guarded := servertest.Start(t, server.Options{Users: []server.User{{Name: "ada", Password: "secret"}}})
			run(t, env, "python3", "testdata/work.py", guarded.URL(), "ada", "secret")
		})
	}
}

func TestElasticdump(t *testing.T) {
	program := installed(t, "node_modules/elasticdump/bin/elasticdump")
	env := []string{"AWS_ACCESS_KEY_ID=unused", "AWS_SECRET_ACCESS_KEY=unused", "AWS_EC2_METADATA_DISABLED=true"} // it loads the AWS SDK
	node := servertest.New(t)
	node.Must("PUT", "/books", booksConfig)
	var bulk []byte
	for n := range books {
		bulk = fmt.Appendf(bulk, "{\"index\":{\"_id\":%q}}\n%s\n", idOf(n), must(json.Marshal(bookOf(n))))
	}
	node.Must("POST", "/books/_bulk?refresh", string(bulk))

	for _, kind := range []string{"mapping", "data"} {
		file := filepath.Join(t.TempDir(), kind+".json")
		for _, way := range [][2]string{{node.URL() + "/books", file}, {file, node.URL() + "/copy"}} {
			run(t, env, "node", program, "--input="+way[0], "--output="+way[1], "--type="+kind, "--limit=250", "--support-big-int")
		}
		if kind == "data" {
			equal(t, "lines", bytes.Count(must(os.ReadFile(file)), []byte("\n")), books)
		}
	}

	var indices map[string]struct{ Mappings any }
	expect.Success(t, json.Unmarshal([]byte(node.Must("GET", "/_mapping", "").Body), &indices))
	equal(t, "mapping", indices["copy"], indices["books"])
	var copied struct {
		Hits struct {
			Hits []struct {
				ID string `json:"_id"`
				plainHit
			}
		}
	}
	expect.Success(t, json.Unmarshal([]byte(node.Must("GET", "/copy/_search?size=1000&sort=pages", "").Body), &copied))
	equal(t, "documents", len(copied.Hits.Hits), books)
	for n, hit := range copied.Hits.Hits {
		equal(t, "document", []any{hit.ID, hit.Source}, []any{idOf(n), bookOf(n)})
	}
}
