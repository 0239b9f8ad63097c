package snapshot

import (
	"context"
	"io"
	"os"

	"github.com/shardsmith/shardsmith/snapshot/lucene"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// luceneShard is a shard that is being restored, and its open files.
type luceneShard struct {
	*lucene.Reader
	files  []*os.File
	copies tempFolder
}

func lucenePortions(_ context.Context, files *repository.ShardReader, tempRoot string) ([]portion, error) {
	return []portion{{size: MaxSplits, open: func(ctx context.Context) (documentReader, error) { return openLuceneShard(ctx, files, tempRoot) }}}, nil
}

func openLuceneShard(ctx context.Context, files *repository.ShardReader, tempRoot string) (_ documentReader, err error) {
	s := &luceneShard{copies: tempFolder{root: tempRoot}}
	s.Reader, err = lucene.NewReader(files.Names(), func(name string) (*io.SectionReader, error) {
		file, err := files.Open(ctx, name, s.copies.path)
		if err != nil {
			return nil, err
		}
		s.files = append(s.files, file)
		size, err := file.Seek(0, io.SeekEnd)
		return io.NewSectionReader(file, 0, size), err
	})
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *luceneShard) read(number int, c *documentChunk) error { return s.ReadChunk(number, &c.Chunk) }

func (s *luceneShard) close() {
	for _, file := range s.files {
		_ = file.Close() // it was only read
	}
	s.files = nil
	s.copies.remove()
}
