package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/shardsmith/shardsmith/internal/feed"
	"github.com/shardsmith/shardsmith/internal/names"
)

// prepare maps records, and leaves out those of other tracks. In places, the indices of those are nil.
func (p *pass) prepare(ctx context.Context, records []*kgo.Record, doc *Document, places map[string]*destination) (*round, error) {
	r := newRound()
	if p.alias != "" {
		doc.routing = &p.target.Routing
	}
	r.writes = slices.Grow(r.writes, len(records)+len(records)/8) // so that the next round fits too
	var w write
	for _, record := range records {
		w = write{record: fromKafka(record)}
		w.Err = p.mapRecord(&w.record, doc)
		name := cmp.Or(doc.Index, p.Index)
		w.skip, w.index = doc.Skip, cmp.Or(p.target.Index, name)
		to, known := places[name]
		if !known && p.perRecord() && (p.alias != "" || name == p.Index && name != "") {
			continue
		}
		if !known && w.wanted() {
			w.Err = p.checkNamed(name)
		}
		if !known && w.wanted() {
			var err error
			switch to, err = p.admit(ctx, name); {
			case errors.Is(err, feed.ErrGone) || errors.Is(err, feed.ErrSeveral):
				w.Err = err
			case err != nil:
				return nil, err
			default:
				places[name], known = to, true
			}
		}
		if known && to == nil {
			continue
		}
		if w.wanted() {
			p.direct(r, &w, doc, to)
		}
		r.writes = append(r.writes, w)
	}
	r.cancelDeleted()
	return r, nil
}

// admit returns the destination of an index that a record names, or nil if other tracks feed it.
func (p *pass) admit(ctx context.Context, name string) (*destination, error) {
	f, err := p.enrol(ctx, name)
	if err != nil {
		return nil, err
	}
	for _, t := range f.Targets {
		if t.Track == p.track {
			if to, err := p.open(ctx, t); !errors.Is(err, feed.ErrGone) {
				return to, err
			}
		}
	}
	return nil, nil
}

// checkNamed refuses an index that a record must not name.
func (s *sink) checkNamed(index string) error {
	switch {
	case index == "":
		return errors.New("the record names no index")
	case index == s.Index:
		return nil
	case !s.perRecord():
		return fmt.Errorf("the record names the index %.100q, and the stream is for %s: give it an index field, or no index", index, s.Index)
	case index[0] == '.':
		return fmt.Errorf("a record may not name the index %.100q, which starts with a dot", index)
	}
	return names.CheckIndex(index)
}
