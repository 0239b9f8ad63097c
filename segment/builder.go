package segment

import (
	"fmt"
	"math"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/internal/fault"
)

// maxPosition is the highest position that a token can have.
const maxPosition = math.MaxInt32 - 128

// Builder analyses and inverts documents in memory. It logs a number for each token and sorts the
// log when it is sealed, so it is fastest when it is sealed every few million tokens.
// It is for one goroutine, and keeps its buffers from one segment to the next.
type Builder struct {
	schema Schema
	fields []fieldLog // by field ID
	used   []int      // IDs of the fields that were given a value
	docs   uint32
	stored storedBatches
	tokens analysis.Tokens
	sealer sealer
}

// Refusal describes an entry that could not be indexed.
type Refusal struct {
	Entry Entry
	// Index is the entry's place in its batch.
	Index int
	// From and To bound the numbers of its documents. They stay in the segment, partly indexed,
	// until a [Merge] drops them.
	From, To int
	Err      error
}

// Reset empties the builder, and sets the schema of the documents to come.
func (b *Builder) Reset(schema Schema) {
	for _, id := range b.used {
		b.fields[id].reset()
	}
	b.schema, b.used, b.docs, b.stored = schema, b.used[:0], 0, storedBatches{}
	if missing := len(schema) - len(b.fields); missing > 0 {
		b.fields = append(b.fields, make([]fieldLog, missing)...)
	}
}

// Docs returns the number of documents added since the last Reset or Seal.
func (b *Builder) Docs() int { return int(b.docs) }

// Size estimates the bytes that the documents added so far take up, and will take to seal.
// It must stay under 2 GiB.
func (b *Builder) Size() int {
	size := 0
	for _, id := range b.used {
		size += b.fields[id].size()
	}
	return size
}

// Add adds the documents of a batch, but for the entries whose index skip, unless nil, reports.
// The segment keeps its stored values by reference, so neither the batch nor the answers of skip
// may change as long as the segment is in use.
func (b *Builder) Add(batch Batch, skip func(index int) bool) (refused []Refusal) {
	b.stored.add(storedBatch{batch, skip, b.docs})
	for i, entry := range batch.Entries() {
		if skip != nil && skip(i) {
			continue
		}
		first := b.docs
		if err := b.addEntry(entry); err != nil {
			refused = append(refused, Refusal{entry, i, int(first), int(b.docs), err})
		}
	}
	return refused
}

func (b *Builder) addEntry(entry Entry) (err error) {
	var v value
	var indexed, stored []byte
	source, next := entry.open()
	for ; next < len(entry); b.docs++ {
		indexed, next = sectionAt(entry, next)
		for i := 0; i < len(indexed) && err == nil; {
			i = v.decode(indexed, i, source)
			switch field := b.field(v.field); v.role {
			case roleInt:
				field.ints.add(b.docs, v.number)
			case roleTerm:
				err = field.addTerm(b.docs, v.bytes)
			default:
				err = b.addText(field, &b.schema[v.field], v.bytes)
			}
			if err != nil {
				err = fmt.Errorf("field %q: %w", b.schema[v.field].Name, err)
			}
		}
		stored, next = sectionAt(entry, next)
		for i := 0; i < len(stored); {
			i = v.decode(stored, i, source)
			b.field(v.field)
			b.stored.size += int64(len(v.bytes)) + 2
		}
	}
	return err
}

func (b *Builder) addText(field *fieldLog, spec *SchemaField, text []byte) error {
	b.tokens.WantOffsets, b.tokens.InUnits = spec.Offsets, spec.Offsets
	err := b.analyze(spec.Analyzer, text)
	if err == nil {
		err = field.addTokens(b.docs, &b.tokens, spec)
	}
	if err == nil && spec.Offsets {
		err = field.offsets.add(b.docs, &b.tokens)
	}
	return err
}

func (b *Builder) analyze(a *analysis.Analyzer, text []byte) (err error) {
	defer fault.Contain(&err, "the analyzer")
	a.Analyze(&b.tokens, text)
	return b.tokens.IndexErr()
}

// field returns the log of a field, and notes that the field is in use.
func (b *Builder) field(id int) *fieldLog {
	f := &b.fields[id]
	if f.Field == nil {
		f.Field, b.used = b.schema[id].Field, append(b.used, id)
	}
	return f
}

// Seal returns the documents as a segment that lives in mem, and empties the builder.
func (b *Builder) Seal(mem *Arena) Source {
	r := &run{docs: int(b.docs), byID: make(map[int]*runField, len(b.used)), storedBatches: b.stored}
	for _, id := range b.used {
		r.fields = append(r.fields, b.fields[id].Field)
		r.byID[id] = b.sealer.seal(&b.fields[id], r.docs, mem)
	}
	sortFields(r.fields)
	for id := range b.fields {
		if b.fields[id].Field == nil {
			b.fields[id] = fieldLog{}
		}
	}
	b.Reset(b.schema)
	return r
}
