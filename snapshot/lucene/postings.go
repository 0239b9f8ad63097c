package lucene

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/segment"
)

// postingsSuffix names the postings format in the names and headers of its files.
func (w *writer) postingsSuffix() string { return w.Format.names().codec + "_0" }

// createPostings starts the file that has one part of the postings.
func (w *writer) createPostings(extension, part string) *output {
	names := w.Format.names()
	return w.create(w.postingsSuffix(), extension, names.codec+"PostingsWriter"+part, names.postingsVersion)
}

// postingsRangeSize is the size of a range of terms, as [segment.Split] counts. The output of such a
// range fits the pieces that a worker may have waiting, so workers seldom wait for each other.
const postingsRangeSize = 128 << 10

// postingsRange is the part of a field that one worker encodes.
type postingsRange struct {
	field    *postingsField
	from, to []byte // to is nil in the field's last range
}

// writePostings writes the terms of all fields and their postings, and returns the IDs of the fields
// that have terms. If none has, it writes no file.
func (w *writer) writePostings(ctx context.Context) (withTerms map[int]bool, err error) {
	ranges := w.postingsRanges()
	encoders := make([]*postingsEncoder, max(w.Workers, 1))
	files := postingsFiles{w: w, withTerms: map[int]bool{}}
	err = parallel.Ordered(ctx, len(encoders), len(ranges),
		func(worker, task int, emit func(*postingsPiece) error) error {
			if encoders[worker] == nil {
				encoders[worker] = &postingsEncoder{packer: newPostingsPacker(w.Format)}
			}
			r := ranges[task]
			err := r.field.load()
			if err == nil {
				err = encoders[worker].encode(r, w.src.Terms(r.field.Field, r.from, r.to), emit)
			}
			if err != nil {
				return fmt.Errorf("postings of field %q: %w", r.field.Name, err)
			}
			return nil
		}, files.add)
	for _, r := range ranges {
		r.field.mem.Release()
	}
	if err != nil {
		return nil, err
	}
	var limits impactLimits
	for _, e := range encoders {
		if e != nil {
			limits.include(e.limits)
		}
	}
	return files.withTerms, files.close(limits)
}

func (w *writer) postingsRanges() (ranges []postingsRange) {
	for _, f := range w.fieldsWith(func(f *segment.Field) bool { return f.Postings != segment.NoPostings }) {
		r := postingsRange{field: w.newPostingsField(f)}
		for _, r.to = range append(segment.Split(w.src, f, postingsRangeSize), nil) {
			ranges = append(ranges, r)
			r.from = r.to
		}
	}
	return ranges
}

// postingsFiles joins pieces into files. The .doc, .pos and .pay files hold the postings of one term after
// another. The .psm file holds, little-endian, the [impactLimits] as four int32 and the lengths of
// the others as int64.
type postingsFiles struct {
	w         *writer
	doc, pos  *output // pos is nil if no field records positions
	pay       *output // or offsets
	terms     *termsWriter
	withTerms map[int]bool
}

func (f *postingsFiles) open() {
	f.doc = f.w.createPostings("doc", "Doc")
	if slices.ContainsFunc(f.w.src.Fields(), func(f *segment.Field) bool { return f.Postings == segment.Positions }) {
		f.pos = f.w.createPostings("pos", "Pos")
	}
	if slices.ContainsFunc(f.w.src.Fields(), hasOffsets) {
		f.pay = f.w.createPostings("pay", "Pay")
	}
	names, suffix := f.w.Format.names(), f.w.postingsSuffix()
	header := appendHeader(nil, names.termsPostings+"PostingsWriterTerms", names.postingsVersion, f.w.id, suffix)
	f.terms = f.w.newTermsWriter(suffix, binary.AppendUvarint(header, postingsBlock))
}

// add appends the next piece and recycles it.
func (f *postingsFiles) add(p *postingsPiece) error {
	defer p.recycle()
	if p.endsField {
		defer p.field.mem.Release()
	}
	if f.doc == nil {
		if p.size() == 0 {
			return nil
		}
		f.open()
	}
	docBase, posBase, payBase := f.doc.offset(), int64(0), int64(0)
	f.doc.write(p.doc)
	if p.field.Postings == segment.Positions {
		posBase = f.pos.offset()
		f.pos.write(p.pos)
		if f.pos.err != nil {
			return f.pos.err
		}
	}
	if p.field.Offsets {
		payBase = f.pay.offset()
		if f.pay.write(p.pay); f.pay.err != nil {
			return f.pay.err
		}
	}
	text := p.text
	for i := range p.terms {
		t := &p.terms[i]
		t.docStart += docBase
		t.posStart += posBase
		t.payStart += payBase
		f.terms.add(p.field.Field, text[:t.length], &t.termPostings)
		text = text[t.length:]
	}
	if p.endsField && f.terms.endField(p.field.docCount()) {
		f.withTerms[p.field.ID] = true
	}
	return cmp.Or(f.doc.err, f.terms.err())
}

func (f *postingsFiles) close(limits impactLimits) error {
	if f.doc == nil {
		return nil
	}
	meta := f.w.createPostings("psm", "Meta")
	for _, level := range limits {
		meta.putInt32(level.count)
		meta.putInt32(level.bytes)
	}
	data := slices.DeleteFunc([]*output{f.doc, f.pos, f.pay}, func(o *output) bool { return o == nil })
	for _, o := range data {
		meta.putInt64(o.offset() + footerSize)
	}
	return cmp.Or(closeOutputs(append(data, meta)...), f.terms.close())
}
