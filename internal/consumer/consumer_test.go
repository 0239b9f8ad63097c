//go:build unix && !race && !purego

// Package consumer uses the module from outside its checkout, as the manual says.
// The tags keep it to one of CI's passes.
package consumer

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
)

const checkout = "../.."

// serverSide matches the packages that a program with an index has no use for.
var serverSide = regexp.MustCompile(`(?m)^(net|net/http|crypto/tls|os/exec|flag|log/slog|testing)$|^.*(kong|x/term|etcd|grpc|aws|minio|franz|hdfs|prometheus).*$|` +
	`^github.com/shardsmith/shardsmith/(cmd|internal/(cli|cluster|promote|input))\b.*$`)

func read(t *testing.T, name string) string {
	content, err := os.ReadFile(filepath.Join(checkout, name))
	expect.Success(t, err)
	return string(content)
}

// block returns the first code in a language on the manual's page about the library.
func block(t *testing.T, language string) string {
	found := regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindStringSubmatch(read(t, "docs/library.md"))
	if found == nil {
		t.Fatalf("the page has no %s", language)
	}
	return found[1]
}

func TestTheManualHasThePackagesExample(t *testing.T) {
	want := strings.NewReplacer("package shardsmith_test", "package main", "func Example()", "func main()").Replace(read(t, "example_test.go"))
	if got := block(t, "go"); got != want {
		t.Errorf("the page has\n%s\nbut example_test.go makes that\n%s", got, want)
	}
}

func run(t *testing.T, dir, script string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, stderr.String())
	}
	return strings.TrimSpace(string(out))
}

// copyModule copies the checkout as it is now, without its history, its tests and their data.
func copyModule(to string) error {
	return fs.WalkDir(os.DirFS(checkout), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (name != "." && name[0] == '.' || name == "snapshots" || entry.Name() == "testdata"):
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(to, name), 0o700)
		case name[0] == '.' || strings.HasSuffix(name, "_test.go") || !entry.Type().IsRegular():
			return nil
		}
		content, err := os.ReadFile(filepath.Join(checkout, name))
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(to, name), content, 0o600)
	})
}

func TestProgramGetsTheModuleFromGit(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	clone, program, home := t.TempDir(), t.TempDir(), t.TempDir()
	// Nothing leaves the machine, or stays in the user's settings or modules: the dependencies come from those downloaded before.
	for name, value := range map[string]string{
		"GOPROXY": "file://" + run(t, checkout, "go list -deps . >/dev/null; go env GOMODCACHE") + "/cache/download", "GOMODCACHE": filepath.Join(home, "modules"),
		"GOFLAGS": "-trimpath -modcacherw", "GOSUMDB": "off", "GOWORK": "off", "GOTOOLCHAIN": "local", "GONOPROXY": "",
		"GIT_CONFIG_GLOBAL": filepath.Join(home, "gitconfig"), "GIT_CONFIG_NOSYSTEM": "1", "GIT_ALLOW_PROTOCOL": "file",
	} {
		t.Setenv(name, value)
	}
	expect.Success(t, copyModule(clone))
	// A fixed version lets the build cache serve the packages that have not changed.
	run(t, clone, "git init -q; git add -A; git -c user.name=test -c user.email=test@example.com commit -qm module; git tag v0.0.1")

	source := block(t, "go")
	expect.Success(t, os.WriteFile(filepath.Join(program, "main.go"), []byte(source), 0o600))
	run(t, program, "go mod init example.com/books\n"+strings.ReplaceAll(block(t, "sh"), "/path/to/clone", clone))
	if got := run(t, program, "go run ."); !strings.Contains(source, "// Output: "+got+"\n") {
		t.Errorf("the program printed %q", got)
	}
	if found := serverSide.FindAllString(run(t, program, "go list -deps github.com/shardsmith/shardsmith"), -1); found != nil {
		t.Errorf("the library compiles in %q", found)
	}
}
