package repository

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Receipt lists the files of a finished shard. It can travel as JSON to the process that commits.
type Receipt struct {
	Index     string `json:"index"`
	Shard     int    `json:"shard"`
	Documents int64  `json:"documents"`
	Nested    int64  `json:"nested,omitempty"`
	Files     []File `json:"files"`
	// Shared names the blobs among the files that earlier snapshots wrote.
	Shared []string `json:"shared,omitempty"`
	Sequence
}

// Sequence says how far a live shard had numbered its writes. That of a build is zero.
type Sequence struct {
	// Operations is one more than the highest sequence number, which a delete may have had.
	Operations  int64 `json:"operations,omitempty"`
	PrimaryTerm int64 `json:"primary_term,omitempty"`
}

// File is a shard's file in a repository, as a shard's metadata describes it.
type File struct {
	Blob      string `json:"name"` // in the shard's folder
	Name      string `json:"physical_name"`
	Length    int64  `json:"length"`
	Checksum  string `json:"checksum"` // in base 36: the CRC-32 in its footer, or that of a whole native file
	WrittenBy string `json:"written_by"`
	// Only servers write these: the most bytes in one blob, and in base64 a file that has no blob.
	PartSize int64  `json:"part_size,omitempty"`
	Content  string `json:"meta_hash,omitempty"`
}

func checksumText(crc uint32) string { return strconv.FormatUint(uint64(crc), 36) }

func totalLength(files []File) (total int64) {
	for _, file := range files {
		total += file.Length
	}
	return total
}

// isCommit reports whether the file is Lucene's segments_N, which every Lucene shard has.
func (f File) isCommit() bool { return strings.HasPrefix(f.Name, "segments_") }

func (f File) isNative() bool { return f.WrittenBy == string(Native) }

// isPlainName reports whether name is that of a file directly in a folder.
func isPlainName(name string) bool {
	return fs.ValidPath(name) && name != "." && !strings.ContainsAny(name, `/\:`)
}

// ShardWriter receives the files of one shard, several at once if need be.
type ShardWriter struct {
	ctx    context.Context
	writer *Writer
	index  string
	shard  int

	mu    sync.Mutex
	files []*fileWriter
	held  map[fileKey]File // what can be shared; nil until that is asked
}

// Shard starts a shard. Any number of shards can be written at once.
func (w *Writer) Shard(ctx context.Context, index string, shard int) *ShardWriter {
	return &ShardWriter{ctx: ctx, writer: w, index: index, shard: shard}
}

// Create starts a file, which must end in Lucene's checksum footer unless the target is [Native].
func (s *ShardWriter) Create(name string) (io.WriteCloser, error) {
	if !isPlainName(name) {
		return nil, fmt.Errorf("%q is not a valid name for a shard's file", name)
	}
	f := &fileWriter{file: File{Blob: lucenePrefix + newOwnedID(s.writer.uuid), Name: name, WrittenBy: s.writer.claims.Format.String()}}
	if s.writer.target == Native {
		f.file.Blob, f.file.WrittenBy = nativePrefix+newOwnedID(s.writer.uuid), string(Native)
	}
	f.blob, f.err = s.writer.create(s.ctx, dirOf(s.index, s.shard).blob(f.file.Blob))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files = append(s.files, f)
	if f.err != nil {
		return nil, f.err
	}
	return f, nil
}

// Finish returns the receipt of a shard whose files are all closed. Its segments hold that many
// documents and, besides those, that many nested ones.
func (s *ShardWriter) Finish(documents, nested int64) (Receipt, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	receipt := Receipt{Index: s.index, Shard: s.shard, Documents: documents, Nested: nested}
	for _, f := range s.files {
		err := f.err
		if err == nil && !f.closed {
			err = errors.New("not closed")
		}
		if err != nil {
			return Receipt{}, fmt.Errorf("index %q, shard %d, file %s: %w", s.index, s.shard, f.file.Name, err)
		}
		if receipt.Files = append(receipt.Files, f.file); f.shared {
			receipt.Shared = append(receipt.Shared, f.file.Blob)
		}
	}
	slices.SortFunc(receipt.Files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	return receipt, receipt.validate()
}

func (r Receipt) validate() error {
	where := fmt.Sprintf("index %q, shard %d", r.Index, r.Shard)
	if r.Shard < 0 || r.Documents < 0 || r.Nested < 0 {
		return fmt.Errorf("%s: a number is negative", where)
	}
	if !slices.ContainsFunc(r.Files, File.isCommit) && !slices.ContainsFunc(r.Files, File.isNative) {
		return fmt.Errorf("%s has no segments_N file, which even an empty shard needs", where)
	}
	seen := map[string]bool{}
	for _, file := range r.Files {
		if seen[file.Name] {
			return fmt.Errorf("%s has two files named %s", where, file.Name)
		}
		seen[file.Name] = true
	}
	return nil
}

// fileWriter notes a file's length and checksum on the way to its blob. Its first error sticks.
type fileWriter struct {
	file   File
	blob   io.WriteCloser
	footer footer
	crc    uint32 // of a native file
	closed bool
	shared bool
	err    error
}

func (f *fileWriter) Write(p []byte) (n int, err error) {
	if f.closed {
		return 0, fs.ErrClosed
	}
	if f.err == nil {
		n, f.err = f.blob.Write(p)
		if f.footer.add(p[:n]); f.file.isNative() {
			f.crc = crc32.Update(f.crc, crc32.IEEETable, p[:n])
		}
	}
	return n, f.err
}

func (f *fileWriter) Close() error {
	if f.closed {
		return f.err
	}
	f.closed = true
	if err := f.blob.Close(); f.err == nil {
		f.err = err
	}
	crc, err := f.footer.stated()
	if f.file.isNative() {
		crc = f.crc
	} else if f.err == nil && err != nil {
		f.err = fmt.Errorf("%s is %w", f.file.Name, err)
	}
	f.file.Length, f.file.Checksum = f.footer.length, checksumText(crc)
	return f.err
}
