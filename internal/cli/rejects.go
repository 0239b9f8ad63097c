package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/snapshot"
)

// rejectsFile keeps the records that a build leaves out, and reports their causes.
type rejectsFile struct {
	console *console
	path    string   // empty in a dry run
	file    *os.File // nil until it is needed
	stale   bool     // it still holds what it did before this build
}

func (b *buildCommand) openRejects(c *console, index string) (*rejectsFile, error) {
	if b.DryRun {
		return &rejectsFile{console: c}, nil
	}
	used := slices.AppendSeq([]string{b.Config, b.Repo, b.PasswordFile, b.APIKeyFile, b.CAFile}, maps.Values(b.AnalysisFile))
	return newRejectsFile(c, b.Rejects, index, append(used, b.Inputs...))
}

// newRejectsFile opens a file that the user named at once, but leaves its content until there is
// something to replace it with. One with the default name appears only then.
func newRejectsFile(c *console, path, index string, used []string) (r *rejectsFile, err error) {
	r = &rejectsFile{console: c, path: path}
	switch {
	case r.path == "":
		r.path = cmp.Or(index, "snapshot") + time.Now().UTC().Format("-20060102t150405") + ".rejects.ndjson"
	case isAmong(r.path, used, c):
		err = usagef("--rejects %s would overwrite a file that the command uses", r.path)
	default:
		r.stale, err = true, r.open()
	}
	return r, err
}

func (r *rejectsFile) open() (err error) {
	r.file, err = os.OpenFile(r.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	return err
}

// dropStale removes an earlier build's records.
func (r *rejectsFile) dropStale() error {
	if !r.stale {
		return nil
	}
	r.stale = false
	info, err := r.file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	return os.Truncate(r.path, 0)
}

// isAmong reports whether path is an existing file that is one of inputs, or lies below one.
func isAmong(path string, inputs []string, c *console) bool {
	path, err := filepath.Abs(path)
	if info, statErr := os.Stat(path); err != nil || statErr != nil || !info.Mode().IsRegular() {
		return false
	}
	for _, name := range inputs {
		input, _ := os.Stat(name)
		if stdin, ok := c.stdin.(*os.File); ok && name == "-" {
			input, _ = stdin.Stat()
		}
		for p := path; input != nil && p != filepath.Dir(p); p = filepath.Dir(p) {
			if info, err := os.Stat(p); err == nil && os.SameFile(info, input) {
				return true
			}
		}
	}
	return false
}

// add writes without a buffer, so that a build never commits without its rejects.
func (r *rejectsFile) add(rejection snapshot.Rejection) (err error) {
	r.console.notef("rejected %v", &rejection)
	if r.path == "" {
		return nil
	}
	if r.file == nil {
		err = r.open()
	} else {
		err = r.dropStale()
	}
	if err == nil {
		_, err = r.file.Write(rejection.Line())
	}
	if err != nil {
		return fmt.Errorf("keep a rejected record: %w", err)
	}
	return nil
}

func (r *rejectsFile) close() {
	if r.file != nil {
		if err := r.file.Close(); err != nil {
			r.console.notef("%v", err)
		}
	}
}
