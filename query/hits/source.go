package hits

import (
	"context"
	"slices"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/internal/sieve"
)

func (f *SourceFilter) patterns() *sieve.Filter {
	return new(sieve.NewFilter(f.Includes, f.Excludes))
}

// Apply returns the chosen parts of a whole source, which may be that very slice, or nil if there is to be none.
func (f *SourceFilter) Apply(ctx context.Context, source []byte) (chosen []byte, err error) {
	switch {
	case f.Disabled || source == nil:
		return nil, nil
	case len(f.Includes)+len(f.Excludes) == 0:
		return source, nil
	}
	defer fault.Catch(&err)
	r := records.Get().(*record)
	defer records.Put(r)
	fault.Check(r.tape.Scan(source))
	return f.patterns().Copy(&r.tape, jsonscan.Root, "", contextChecker{ctx}), nil
}

type contextChecker struct{ context.Context }

func (c contextChecker) CheckContext() {
	if c.Err() != nil {
		fault.Raise(context.Cause(c))
	}
}

// sift returns the chosen parts of the source. Numbers keep their digits.
func (d *document) sift(f *sieve.Filter) []byte {
	if d.scope == "" && !f.Filters() {
		return slices.Clone(d.load().source)
	}
	tape, at := d.object()
	if tape == nil {
		return nil
	}
	return f.Copy(tape, at, d.scope, d.seg.Shard)
}
