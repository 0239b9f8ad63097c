package cli

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

const eachIndex = "{index}"

// writeConfigs writes a file for each index, or one that they all share.
func (e *exportCommand) writeConfigs(c *console, source exportSource) error {
	files := map[string][]byte{}
	for _, index := range source.indices {
		config, err := source.config(index)
		if err != nil {
			return fmt.Errorf("index %q: %w", index, err)
		}
		text, err := json.MarshalIndent(config, "", "  ")
		if err != nil {
			return err
		}
		if strings.ContainsAny(index, `/\`) || index == ".." { // no server takes such a name
			return fmt.Errorf("the index's name %q cannot be part of a file's", index)
		}
		path := strings.ReplaceAll(e.WriteConfig, eachIndex, index)
		if other, shared := files[path]; shared && !bytes.Equal(other, text) {
			return fmt.Errorf("the configs of %s and %s differ: put %s in the name that --write-config gives", source.indices[0], index, eachIndex)
		}
		files[path] = text
	}
	for path, text := range files {
		if path == "" {
			return c.result(json.RawMessage(text), nil)
		}
		if err := writeWhole(path, func(w io.Writer) error {
			_, err := w.Write(append(text, '\n'))
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

// writeWhole has a file appear, or take the place of an older one, only if write succeeds.
// A device or a named pipe is written as it is.
func writeWhole(path string, write func(io.Writer) error) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		if target, err := filepath.EvalSymlinks(path); err == nil && target != path && isRegular(target) {
			return writeWhole(target, write)
		}
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(file), file.Close())
	}
	// The dot hides what a killed export leaves from a build of the folder.
	temp := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+"."+rand.Text()[:8])
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return &os.PathError{Op: "create", Path: path, Err: errors.Unwrap(err)}
	}
	if err = write(file); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp)
	}
	return err
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
