package search_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/wire"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
)

// distant is a share behind a network.
type distant struct {
	*search.Share
	calls *atomic.Int64
}

func (d distant) Do(ctx context.Context, step *search.Step) (*search.Outcome, error) {
	d.calls.Add(1)
	var arrived search.Step
	if err := wire.ReadPlain(wire.AppendPlain(nil, step), &arrived); err != nil {
		return nil, err
	}
	out, err := d.Share.Do(ctx, &arrived)
	if err != nil {
		return nil, err
	}
	back := &search.Outcome{Failures: out.Failures}
	return back, wire.ReadPlain(wire.AppendPlain(nil, &out.Findings), &back.Findings)
}

// processes has shard i in process i modulo their number.
type processes struct {
	workers []search.Worker
	calls   atomic.Int64
}

func (p *processes) Do(ctx context.Context, step *search.Step) (*search.Outcome, error) {
	return search.Divide(ctx, step, p.workers, func(o hits.Origin) int { return int(o.Shard) % len(p.workers) })
}

func spreadOver(r *search.Request, ix *search.Index, n int) (*search.Spread, *processes) {
	all := new(processes)
	spread := &search.Spread{Request: r, Worker: all}
	for shard := range ix.Shards {
		spread.Origins = append(spread.Origins, hits.Origin{Shard: uint16(shard)})
	}
	for process := range n {
		own := &search.Index{Name: ix.Name, Config: ix.Config, Shards: make([][]search.View, len(ix.Shards))}
		var origins []hits.Origin
		for shard := process; shard < len(ix.Shards); shard += n {
			own.Shards[shard], origins = ix.Shards[shard], append(origins, spread.Origins[shard])
		}
		share := search.NewShare(r, []search.Ranked{{Index: own}}, origins, len(ix.Shards))
		share.Distant = true
		all.workers = append(all.workers, distant{share, &all.calls})
	}
	return spread, all
}

func TestStepsSurviveANetwork(t *testing.T) {
	bodies := append(slices.Clone(mix),
		`{"query":{"match_phrase_prefix":{"body":"quick f"}},"size":30}`,
		`{"query":{"match":{"body":"fox"}},"collapse":{"field":"serial","inner_hits":{"name":"best"}},"size":3}`,
		`{"query":{"match":{"body":"fox"}},"rescore":{"query":{"rescore_query":{"match_phrase":{"body":"quick fox"}},"query_weight":-0.0}}}`,
	)
	for _, layout := range [][2]int{{1, 1}, {3, 1}, {3, 2}, {3, 3}} {
		ix := synthetic(t, layout[0])
		for _, body := range bodies {
			for _, shared := range []bool{false, true} {
				r := parse(t, body)
				r.SharedStatistics = shared
				want, wantErr := ix.Search(t.Context(), r)
				spread, _ := spreadOver(r, ix, layout[1])
				got, err := spread.Search(t.Context())
				if wantErr != nil && shared {
					expect.Error(t, err, wantErr.Error())
					continue
				}
				expect.Success(t, errors.Join(wantErr, err))
				if want.Took = 0; string(got.AppendJSON(nil)) != string(want.AppendJSON(nil)) {
					t.Errorf("%v %v %s\n got %s\nwant %s", layout, shared, body, got.AppendJSON(nil), want.AppendJSON(nil))
				}
			}
		}
	}
}

func TestASmallPageOrALoneProcessTakesOneRoundTrip(t *testing.T) {
	for _, c := range []struct{ size, processes, calls int }{{10, 2, 2}, {0, 3, 3}, {100, 1, 1}, {100, 2, 4}} {
		spread, all := spreadOver(parse(t, fmt.Sprintf(`{"sort":"serial","size":%d}`, c.size)), synthetic(t, 3), c.processes)
		response, err := spread.Search(t.Context())
		if expect.Success(t, err); len(response.Hits.Hits) != c.size || int(all.calls.Load()) != c.calls {
			t.Errorf("%+v: %d hits in %d calls", c, len(response.Hits.Hits), all.calls.Load())
		}
	}
}

func TestAHitThatLosesCannotFailASearch(t *testing.T) {
	const body = `{"sort":"serial","size":2,"script_fields":{"f":{"script":"if (doc.serial.value > 1) throw new Exception('late'); 1"}}}`
	spread, _ := spreadOver(parse(t, body), synthetic(t, 3), 3)
	response, err := spread.Search(t.Context())
	if expect.Success(t, err); len(response.Hits.Hits) != 2 || len(response.Hits.Hits[1].Fields) != 1 {
		t.Errorf("%s", response.AppendJSON(nil))
	}
}
