package stream

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"pgregory.net/rapid"
)

// However a replay is cut, and though the index remembers no delete, it ends as it was, and no document that
// is deleted at the end shows meanwhile.
func TestAReplayResurrectsNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var log []*kgo.Record
		offset := int64(0)
		for _, key := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 20).Draw(t, "keys") {
			offset += rapid.Int64Range(1, 3).Draw(t, "gap")
			log = append(log, &kgo.Record{Key: []byte(key), Offset: offset, Value: rapid.SampledFrom([][]byte{nil, []byte("{}")}).Draw(t, "value")})
		}
		next := rapid.Int64Range(0, offset).Draw(t, "next")
		reach := rapid.Int64Range(next, offset+1).Draw(t, "reach")
		stateAt := func(end int64) map[string]int64 {
			versions := map[string]int64{}
			for _, record := range log {
				if record.Offset < end && record.Value == nil {
					delete(versions, string(record.Key))
				} else if record.Offset < end {
					versions[string(record.Key)] = record.Offset
				}
			}
			return versions
		}
		index, atReach := stateAt(reach), stateAt(reach)
		emit := func(records []*kgo.Record, _ map[int32]int64) error {
			var r round
			for _, record := range records {
				r.writes = append(r.writes, write{record: fromKafka(record), id: record.Key, version: record.Offset, delete: record.Value == nil})
			}
			r.cancelDeleted()
			for _, w := range r.writes {
				switch _, kept := atReach[string(w.id)]; {
				case w.skip || w.version <= index[string(w.id)]:
				case w.delete:
					delete(index, string(w.id))
				case w.version < reach && !kept:
					t.Fatalf("offset %d brings %s back", w.version, w.id)
				default:
					index[string(w.id)] = w.version
				}
			}
			return nil
		}
		r := reader{
			emit: emit, roundBytes: rapid.IntRange(1, 1000).Draw(t, "bytes"),
			next: map[int32]int64{0: next}, reach: map[int32]int64{0: reach}, replays: map[int32]*gathering{0: {}},
		}
		for _, record := range log {
			if record.Offset >= next {
				_ = r.add(0, record.Offset+1, record)
			}
		}
		if _ = r.flush(&r.fresh); !maps.Equal(index, stateAt(offset+1)) {
			t.Fatalf("got %v, want %v", index, stateAt(offset+1))
		}
	})
}

func TestADeleteCancelsOnlyWhatItWouldRemove(t *testing.T) {
	r := round{writes: []write{
		{id: []byte("a"), version: 9}, {id: []byte("a"), version: 1}, {id: []byte("a"), version: 1, routing: []byte("elsewhere")},
		{id: []byte("a"), version: 5, delete: true},
		{id: []byte("b"), version: 7}, {id: []byte("b"), version: -1, delete: true, blind: true}, {id: []byte("b"), version: 8},
	}}
	r.cancelDeleted()
	var sent []string
	for _, w := range r.writes {
		if !w.skip {
			sent = append(sent, fmt.Sprint(string(w.id), w.version))
		}
	}
	if want := []string{"a9", "a1", "a5", "b7", "b8"}; !slices.Equal(sent, want) {
		t.Errorf("got %v, want %v", sent, want)
	}
}
