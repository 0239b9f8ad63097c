package vfs

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/zeebo/xxh3"
)

// Format describes a file that is checked as a whole. Such a file holds the magic,
// the version as a uint32, the content, and the XXH3 of all that as a uint64. Numbers are little-endian.
type Format struct {
	Magic   string
	Version uint32
}

// Begin starts a file in an empty buffer. The caller appends the content, and calls [Format.End].
func (f Format) Begin(buffer []byte) []byte {
	return binary.LittleEndian.AppendUint32(append(buffer, f.Magic...), f.Version)
}

// End completes a file.
func (Format) End(data []byte) []byte { return binary.LittleEndian.AppendUint64(data, xxh3.Hash(data)) }

// Encode returns the file that holds content.
func (f Format) Encode(content []byte) []byte { return f.End(append(f.Begin(nil), content...)) }

// Writer writes a file of a [Format] whose content is too large to be held.
type Writer struct {
	to   io.Writer
	hash xxh3.Hasher
	err  error
}

// NewWriter starts a file.
func (f Format) NewWriter(to io.Writer) *Writer {
	w := &Writer{to: to}
	w.hash.Reset()
	w.Add(f.Begin(nil))
	return w
}

// Add writes some content, unless an earlier write has failed.
func (w *Writer) Add(content []byte) {
	if w.err == nil {
		_, _ = w.hash.Write(content) // it takes everything
		_, w.err = w.to.Write(content)
	}
}

// Close ends the file, and returns the first error.
func (w *Writer) Close() error {
	w.Add(binary.LittleEndian.AppendUint64(nil, w.hash.Sum64()))
	return w.err
}

// Read checks a file, and returns its content.
func (f Format) Read(dir Dir, name string) ([]byte, error) {
	data, err := ReadFile(dir, name)
	if err != nil {
		return nil, err
	}
	return f.Decode(dir.Path(name), data)
}

// Decode checks the bytes of a file, which errors call path, and returns its content.
func (f Format) Decode(path string, data []byte) ([]byte, error) {
	start, end := len(f.Magic)+4, len(data)-8
	if end < start || string(data[:len(f.Magic)]) != f.Magic || xxh3.Hash(data[:end]) != binary.LittleEndian.Uint64(data[end:]) {
		return nil, fmt.Errorf("%s: %w: it does not match its checksum", path, ErrCorrupt)
	}
	if found := binary.LittleEndian.Uint32(data[len(f.Magic):]); found != f.Version {
		return nil, fmt.Errorf("%s: this release reads format %d, not %d", path, f.Version, found)
	}
	return data[start:end], nil
}

// ReadFile returns a copy of a file's content.
func ReadFile(dir Dir, name string) ([]byte, error) {
	r, err := dir.Open(name)
	if err != nil {
		return nil, err
	}
	data := make([]byte, r.Size())
	_, err = io.ReadFull(io.NewSectionReader(r, 0, r.Size()), data)
	return data, cmp.Or(err, r.Close())
}

// WriteFile makes a new file with what write gives it, and syncs that. If it fails, it tries to remove the file.
func WriteFile(dir Dir, name string, write func(io.Writer) error) error {
	f, err := dir.Create(name)
	if err != nil {
		return err
	}
	if err = write(io.NewOffsetWriter(f, 0)); err == nil {
		err = f.Sync()
	}
	if err = cmp.Or(err, f.Close()); err != nil {
		_ = dir.Remove(name)
	}
	return err
}

// Bytes returns a function that writes data, for [WriteFile].
func Bytes(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

const pendingSuffix = ".pending"

// IsPending reports whether a name is that of a file which [Replace] has not finished.
func IsPending(name string) bool { return strings.HasSuffix(name, pendingSuffix) }

// RemovePending removes what a crash may have left of replacing a file.
func RemovePending(dir Dir, name string) error {
	if err := dir.Remove(name + pendingSuffix); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Replace puts data under a name in one step, durably, and only after every earlier change of names in the folder.
func Replace(dir Dir, name string, data []byte) error {
	pending := name + pendingSuffix
	if err := RemovePending(dir, name); err != nil {
		return err
	}
	if err := WriteFile(dir, pending, Bytes(data)); err != nil {
		return err
	}
	if err := dir.Sync(); err != nil {
		return err
	}
	if err := dir.Rename(pending, name); err != nil {
		return err
	}
	return dir.Sync()
}
