// Package searchtest answers: what do the tests and benchmarks of search run on?
//
// A [Corpus] is written by hand, generated or shared, and [Build] indexes it in memory.
package searchtest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strconv"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/segment/native"
)

// Corpus is a create-index body and documents. A document without an "_id" has its index in Docs as one.
type Corpus struct {
	Body []byte
	Docs [][]byte
}

// Of returns the corpus of a body, which may be empty, and documents.
func Of(body string, docs ...string) Corpus {
	c := Corpus{Body: []byte(body)}
	for _, doc := range docs {
		c.Docs = append(c.Docs, []byte(doc))
	}
	return c
}

// Options shapes an index. The zero value gives the body's shards, each of one segment without deletes.
type Options struct {
	Shards int
	// Segments is how many segments each shard has, if it has that many documents.
	Segments int
	// Deleted reports whether a document, by its index in the corpus, is deleted.
	Deleted func(doc int) bool
}

// Index is a corpus in native segments. Each shard holds its documents in the order of the corpus.
type Index struct {
	Config *mapping.Config
	Shards [][]plan.View
	// Origins has, for each shard and document number, the document's index in the corpus.
	// That of a nested document is its root's.
	Origins [][]int
	// IDs has the _id of each document of the corpus.
	IDs []string
}

// Failer is a *testing.T, a *testing.B or a *rapid.T.
type Failer interface {
	Helper()
	Fatal(args ...any)
}

// Build is [New], and fails the test on an error.
func Build(t Failer, c Corpus, opts Options) *Index {
	t.Helper()
	x, err := New(c, opts)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

// New indexes a corpus, and infers the types of its unmapped fields.
func New(c Corpus, opts Options) (*Index, error) {
	config, err := mapping.ParseConfig(c.Body, mapping.Options{Shards: opts.Shards})
	if err != nil {
		return nil, err
	}
	b := builder{Corpus: c, Options: opts, index: &Index{Config: config, IDs: make([]string, len(c.Docs))}}
	members, err := b.partition()
	if err != nil {
		return nil, err
	}
	b.index.Shards, b.index.Origins = make([][]plan.View, len(members)), make([][]int, len(members))
	for shard, docs := range members {
		segments := min(max(opts.Segments, 1), len(docs))
		for i := range segments {
			from, to := i*len(docs)/segments, (i+1)*len(docs)/segments
			if err := b.addSegment(shard, docs[from:to], from); err != nil {
				return nil, err
			}
		}
	}
	return b.index, nil
}

// Shard starts a pass over the first shard, without a cache.
func (x *Index) Shard() *plan.Shard { return plan.NewShard(context.Background(), x.Shards[0], nil) }

// ID returns the _id of a document of the first shard, or that of its root.
func (x *Index) ID(doc int) string { return x.IDs[x.Origins[0][doc]] }

type builder struct {
	Corpus
	Options
	index    *Index
	parser   *mapping.Parser
	doc      segment.Document
	inverter segment.Builder
}

// parse maps a document of the corpus into b.doc.
func (b *builder) parse(doc, seqNo int) (meta mapping.Meta, complete bool, err error) {
	if err = b.parser.Scan(b.Docs[doc]); err == nil {
		id, found, idErr := b.parser.Take("_id")
		if id = bytes.Clone(id); !found {
			id = strconv.AppendInt(nil, int64(doc), 10)
		}
		routing, _, routingErr := b.parser.Take("_routing")
		meta = mapping.Meta{ID: id, Routing: routing, Version: 1, SeqNo: int64(seqNo), PrimaryTerm: 1}
		complete, err = b.parser.Parse(meta, &b.doc)
		err = errors.Join(idErr, routingErr, err)
	}
	if err != nil {
		err = fmt.Errorf("document %d: %w", doc, err)
	}
	return meta, complete, err
}

// partition settles the mapping, and returns the documents of each shard.
func (b *builder) partition() (members [][]int, err error) {
	config := b.index.Config
	b.parser, members = config.Mapping.NewParser(), make([][]int, config.Routing.Shards())
	inference := config.Mapping.NewInference()
	for doc := range b.Docs {
		meta, complete, err := b.parse(doc, 0)
		if err != nil {
			return nil, err
		}
		if !complete {
			inference.Observe(b.parser, mapping.Place{Ordinal: int64(doc)})
		}
		shard := config.Routing.Shard(meta.ID, meta.Routing)
		members[shard], b.index.IDs[doc] = append(members[shard], doc), string(meta.ID)
	}
	if config.Mapping, err = inference.Mapping(); err != nil {
		return nil, err
	}
	b.parser = config.Mapping.NewParser()
	return members, nil
}

// runBytes is the size at which the inverter is sealed.
const runBytes = 64 << 20

func (b *builder) addSegment(shard int, docs []int, firstSeqNo int) error {
	var runs []segment.Source
	var live []*window.Bits
	var batch segment.Batch
	origins, alive, base := b.index.Origins[shard], 0, len(b.index.Origins[shard])
	b.inverter.Reset(b.index.Config.Mapping.Schema())
	for i, doc := range docs {
		if _, _, err := b.parse(doc, firstSeqNo+i); err != nil {
			return err
		}
		if cap(batch)-len(batch) < 2*len(b.Docs[doc]) {
			batch = make(segment.Batch, 0, min(len(docs)<<10, 1<<20))
		}
		start, before := len(batch), b.inverter.Docs()
		batch = batch.Append(&b.doc, nil)
		if refused := b.inverter.Add(batch[start:], nil); len(refused) > 0 {
			return fmt.Errorf("document %d: %w", doc, refused[0].Err)
		}
		for range b.inverter.Docs() - before {
			origins = append(origins, doc)
		}
		root := len(origins) - base - 1
		for len(live) < window.Count(root+1) {
			live = append(live, new(window.Bits))
		}
		if b.Deleted == nil || !b.Deleted(doc) {
			live[root/window.Size].Add(uint16(root))
			alive++
		}
		if b.inverter.Size() > runBytes || i == len(docs)-1 {
			runs = append(runs, b.inverter.Seal(nil))
		}
	}
	if alive == len(origins)-base {
		live = nil
	}
	seg, err := open(fmt.Sprintf("shard%d-segment%d", shard, len(b.index.Shards[shard])), runs)
	b.index.Origins[shard] = origins
	b.index.Shards[shard] = append(b.index.Shards[shard], plan.View{Segment: seg, Live: live})
	return err
}

func open(name string, runs []segment.Source) (*native.Segment, error) {
	src := runs[0]
	if len(runs) > 1 {
		src = segment.Merge(runs, nil, nil)
	}
	var file bytes.Buffer
	if err := native.Write(context.Background(), &file, src, native.Options{Workers: runtime.GOMAXPROCS(0)}); err != nil {
		return nil, err
	}
	return native.Open(name, file.Bytes())
}
