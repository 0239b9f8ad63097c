package native

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"sync"

	"golang.org/x/sys/cpu"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/segment"
)

// Options tunes [Write]. The zero value writes on the calling goroutine, with the Go heap.
type Options struct {
	// Workers is how many goroutines may be kept busy.
	Workers int
	// Scratch supplies the memory whose size follows the segment's.
	Scratch *scratch.Pool
	// BeforeStored, if set, is called when only the stored values remain to be read.
	BeforeStored func()
}

// Write writes src to w. It reads each stored document once.
func Write(ctx context.Context, w io.Writer, src segment.Source, opts Options) error {
	if cpu.IsBigEndian {
		return errBigEndian
	}
	if src.Docs() > segment.MaxDocs {
		return fmt.Errorf("a segment has %d documents, but can hold at most %d", src.Docs(), segment.MaxDocs)
	}
	s := writers.Get().(*writer)
	defer s.recycle()
	s.file.out = w
	_, _ = s.file.Write(binary.LittleEndian.AppendUint32([]byte(magic), version))
	s.layout.int(src.Docs())
	s.layout.int(len(src.Fields()))
	if err := s.writeFields(ctx, src, opts); err != nil {
		return err
	}
	if opts.BeforeStored != nil {
		opts.BeforeStored()
	}
	if err := s.writeStored(ctx, src, opts.Workers); err != nil {
		return err
	}
	var footer [footerSize]byte
	binary.LittleEndian.PutUint64(footer[footerSize-8:], uint64(s.file.size))
	_, _ = s.file.Write(append(s.layout.entries, footer[:]...))
	return s.file.finish()
}

// writer puts what the workers encode into the file, in order.
type writer struct {
	file   pageWriter
	layout layout // of the whole file, with only the sections that are not yet written
	terms  termsWriter
}

var writers = sync.Pool{New: func() any { return new(writer) }}

func (w *writer) recycle() {
	w.file = pageWriter{pending: w.file.pending[:0]}
	w.layout.entries = w.layout.entries[:0]
	w.terms.reset(false, nil)
	writers.Put(w)
}

// rangeSize is the size of a range of terms, as [segment.Split] counts.
const rangeSize = 128 << 10

// task is what one worker encodes at a time: a field's column, or then a range of its terms.
type task struct {
	field    *fieldWriter
	isColumn bool
	from, to []byte // to is nil in the field's last range
}

func (w *writer) writeFields(ctx context.Context, src segment.Source, opts Options) error {
	fields := make([]fieldWriter, len(src.Fields()))
	tasks := make([]task, 0, 2*len(fields))
	for i, f := range src.Fields() {
		fields[i].Field, fields[i].src, fields[i].mem = f, src, opts.Scratch.Arena()
		tasks = append(tasks, task{field: &fields[i], isColumn: true})
		terms := task{field: &fields[i]}
		for _, terms.to = range segment.Split(src, f, rangeSize) {
			tasks = append(tasks, terms)
			terms.from = terms.to
		}
		terms.to = nil
		tasks = append(tasks, terms)
	}
	defer func() {
		for i := range fields {
			fields[i].mem.Release()
		}
	}()
	produce := func(_, i int, emit func(*piece) error) error { return tasks[i].run(emit) }
	if opts.Workers > 1 {
		return parallel.Ordered(ctx, opts.Workers, len(tasks), produce, w.add)
	}
	add := w.add
	for i := range tasks {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := produce(0, i, add); err != nil {
			return err
		}
	}
	return nil
}

func (t *task) run(emit func(*piece) error) error {
	err := fault.Try(func() {
		if t.isColumn {
			t.field.encodeColumn()
		} else {
			t.field.encodeTerms(t.from, t.to, emit)
		}
	})
	if err != nil {
		return fmt.Errorf("field %q: %w", t.field.Name, err)
	}
	return nil
}

// add writes the next piece, and recycles it.
func (w *writer) add(p *piece) error {
	defer p.recycle()
	f := p.field
	if !f.started {
		f.started = true
		w.terms.reset(true, f.mem)
	}
	_, _ = w.file.Write(p.postings)
	f.postingsSize += len(p.postings)
	text := p.text
	for _, t := range p.terms {
		term, ordinal := text[:t.length], w.terms.count
		if ordinal < f.columnTerms.Len() && bytes.Equal(term, f.columnTerms.Term(ordinal)) {
			f.sharedTerms++
		}
		w.terms.add(term, t.termCounts)
		f.stats.Postings, f.stats.Tokens, text = f.stats.Postings+int64(t.docs), f.stats.Tokens+t.tokens, text[t.length:]
	}
	if p.endsField {
		w.endField(f)
	}
	return w.file.err
}

func (w *writer) endField(f *fieldWriter) {
	l := &w.layout
	f.stats.Docs += f.seen.Len()
	l.describe(f.Field, f.stats, f.meanLength)
	l.int(f.postingsSize)
	w.terms.finish(l)
	l.append(&f.lengths)
	l.append(&f.column)
	shares := f.sharedTerms == w.terms.count && f.sharedTerms == f.columnTerms.Len()
	if l.bool(shares); !shares {
		w.terms.dictionary(l, &f.columnTerms, f.mem)
	}
	for _, s := range l.sections {
		_, _ = w.file.Write(s)
	}
	clear(l.sections)
	l.sections = l.sections[:0]
	f.release()
}
