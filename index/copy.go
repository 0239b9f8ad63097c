package index

import (
	"io"
	"slices"

	"github.com/shardsmith/shardsmith/internal/vfs"
)

// File is a file of a shard.
type File struct {
	Name string
	Size int64
	// Shareable says that any file of this name, in any shard at any time, has the same content.
	Shareable bool

	write func(io.Writer) error
}

// WriteTo checks the file's content, and writes it.
func (f *File) WriteTo(w io.Writer) (int64, error) {
	if err := f.write(w); err != nil {
		return 0, err
	}
	return f.Size, nil
}

func contentFile(data []byte, suffix string) File {
	return File{contentName(data, suffix), int64(len(data)), true, vfs.Bytes(data)}
}

func (s *sealed) file() File {
	return File{s.name, int64(len(s.data)), isUnique(s.name), func(w io.Writer) (err error) {
		if err := s.Verify(); err != nil {
			return err
		}
		damage := s.Try(func() { err = writeInPieces(w, s.data) })
		if damage != nil {
			return damage
		}
		return err
	}}
}

func writeInPieces(w io.Writer, data []byte) error {
	for piece := range slices.Chunk(data, 4<<20) {
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
	return nil
}

// Copy returns the files of a folder that holds the same shard, with its versions and remembered deletes.
// They are valid as long as the reader is. The last is the commit, which names the others.
func (r *Reader) Copy() ([]File, error) {
	var copied []File
	c, has := r.describe(1), map[string]bool{}
	add := func(f File) string {
		if !has[f.Name] {
			copied, has[f.Name] = append(copied, f), true
		}
		return f.Name
	}
	for i, p := range r.parts {
		if add(p.file()); p.deadRoots > 0 {
			c.Segments[i].Deletes = add(contentFile(p.encodeDeletes(), deletesSuffix))
		}
	}
	for _, g := range r.graveyards {
		c.Tombstones = append(c.Tombstones, add(g.file()))
	}
	data, err := c.encode()
	return append(copied, File{Name: c.name(), Size: int64(len(data)), write: vfs.Bytes(data)}), err
}
