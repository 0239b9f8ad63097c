package snapshot

import (
	"context"
	"slices"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/segment"
)

// reparser completes the records that had unmapped fields, once the mapping is settled.
type reparser struct {
	*build
	mapping *mapping.Mapping // of parser
	parser  *mapping.Parser
	doc     segment.Document
	note    []byte
	batch   segment.Batch
}

// complete parses again, with the settled mapping, those entries of a batch that had unmapped
// fields. If there are any, it returns the new batch, which is valid until the next call. In that,
// an entry that is skipped or rejected stays as it was.
func (r *reparser) complete(
	x *index, batch segment.Batch, skip func(int) bool, reject func(int, Rejection),
) (_ segment.Batch, changed bool) {
	if !x.inferred {
		return nil, false
	}
	unchanged := 0
	for i, entry := range batch.Entries() {
		if !noteIsComplete(entry.Note()) && !skip(i) {
			if !changed {
				r.batch, changed = append(r.batch[:0], batch[:unchanged]...), true
			}
			err := r.parseAgain(x.mapping, entry)
			if err == nil {
				continue
			}
			reject(i, r.spooledRejection(x, entry, err))
		}
		if unchanged += len(entry); changed {
			r.batch = append(r.batch, entry...)
		}
	}
	return r.batch, changed
}

func (r *reparser) parseAgain(m *mapping.Mapping, entry segment.Entry) error {
	if r.mapping != m {
		r.mapping, r.parser = m, m.NewParser()
	}
	if err := r.parser.Scan(entry.Source()); err != nil {
		return err
	}
	n := decodeNote(entry.Note())
	if _, err := r.parser.Parse(r.meta(&n), &r.doc); err != nil {
		return err
	}
	n.complete = true
	r.note = n.append(r.note[:0])
	r.batch = r.batch.Append(&r.doc, r.note)
	return nil
}

// checkSettled rejects the spooled records that the settled mappings do not take. If it may leave
// none out, its error is about the first in the input.
func (b *build) checkSettled(ctx context.Context, indices []*index) error {
	type task struct {
		index *index
		batch segment.Batch
	}
	var tasks []task
	for _, x := range indices {
		for _, s := range x.shards {
			for _, part := range s.spool {
				tasks = append(tasks, task{x, part.batch})
			}
		}
	}
	var first []Rejection
	reparsers := slices.Repeat([]reparser{{build: b}}, b.workers)
	err := parallel.Ordered(ctx, b.workers, len(tasks), func(worker, i int, emit func([]Rejection) error) error {
		var rejections []Rejection
		reparsers[worker].complete(tasks[i].index, tasks[i].batch, func(int) bool { return false },
			func(_ int, r Rejection) { rejections = append(rejections, r) })
		return emit(rejections)
	}, func(rejections []Rejection) error {
		if b.MaxErrors != 0 {
			return b.reject(rejections)
		}
		if len(rejections) > 0 && (first == nil || b.isBefore(rejections[0].Record.Place, first[0].Record.Place)) {
			first = rejections[:1]
		}
		return nil
	})
	if err != nil {
		return err
	}
	return b.reject(first)
}

func (b *build) isBefore(p, q Place) bool {
	if p.Input == q.Input {
		return p.Line < q.Line
	}
	return slices.Index(b.inputs, p.Input) < slices.Index(b.inputs, q.Input)
}
