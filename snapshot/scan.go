package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// Document is a document of a snapshot.
type Document struct {
	// Routing is nil if the document has none. Source has the bytes that were indexed, line breaks included.
	ID, Routing, Source []byte
	Version             int64
}

// MaxSplits is the most splits that an index is read in.
const MaxSplits = 1 << 20

// ScanOptions says what [Scan] reads. All may be left out.
type ScanOptions struct {
	// Index defaults as in [repository.Manifest.Index].
	Index string
	// Split, from 0, is the one of Splits parts to read. Together they have each document once.
	// With as many splits as the index has shards, each is a shard.
	Split, Splits int
	// TempDir takes a few segments at a time, unless the store is a folder. The default is the system's.
	TempDir string
	// Workers is how many cores to keep busy. The default is all.
	Workers int
}

// Scan reads the documents of an index, of any kind of snapshot, and checks the checksums of what it reads.
// The index's mappings and analyzers need not be supported, but it must keep its whole _source.
// Its config is that in [repository.IndexManifest].
//
// Several goroutines call encode at once, which appends a document to a block. Then write gets each
// block and the number of its documents, one call at a time and always in the same order.
// Neither may keep its arguments.
func Scan(
	ctx context.Context, st store.Store, m *Manifest, opts ScanOptions,
	encode func(block []byte, d *Document) ([]byte, error), write func(block []byte, documents int) error,
) error {
	x, err := m.Index(opts.Index)
	if err != nil {
		return err
	}
	splits, workers := cmp.Or(opts.Splits, 1), max(1, cmp.Or(opts.Workers, runtime.GOMAXPROCS(0)))
	if opts.Split < 0 || opts.Split >= splits || splits > MaxSplits {
		return fmt.Errorf("there is no split %d of %d: they count from 0, and are at most %d", opts.Split, splits, MaxSplits)
	}
	from := &storedIndex{st, m, x}
	if err = from.checkSource(); err == nil {
		encoders := make([]blockEncoder, workers)
		err = streamChunks(ctx, workers, from.portions(opts.TempDir).splitOf(ctx, len(x.Shards), opts.Split, splits),
			func(worker int, c chunkRef) (*encodedBlock, error) { return encoders[worker].run(c, encode) },
			func(_ int, b *encodedBlock) (err error) {
				defer encodedBlocks.Put(b)
				defer fault.Contain(&err, "the writer of documents")
				if b.documents == 0 {
					return nil
				}
				return write(b.bytes, b.documents)
			})
	}
	if err != nil {
		return fmt.Errorf("reading index %q of snapshot %q: %w", x.Name, m.Snapshot, err)
	}
	return nil
}

type encodedBlock struct {
	bytes     []byte
	documents int
}

var encodedBlocks = sync.Pool{New: func() any { return new(encodedBlock) }}

// blockEncoder is one worker's memory.
type blockEncoder struct {
	chunk documentChunk
	doc   Document
}

func (e *blockEncoder) run(c chunkRef, encode func([]byte, *Document) ([]byte, error)) (_ *encodedBlock, err error) {
	defer fault.Contain(&err, "the encoder of documents")
	if err := c.read(&e.chunk); err != nil {
		return nil, err
	}
	b := encodedBlocks.Get().(*encodedBlock)
	b.bytes, b.documents = b.bytes[:0], len(e.chunk.Documents)
	for i := range e.chunk.Documents {
		d := &e.chunk.Documents[i]
		e.doc = Document{mapping.AppendDecodedID(e.doc.ID[:0], d.ID), d.Routing, d.Source, d.Version}
		if b.bytes, err = encode(b.bytes, &e.doc); err != nil {
			return nil, fmt.Errorf("document %q: %w", e.doc.ID, err)
		}
	}
	return b, nil
}
