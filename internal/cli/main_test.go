package cli

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/storetest"
)

// beProgram is a variable that makes the test's binary the program itself.
const beProgram = "TEST_BE_SHARDSMITH"

func TestMain(m *testing.M) {
	if os.Getenv(beProgram) != "" {
		os.Exit(Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	storetest.Main(m)
}

// programOnPath returns a variable with which a shell finds the test's binary as shardsmith.
func programOnPath(t *testing.T) string {
	self, err := os.Executable()
	expect.Success(t, err)
	bin := t.TempDir()
	if err := os.Symlink(self, filepath.Join(bin, "shardsmith")); err != nil {
		t.Skip(err)
	}
	return "PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH")
}
