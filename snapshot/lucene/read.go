package lucene

import (
	"fmt"
	"io"
	"strings"

	"github.com/shardsmith/shardsmith/internal/fault"
)

// Document is all that it takes to index a document again.
type Document struct {
	// ID is the term of the _id. Routing is nil if there is none.
	ID, Routing, Source         []byte
	Version, SeqNo, PrimaryTerm int64
}

// Reader reads the documents of a shard that [Write] wrote, in chunks. It is safe for concurrent use.
type Reader struct {
	docs                           int
	fields                         map[string]int // their numbers
	stored                         storedReader
	versions, seqNos, primaryTerms numbers
	roots                          *docSet // which have the primary terms
}

// Opener returns a shard's file by name. The reader checks no checksums, so an Opener should.
type Opener func(name string) (*io.SectionReader, error)

func (open Opener) file(name string) file {
	section, err := open(name)
	fault.Check(err)
	return file{name, section}
}

func (open Opener) whole(name string) *input {
	f := open.file(name)
	return f.read(nil, 0, f.Size())
}

// NewReader opens the shard that has the named files. It refuses by name what only servers write,
// such as deletions.
func NewReader(names []string, open Opener) (_ *Reader, err error) {
	defer fault.Catch(&err)
	r := new(Reader)
	for _, name := range names {
		if !strings.HasPrefix(name, "segments_") {
			continue
		}
		if segment := readCommit(open.whole(name)); segment != "" {
			mode := r.readSegmentInfo(open.whole(segment + ".si"))
			r.readFieldInfos(open.whole(segment + ".fnm"))
			r.stored.open(open, segment, mode)
			r.openNumbers(open, segment+"_Lucene90_0")
		}
		return r, nil
	}
	return nil, fmt.Errorf("none of the shard's %d files is a commit", len(names))
}

// readCommit returns the name of the only segment, if there is one.
func readCommit(in *input) (segment string) {
	in.header("segments", 10)
	for range len(luceneVersion) + 1 {
		in.vint()
	}
	in.take(8)
	in.vlong()
	segments := in.bigInt32()
	if segments == 0 {
		return ""
	}
	in.support(segments == 1, "it has %d segments", segments)
	for range luceneVersion {
		in.vint()
	}
	segment = in.string()
	in.take(idBytes)
	codec := in.string()
	in.support(codec == "Lucene912", "its segment has the codec %.60q", codec)
	deletions, deleted, fieldUpdates, valueUpdates, softlyDeleted := in.int64(), in.int32(), in.int64(), in.int64(), in.int32()
	in.support(deletions == -1 && deleted == 0 && softlyDeleted == 0, "its segment has deletions")
	in.support(fieldUpdates == -1 && valueUpdates == -1, "its segment has updated doc values")
	in.require(segment != "")
	return segment
}

func (r *Reader) readSegmentInfo(in *input) *storedMode {
	const versionBytes = 12
	in.header("Lucene90SegmentInfo", 0).take(versionBytes)
	in.take(versionBytes * in.byte())
	r.docs = in.int32()
	in.require(r.docs > 0)
	in.support(in.byte() != 1, "its segment is a compound file")
	in.byte()
	in.stringMap()
	for range in.vint() {
		in.string()
	}
	mode := in.stringMap()["Lucene90StoredFieldsFormat.mode"]
	if mode == bestSpeed.name {
		return bestSpeed
	}
	in.support(mode == bestCompression.name, "its stored fields have the mode %.60q", mode)
	return bestCompression
}

func (r *Reader) readFieldInfos(in *input) {
	r.fields = map[string]int{"_id": -1, "_routing": -1, "_source": -1, "_version": -1, "_seq_no": -1, "_primary_term": -1}
	for range in.header("Lucene94FieldInfos", 1).vint() {
		name := in.string()
		r.fields[name] = in.vint()
		in.take(3 + 8)
		in.stringMap()
		if in.vint() > 0 {
			in.vint()
			in.vint()
		}
		in.vint()
		in.take(2)
	}
}

// Docs returns the number of documents, nested ones included.
func (r *Reader) Docs() int { return r.docs }

// Chunks returns the number of chunks.
func (r *Reader) Chunks() int { return r.stored.chunks }

// Chunk is some documents in order, and the memory that they lie in. Its zero value is ready.
type Chunk struct {
	// Documents leaves out the nested ones.
	Documents []Document

	storedBuffers
	versions, seqNos, primaryTerms []int64
}

// ReadChunk replaces the content of c. It is an error if a document has no _source.
func (r *Reader) ReadChunk(number int, c *Chunk) (err error) {
	defer fault.Catch(&err)
	first, values := r.stored.read(number, r.docs, &c.storedBuffers)
	c.versions, c.seqNos, c.Documents = resize(c.versions, len(c.sizes)), resize(c.seqNos, len(c.sizes)), c.Documents[:0]
	r.versions.read(c.versions, first, &c.raw)
	r.seqNos.read(c.seqNos, first, &c.raw)
	id, routing, source := r.fields["_id"], r.fields["_routing"], r.fields["_source"]
	in := &input{name: values.name}
	for i, size := range c.sizes {
		doc := Document{Version: c.versions[i], SeqNo: c.seqNos[i]}
		for in.rest = values.take(size); len(in.rest) > 0; {
			switch field, bytes := in.storedValue(); field {
			case id:
				doc.ID = bytes
			case routing:
				doc.Routing = bytes
			case source:
				doc.Source = bytes
			}
		}
		if doc.ID != nil && doc.Source == nil {
			values.support(false, "document %d has no _source", first+i)
		} else if doc.ID != nil {
			c.Documents = append(c.Documents, doc)
		}
	}
	firstRoot := r.roots.rank(first, &c.raw)
	values.require(int64(firstRoot+len(c.Documents)) <= r.primaryTerms.count)
	c.primaryTerms = resize(c.primaryTerms, len(c.Documents))
	r.primaryTerms.read(c.primaryTerms, firstRoot, &c.raw)
	for i, term := range c.primaryTerms {
		c.Documents[i].PrimaryTerm = term
	}
	return nil
}
