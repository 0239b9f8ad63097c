//go:build rest && unix

package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

// needsMore matches the examples that need another machine, another server or the user's own files.
var needsMore = regexp.MustCompile(`s3://|hdfs://|https://|10\.0\.|kafka|tools/|/mnt/|/path/to|nightly\.sh|TEST_|east:|"remote_cluster"`)

// prelude makes a refused request fail the script, and leaves out what compiles.
const prelude = `set -eo pipefail
curl() { command curl -sS --fail-with-body --retry 5 --retry-connrefused "$@"; }
go() { if [ "$1" = run ]; then shardsmith "${@:3}"; fi; }
`

// The examples of a page run in turn, in one folder. They get ports of their own, and a node unless they start one.
func TestTheManualsExamplesRun(t *testing.T) {
	const address = "127.0.0.1:18200"
	ran := 0
	eachPage(t, func(t *testing.T, _, text string) {
		dir := t.TempDir()
		expect.Success(t, os.CopyFS(dir+"/examples", os.DirFS(checkout+"/examples")))
		own := strings.NewReplacer(":920", ":1820", ":93", ":183", "/backups/", dir+"/backups/", " /backups", " "+dir+"/backups", "shardsmith serve\n", "shardsmith serve &\n")
		for _, script := range codeBlocks(text, "sh") {
			if needsMore.MatchString(script) {
				continue
			}
			ran++
			t.Run("", func(t *testing.T) {
				if !strings.Contains(script, "shardsmith serve") {
					servertest.Start(t, server.Options{Listen: address, Data: dir + "/cluster", RepoRoots: []string{dir}})
				}
				runScript(t, dir, prelude+own.Replace(script), "SHARDSMITH_LISTEN="+address)
			})
		}
	})
	if ran < 10 {
		t.Errorf("only %d examples have run", ran)
	}
}

// runScript also ends the processes that the script leaves.
func runScript(t *testing.T, dir, script string, env ...string) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	expect.Success(t, err)
	cmd := exec.CommandContext(t.Context(), "bash", "-c", "trap 'kill -9 $(jobs -p) 2>/dev/null || :; wait' EXIT\n"+script)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
	cmd.Env = append(append(os.Environ(), env...), programOnPath(t), beProgram+"=1", "XDG_CACHE_HOME="+t.TempDir())
	if err := cmd.Run(); err != nil {
		output, _ := os.ReadFile(log.Name())
		t.Errorf("%v in\n%s\n%s", err, script, output[max(len(output)-2000, 0):])
	}
	expect.Success(t, log.Close())
}
