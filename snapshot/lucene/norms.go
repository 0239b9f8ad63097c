package lucene

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/shardsmith/shardsmith/segment"
)

// writeNorms writes .nvd, with a signed byte for each document that has a norm, and .nvm, with
// an entry for each field:
//
//	number int32, document set, documents int32,
//	0 and the norm that all of them have as int64, or 1 and the offset in .nvd as int64
func (w *writer) writeNorms(ctx context.Context) error {
	fields := w.fieldsWith(hasNorms)
	if len(fields) == 0 {
		return nil
	}
	p := &packer{meta: w.create("", "nvm", "Lucene90NormsMetadata", 0), data: w.create("", "nvd", "Lucene90NormsData", 0)}
	mem := w.Scratch.Arena()
	defer mem.Release()
	for _, f := range fields {
		if err := cmp.Or(context.Cause(ctx), p.err()); err != nil {
			return err
		}
		norms, err := w.src.Norms(f, mem)
		if err != nil {
			return fmt.Errorf("norms of field %q: %w", f.Name, err)
		}
		p.meta.putInt32(f.ID)
		p.writeFieldNorms(norms, w.src.Docs())
		mem.Release()
	}
	p.meta.putInt32(endOfFields)
	return closeOutputs(p.data, p.meta)
}

func (p *packer) writeFieldNorms(norms segment.Column, segmentDocs int) {
	values := norms.Values
	p.writeDocSet(norms.Docs, len(values), segmentDocs)
	p.meta.putInt32(len(values))
	var first int64
	if len(values) > 0 {
		first = values[0]
	}
	if !slices.ContainsFunc(values, func(v int64) bool { return v != first }) {
		p.meta.putByte(0)
		p.meta.putInt64(int64(int8(first)))
		return
	}
	p.meta.putByte(1)
	p.meta.putInt64(p.data.offset())
	p.writeScaled(values, 0, newDivisor(1), 8)
}
