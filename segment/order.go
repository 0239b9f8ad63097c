package segment

import (
	"math"
	"slices"

	"github.com/shardsmith/shardsmith/internal/radix"
	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/internal/sortable"
)

// Order is the keys by which a segment's documents are sorted, the first foremost. Ties keep their order.
type Order []SortKey

// SortKey is a column to sort by.
type SortKey struct {
	Field      *Field
	Type       SortType
	Descending bool
	// Greatest stands a document's greatest value for all of them, in place of its least.
	Greatest bool
	// MissingHigh ranks a document without a value above the others, in place of below.
	MissingHigh bool
}

// SortType is how a server compares the values of a [SortKey].
type SortType uint8

// The types of key.
const (
	SortTerms SortType = iota
	SortInt32
	SortInt64
	SortFloat32
	SortFloat64
)

// Missing returns the value in the column that a document without one ties with.
func (k *SortKey) Missing() int64 {
	highest := int64(math.MaxInt64)
	switch k.Type {
	case SortInt32:
		highest = math.MaxInt32
	case SortFloat32:
		highest = int64(math.Float32bits(float32(math.Inf(1))))
	case SortFloat64:
		highest = sortable.Of(math.Inf(1))
	}
	if k.MissingHigh {
		return highest
	}
	return ^highest
}

// Rank returns some documents of src in this order: those in docs, or all if that is nil.
func (o Order) Rank(src Source, docs []uint32, mem *Arena) ([]uint32, error) {
	n := len(docs)
	if docs == nil {
		n = src.Docs()
	}
	temp := mem.Sibling()
	defer temp.Release()
	ranked := radix.Pairs{Keys: scratch.Make[uint64](temp, n), Docs: scratch.Make[uint32](mem, n)}
	for i := copy(ranked.Docs, docs); i < n; i++ {
		ranked.Docs[i] = uint32(i)
	}
	spare, values := radix.Make(temp, n), scratch.Make[int64](temp, src.Docs())
	for _, key := range slices.Backward(o) {
		if err := key.choose(values, src, mem.Sibling()); err != nil {
			return nil, err
		}
		flip := uint64(1) << 63
		if key.Descending {
			flip = ^flip
		}
		for i, doc := range ranked.Docs {
			ranked.Keys[i] = uint64(values[doc]) ^ flip
		}
		if !slices.IsSorted(ranked.Keys) {
			ranked.Sort(spare)
		}
	}
	return ranked.Docs, nil
}

// choose sets the value that stands for each document. It releases temp.
func (k *SortKey) choose(values []int64, src Source, temp *Arena) error {
	defer temp.Release()
	column, err := src.Column(k.Field, temp)
	missing := k.Missing()
	for doc := range values {
		values[doc] = missing
	}
	for i, value := range column.Values {
		if k.Greatest || i == 0 || column.Doc(i) != column.Doc(i-1) {
			values[column.Doc(i)] = value
		}
	}
	return err
}

// Keys returns a segment that is good only for [Order.Rank], with a document for each entry of batches.
// It uses b, which it leaves empty.
func (o Order) Keys(b *Builder, schema Schema, batches []Batch, mem *Arena) Source {
	columns := make(Schema, len(schema))
	for _, key := range o {
		columns[key.Field.ID].Field = &Field{ID: key.Field.ID, Name: key.Field.Name, Column: key.Field.Column}
	}
	b.Reset(columns)
	var v value
	for _, batch := range batches {
		for _, entry := range batch.Entries() {
			source, indexed := entry.root()
			for i := 0; i < len(indexed); {
				switch i = v.decode(indexed, i, source); {
				case columns[v.field].Field == nil:
				case v.role == roleInt:
					b.field(v.field).ints.add(b.docs, v.number)
				case columns[v.field].Column == TermsColumn:
					_ = b.field(v.field).addTerm(b.docs, v.bytes) // Add refuses the entry for it
				}
			}
			b.docs++
		}
	}
	return b.Seal(mem)
}
