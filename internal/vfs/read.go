package vfs

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"

	"github.com/edsrzf/mmap-go"
)

type reader struct {
	io.ReaderAt
	io.Closer
	size int64
}

func (r reader) Size() int64 { return r.size }

// readerOf takes over a file. One that can only be read in order, as in a zip archive, is copied.
func readerOf(file fs.File) (Reader, error) {
	if at, ok := file.(io.ReaderAt); ok {
		size, err := sizeOf(file)
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		return reader{at, file, size}, nil
	}
	m, err := mapAndClose(file)
	if err != nil {
		return nil, err
	}
	return reader{bytes.NewReader(m.Bytes()), m, int64(len(m.Bytes()))}, nil
}

func sizeOf(file fs.File) (int64, error) {
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	if info.IsDir() {
		return 0, &fs.PathError{Op: "read", Path: info.Name(), Err: errors.New("it is a folder")}
	}
	return info.Size(), nil
}

// mapAndClose maps a file of the operating system, and copies any other.
func mapAndClose(file fs.File) (Mapped, error) {
	defer func() { _ = file.Close() }()
	size, err := sizeOf(file)
	if err != nil {
		return nil, err
	}
	if system, ok := file.(*os.File); ok && size > 0 {
		region, err := mmap.Map(system, mmap.RDONLY, 0)
		if err != nil {
			return nil, &fs.PathError{Op: "map", Path: system.Name(), Err: err}
		}
		return &mapping{region}, nil
	}
	if size < 0 || size > math.MaxInt-alignment {
		return nil, errors.New("the file is too large for this system's memory")
	}
	data := Aligned(int(size))
	if _, err := io.ReadFull(file, data); err != nil {
		return nil, err
	}
	return copied(data), nil
}

const alignment = 8

// Aligned returns size zeros that start at a multiple of 8 in memory, as those of a [Mapped] must.
func Aligned(size int) []byte {
	return make([]byte, size, (size+alignment)/alignment*alignment) // Go aligns an allocation to its size, up to 8
}

type mapping struct{ region mmap.MMap }

func (m *mapping) Bytes() []byte { return m.region }

func (m *mapping) Close() error {
	if m.region == nil {
		return nil
	}
	return m.region.Unmap()
}

type copied []byte

func (c copied) Bytes() []byte { return c }

func (copied) Close() error { return nil }
