package snapshot

import (
	"context"
	"io"

	"github.com/shardsmith/shardsmith/snapshot/lucene"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// lucenePortions returns the segments that have documents.
func lucenePortions(ctx context.Context, files *repository.ShardReader, tempRoot string) (portions []portion, err error) {
	commit, err := files.Commit(ctx)
	if err != nil {
		return nil, err
	}
	for _, segment := range commit.Segments {
		if segment.Live() > 0 {
			portions = append(portions, portion{size: int64(segment.Docs), open: func(ctx context.Context) (documentReader, error) {
				return openLuceneSegment(ctx, files, &segment, tempRoot)
			}})
		}
	}
	return portions, nil
}

// luceneSegment is a segment that is being read, and its open files.
type luceneSegment struct {
	*lucene.Reader
	files  map[string]*repository.OpenFile
	copies tempFolder // of the files that could not be read in place
}

func openLuceneSegment(ctx context.Context, files *repository.ShardReader, segment *lucene.Segment, tempRoot string) (_ documentReader, err error) {
	s := &luceneSegment{files: map[string]*repository.OpenFile{}, copies: tempFolder{root: tempRoot}}
	s.Reader, err = segment.Open(func(name string) (*io.SectionReader, error) {
		if s.files[name] == nil {
			file, err := files.Open(ctx, name, s.copies.path)
			if err != nil {
				return nil, err
			}
			s.files[name] = file
		}
		return s.files[name].SectionReader, nil
	})
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *luceneSegment) read(number int, c *documentChunk) error {
	return s.ReadChunk(number, &c.Chunk)
}

func (s *luceneSegment) close() {
	for _, file := range s.files {
		_ = file.Close() // it was only read
	}
	s.files = nil
	s.copies.remove()
}
