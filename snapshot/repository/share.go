package repository

import (
	"errors"
	"fmt"
	"slices"
)

// ErrShareLost matches the error of a commit whose snapshot shares a blob that has since been
// deleted along with the last snapshot that held it. A new attempt writes the file again.
var ErrShareLost = errors.New("a snapshot that held it has been deleted meanwhile")

// fileKey is all that [ShardWriter.Share] knows of a file.
type fileKey struct {
	name   string
	length int64
}

// Share adds a file to the shard without writing it, if a snapshot of the same index and shard
// holds one of that name and length, whose blob is still there. The name must never be given
// to other content.
func (s *ShardWriter) Share(name string, length int64) (shared bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held == nil {
		if s.held, err = s.heldFiles(); err != nil {
			return false, fmt.Errorf("the catalog of index %q, shard %d is %w", s.index, s.shard, err)
		}
	}
	file, shared := s.held[fileKey{name, length}]
	if shared {
		s.files = append(s.files, &fileWriter{file: file, closed: true, shared: true})
	}
	return shared, nil
}

// heldFiles returns the newest whole blob of each file that the shard had when the snapshot began.
func (s *ShardWriter) heldFiles() (map[fileKey]File, error) {
	c, err := s.writer.readCatalog(s.ctx, s.writer.first, s.index, s.shard)
	if err != nil {
		return nil, err
	}
	sizes, err := listSizes(s.ctx, s.writer.store, dirOf(s.index, s.shard))
	if err != nil {
		return nil, unreadable(err)
	}
	held := map[fileKey]File{}
	for _, file := range c.Files {
		if sizes.check(file) == nil {
			held[fileKey{file.Name, file.Length}] = file
		}
	}
	return held, nil
}

func (r Receipt) shares(file File) bool { return slices.Contains(r.Shared, file.Blob) }

func (r Receipt) sharedBytes() (total int64) {
	for _, file := range r.Files {
		if r.shares(file) {
			total += file.Length
		}
	}
	return total
}

// checkShared checks that a published snapshot still holds each blob that r shares. [Delete] spares
// those, and of a commit and a deletion only one can extend a root.
func (c *catalog) checkShared(r Receipt) error {
	held := c.blobs()
	for _, blob := range r.Shared {
		if !held[blob] {
			return fmt.Errorf("%s cannot be shared: %w", dirOf(r.Index, r.Shard).blob(blob), ErrShareLost)
		}
	}
	return nil
}
