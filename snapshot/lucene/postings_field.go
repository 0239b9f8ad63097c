package lucene

import (
	"sync"

	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/segment"
)

// postingsField is what the workers on one field share.
type postingsField struct {
	*segment.Field
	// load fills in the rest when it is first called.
	load func() error
	mem  *scratch.Arena

	// norms has an entry for each document, if the field has norms and a term could need impacts.
	norms []uint8
	// A document has terms exactly if its norm is not 0. Only a field without norms must
	// count its documents by marking them in seen.
	withNorm int
	seen     segment.DocSet
}

func (w *writer) newPostingsField(field *segment.Field) *postingsField {
	f := &postingsField{Field: field, mem: w.Scratch.Arena()}
	f.load = sync.OnceValue(func() error {
		if !f.Norms {
			f.seen = segment.NewDocSet(w.src.Docs(), f.mem)
			return nil
		}
		mem := w.Scratch.Arena()
		defer mem.Release()
		column, err := w.src.Norms(field, mem)
		if err == nil {
			f.setNorms(&column, w.src.Docs())
		}
		return err
	})
	return f
}

func (f *postingsField) setNorms(column *segment.Column, docs int) {
	if f.Postings >= segment.Freqs && len(column.Values) >= postingsBlock {
		f.norms = scratch.Make[uint8](f.mem, docs)
	}
	for i, v := range column.Values {
		if norm := uint8(v); norm != 0 {
			f.withNorm++
			if f.norms != nil {
				f.norms[column.Doc(i)] = norm
			}
		}
	}
}

// normsOf looks up a block's norms. Without norms, every document counts as having norm 1.
func (f *postingsField) normsOf(out *[postingsBlock]uint8, docs *[postingsBlock]uint32) {
	norms := f.norms
	if norms == nil {
		for i := range out {
			out[i] = 1
		}
		return
	}
	for i, doc := range docs {
		out[i] = norms[doc]
	}
}

// mark records that docs, which ascend, have a term.
func (f *postingsField) mark(docs []uint32) {
	if !f.Norms {
		f.seen.AddAscending(docs)
	}
}

// docCount returns how many documents have a term, once all terms are encoded.
func (f *postingsField) docCount() int { return f.withNorm + f.seen.Len() }
