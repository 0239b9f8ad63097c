package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/shardsmith/shardsmith/snapshot"
)

// rejectsFile keeps the records that a build leaves out, and reports their causes.
type rejectsFile struct {
	console *console
	path    string   // empty in a dry run
	file    *os.File // nil until it is needed
}

// openRejects creates a file that the user named at once, so that it never holds an earlier
// build's records. One with the default name appears only if there is something to put in it.
func (b *buildCommand) openRejects(c *console, index string) (r *rejectsFile, err error) {
	r = &rejectsFile{console: c, path: b.Rejects}
	switch {
	case b.DryRun:
		r.path = ""
	case r.path == "":
		r.path = cmp.Or(index, "snapshot") + time.Now().UTC().Format("-20060102t150405") + ".rejects.ndjson"
	case isAmong(r.path, b.Inputs, c):
		err = usagef("--rejects %s would overwrite an input", r.path)
	default:
		r.file, err = os.Create(r.path)
	}
	return r, err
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
		r.file, err = os.OpenFile(r.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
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
