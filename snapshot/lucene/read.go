package lucene

import (
	"regexp"

	"github.com/shardsmith/shardsmith/internal/fault"
)

// Document is all that it takes to index a document again.
type Document struct {
	// ID is the term of the _id. Routing is nil if there is none.
	ID, Routing, Source         []byte
	Version, SeqNo, PrimaryTerm int64
}

// Reader reads the documents of a segment, in chunks. It is safe for concurrent use.
// It holds a few bits for each document.
type Reader struct {
	stored              storedReader
	id, routing, source int        // the numbers of those fields
	columns             [3]numbers // as in columnNames
	wanted              *docSet    // the roots that are not deleted
}

var columnNames = [3]string{"_version", "_seq_no", "_primary_term"}

// knownCodecs store documents as Lucene does. A plugin's codec may store less than the whole _source in the same files.
var knownCodecs = regexp.MustCompile(`^(Lucene(9\d+|10\d)|Composite\d+Codec|Elasticsearch\d+(Lucene\d+)?)$`)

// Open opens a segment that [Write] or a server wrote. It refuses other codecs by name.
func (s *Segment) Open(open Opener) (_ *Reader, err error) {
	defer fault.Catch(&err)
	info := &input{name: "segment " + s.Name}
	info.support(knownCodecs.MatchString(s.codec), "it has the codec %.60q", s.codec)
	mode := map[string]*storedMode{bestSpeed.name: bestSpeed, bestCompression.name: bestCompression, zstandard.name: zstandard}[s.storedMode]
	info.support(mode != nil, "its stored fields have the mode %.60q", s.storedMode)
	files := segmentFiles{Segment: s, original: open, updated: open}
	if s.compound {
		files.original = s.openCompound(open)
	}
	r := new(Reader)
	r.stored.open(files.original, s, mode)
	fields := readFieldInfos(files.of(s.fieldInfosGen).whole(s.fileName(s.fieldInfosGen, ".fnm")))
	r.id, r.routing, r.source = fields.number("_id"), fields.number("_routing"), fields.number("_source")
	for i, name := range columnNames {
		r.columns[i] = files.numbers(fields, fields.byName[name])
	}
	live := files.liveDocs()
	info.require(live.count() == s.Docs-s.Deleted)
	live.combine(files.numbers(fields, fields.softDeletes).holders, func(live, deleted uint64) uint64 { return live &^ deleted })
	info.require(live.count() == s.Live())
	// Only roots have a primary term.
	live.combine(r.columns[2].holders, func(live, roots uint64) uint64 { return live & roots })
	info.support(live.count() > 0 || s.Live() == 0, "its documents have no _primary_term")
	r.wanted = live
	return r, nil
}

// segmentFiles finds a segment's files. Those of later generations never lie in its compound file.
type segmentFiles struct {
	*Segment
	original, updated Opener
}

func (f segmentFiles) of(generation int64) Opener {
	if generation < 0 {
		return f.original
	}
	return f.updated
}

// liveDocs reads the .liv file, which has a bit for each document in int64s.
func (f segmentFiles) liveDocs() *docSet {
	live := newDocSet(f.Docs)
	if f.deletionsGen < 0 {
		live.addRange(0, f.Docs)
	} else {
		live.readWords(f.updated.whole(f.fileName(f.deletionsGen, ".liv")).header("Lucene90LiveDocs", 0), 0, len(live.words))
	}
	return live.finish()
}

// Chunks returns the number of chunks.
func (r *Reader) Chunks() int { return r.stored.chunks }

// Chunk is some documents in order, and the memory that they lie in. Its zero value is ready.
type Chunk struct {
	// Documents leaves out the nested and the deleted ones.
	Documents []Document

	storedBuffers
	columns [len(columnNames)][]int64
}

// ReadChunk replaces the content of c. It is an error if a document has no _source.
func (r *Reader) ReadChunk(number int, c *Chunk) (err error) {
	defer fault.Catch(&err)
	c.Documents = c.Documents[:0]
	first, end := r.stored.bounds(number)
	if r.wanted.rank(first) == r.wanted.rank(end) {
		return nil
	}
	values := r.stored.read(number, &c.storedBuffers)
	for i := range r.columns {
		c.columns[i] = resize(c.columns[i], end-first)
		r.columns[i].readFor(c.columns[i], first, &c.raw)
	}
	in := &input{name: values.name}
	for i, size := range c.sizes {
		if in.rest = values.take(size); !r.wanted.has(first + i) {
			continue
		}
		doc := Document{Version: c.columns[0][i], SeqNo: c.columns[1][i], PrimaryTerm: c.columns[2][i]}
		for len(in.rest) > 0 {
			switch field, bytes := in.storedValue(); field {
			case r.id:
				doc.ID = bytes
			case r.routing:
				doc.Routing = bytes
			case r.source:
				doc.Source = bytes
			}
		}
		if lacking := r.lacking(first+i, &doc); lacking != "" {
			in.support(false, "document %d has no %s", first+i, lacking)
		}
		c.Documents = append(c.Documents, doc)
	}
	return nil
}

// lacking names a field that a document should have but has not.
func (r *Reader) lacking(number int, doc *Document) string {
	switch {
	case len(doc.ID) == 0:
		return "_id"
	case doc.Source == nil:
		return "_source"
	case !r.columns[0].holders.has(number):
		return columnNames[0]
	case !r.columns[1].holders.has(number):
		return columnNames[1]
	}
	return ""
}
