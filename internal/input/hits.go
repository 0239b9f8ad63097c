package input

import (
	"errors"
	"fmt"

	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/snapshot"
)

var errNotHit = errors.New("the record is not a well-formed search hit with an object as its _source, as the input's first record is")

// hitSplitter unwraps search hits, such as {"_id":"1","_source":{}}, if the first record is one.
type hitSplitter struct {
	records       splitter
	decided, hits bool
	names         scratch.Strings
}

func (s *hitSplitter) next(rec *snapshot.Record) error {
	if err := s.records.next(rec); err != nil || rec.Err != nil {
		return err
	}
	alone := hasPrefix(rec.Source, `{"_source":`) // as rejected hits stand among documents
	if s.decided && !s.hits && !alone {
		return nil
	}
	var h hit
	isHit := h.parse(rec.Source)
	if alone = alone && isHit && h.named; !s.decided && !alone {
		s.decided, s.hits = true, isHit && h.named
	}
	switch {
	case !s.hits && !alone:
	case !isHit:
		rec.Err = errNotHit
	case h.fault != nil:
		rec.Err = h.fault
	default:
		rec.Source, rec.Version, rec.Hit = h.source, h.version, true
		rec.ID, rec.Index, rec.Routing, rec.Type = s.names.Keep(h.id), s.names.Keep(h.index), s.names.Keep(h.routing), s.names.Keep(h.kind)
	}
	return nil
}

// hit has the metadata of an action, and its document.
type hit struct {
	action
	source []byte
}

func (h *hit) parse(record []byte) bool {
	c := cursor(record)
	return c.skip('{') && c.members(h.take) && len(trimStart(c)) == 0 && hasPrefix(h.source, "{")
}

func (h *hit) take(key, value []byte) {
	var err error
	switch string(key) {
	case "_source":
		h.source = value
	case "_id", "_index", "_type", "_routing", "_version":
		err = h.set(key, value)
	case "_score", "sort", "_seq_no", "_primary_term", "_ignored": // They describe the search or the old index.
	case "fields": // Old servers put the routing here.
		if c := cursor(value); c.skip('{') {
			c.members(func(key, value []byte) {
				if string(key) == "_routing" || string(key) == "_parent" {
					h.take(key, value)
				}
			})
		}
	default:
		err = errUnsupported
	}
	if err != nil && h.fault == nil {
		h.fault = fmt.Errorf(`the search hit's "%s" %w`, key, err)
	}
}
