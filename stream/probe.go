package stream

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/shardsmith/shardsmith/internal/bulk"
	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/routing"
)

// probe asks for the version of a write's document, under some routing.
type probe struct {
	Index   string `json:"_index"`
	ID      string `json:"_id"`
	Routing string `json:"routing,omitempty"`
	write   *write
}

func (w *write) probe(routing string) probe { return probe{w.to.name, string(w.id), routing, w} }

// look calls found for each probe that finds a document.
func (l *lanes) look(ctx context.Context, probes []probe, found func(w *write, version int64, routing string)) error {
	for chunk := range slices.Chunk(probes, 5000) {
		var reply struct {
			Docs []struct {
				Found   bool
				Version int64  `json:"_version"`
				Routing string `json:"_routing"`
				Error   *struct{ Type, Reason string }
			}
		}
		if err := l.client.Do(ctx, http.MethodPost, "/_mget?stored_fields=_routing", map[string]any{"docs": chunk}, &reply); err != nil {
			return err
		} else if len(reply.Docs) != len(chunk) {
			return fmt.Errorf("%s answered with %d documents for %d ids", l.client, len(reply.Docs), len(chunk))
		}
		for i, doc := range reply.Docs {
			switch w := chunk[i].write; {
			case doc.Error != nil && doc.Error.Type == "routing_missing_exception":
				w.Err = fmt.Errorf("%w: %s", errUnrouted, doc.Error.Reason)
			case doc.Error != nil:
				refusal := &cluster.Error{Status: http.StatusServiceUnavailable, Type: doc.Error.Type, Reason: doc.Error.Reason}
				return fmt.Errorf("read from %s: %w", w.to.Index, refusal)
			case doc.Found:
				found(w, doc.Version, doc.Routing)
			}
		}
	}
	return nil
}

// versionBlindDeletes gives each its document's version, and returns the writes that are left to send.
func (l *lanes) versionBlindDeletes(ctx context.Context, writes []*write) ([]*write, error) {
	var probes []probe
	for _, w := range writes {
		if w.blind && len(w.id) > 0 {
			probes = append(probes, w.probe(string(w.routing)))
		}
	}
	if probes == nil {
		return writes, nil
	}
	err := l.look(ctx, probes, func(w *write, version int64, _ string) { w.version = max(w.version, version) })
	for _, p := range probes {
		p.write.version = max(p.write.version, 0)
	}
	return slices.DeleteFunc(writes, func(w *write) bool { return w.Err != nil }), err
}

// explain makes bad records of the writes that had no effect for the wrong reason: a delete without routing
// whose document is on another shard, and a write that lost to a version which its partition never gave.
func (l *lanes) explain(ctx context.Context, writes []*write) error {
	var probes []probe
	everywhere := map[*destination][]string{}
	type stamp struct {
		id      string
		version int64
	}
	// A request whose reply was lost meets its own writes.
	own := sync.OnceValue(func() map[stamp]bool {
		stamps := map[stamp]bool{}
		for _, w := range writes {
			stamps[stamp{string(w.id), w.version}] = true
		}
		return stamps
	})
	for _, w := range writes {
		switch table := w.to.table; {
		case w.Result == bulk.Stale && w.versioning == bulk.External && l.ceilings != nil:
			probes = append(probes, w.probe(string(w.routing)))
		case w.Result == bulk.Absent && len(w.routing) == 0 && table.Shards() > 1:
			if everywhere[w.to] == nil {
				if all, err := routing.NewStrategy("spread", table, table.Shards()); err == nil {
					everywhere[w.to] = all.SearchRouting("any")
				}
			}
			for _, value := range everywhere[w.to] {
				probes = append(probes, w.probe(value))
			}
		}
	}
	return l.look(ctx, probes, func(w *write, version int64, routing string) {
		switch {
		case w.Result == bulk.Absent && routing != "" && (w.versioning == bulk.Internal || w.blind || version <= w.version):
			w.Err = fmt.Errorf("%w: it has no routing key, and the document has the routing %q", errUnrouted, routing)
		case w.Result == bulk.Stale && version >= w.to.Base+firstOffsetVersion+l.ceilings[w.record.Partition] && !own()[stamp{string(w.id), version}]:
			w.Err = fmt.Errorf("the document has the version %d, which no record of this partition gave it: "+
				"its key has moved to another partition, or something else has written it", version)
		}
	})
}
