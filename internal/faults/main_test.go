//go:build faults && linux

// Package faults answers: does a cluster of real processes keep its promises, whatever befalls them?
package faults

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// programVariable names the built program, and says that the tests are in their own namespaces.
const programVariable = "TEST_FAULTS_PROGRAM"

func TestMain(m *testing.M) {
	var err error
	if os.Getenv(programVariable) == "" {
		err = runEnclosed()
	} else if err = syscall.Mount("tmpfs", "/run", "tmpfs", 0, ""); err == nil { // where ip keeps its namespaces
		m.Run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runEnclosed builds the program, and runs the tests with a network and mounts of their own. So no packet can
// leave, and whatever they make is gone with them, even if they are killed.
func runEnclosed() error {
	dir, err := os.MkdirTemp("", "shardsmith-faults-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if out, err := exec.Command("go", "build", "-o", dir, "../../cmd/shardsmith").CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	tests := exec.Command("/proc/self/exe", os.Args[1:]...)
	tests.Env, tests.Stdout, tests.Stderr = append(os.Environ(), programVariable+"="+filepath.Join(dir, "shardsmith")), os.Stdout, os.Stderr
	tests.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL}
	if err := tests.Start(); err != nil {
		return fmt.Errorf("the tests need root, to make namespaces: %w", err)
	}
	return tests.Wait()
}
