package shared

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/s2"
	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/meta/disk"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/replication"
)

// memoryLog forgets all that a [Log] may.
type memoryLog struct {
	mu      sync.Mutex
	records []Record
	last    int64
	// doubt, unless nil, is the error of the next append, which succeeds even so.
	doubt error
}

func (l *memoryLog) Read(_ context.Context, after int64) ([]Record, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.records), func(r Record) bool { return r.Version <= after }), nil
}

func (l *memoryLog) Append(_ context.Context, r Record) (added bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if r.Version != l.last+1 {
		return false, nil
	} else if r.Whole {
		l.records = nil
	}
	l.records, l.last, err, l.doubt = append(l.records, r), r.Version, l.doubt, nil
	return err == nil, err
}

func update(t *testing.T, s *Store, change func(*meta.State) error) *meta.State {
	t.Helper()
	state, err := s.Update(t.Context(), func(_, next *meta.State) error { return change(next) })
	expect.Success(t, err)
	return state
}

func synced(t *testing.T, s *Store) *meta.State {
	t.Helper()
	state, err := s.Sync(t.Context())
	expect.Success(t, err)
	return state
}

func tally(_, s *meta.State) error {
	s.Transient["marks"] = s.Setting("marks") + "|"
	return nil
}

func create(name, body string) func(*meta.State) error {
	return func(s *meta.State) error {
		_, err := s.CreateIndex(name, []byte(body), time.Unix(1, 0).UTC())
		return err
	}
}

// content returns all of a state but its version.
func content(t *testing.T, s *meta.State) string {
	rest, indices := s.Clone(), map[string]json.RawMessage{}
	for name, x := range s.Indices {
		var err error
		indices[name], err = disk.EncodeIndex(x)
		expect.Success(t, err)
	}
	rest.Indices, rest.Version = nil, 0
	text, err := json.Marshal([]any{rest, indices})
	expect.Success(t, err)
	return string(text)
}

func anyChange(t *rapid.T) func(*meta.State) error {
	name, n, kind := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "name"), rapid.IntRange(0, 3).Draw(t, "n"), rapid.IntRange(0, 8).Draw(t, "kind")
	return func(s *meta.State) error {
		switch x := s.Indices[name]; {
		case kind == 0:
			s.Persistent[name], s.Transient[fmt.Sprint(n)] = []string{"<one>", fmt.Sprint(n)}, []string{name}
		case kind == 1:
			delete(s.Persistent, name)
			clear(s.Transient)
			delete(s.Members, name)
		case kind == 2:
			s.Members[name], s.ClusterUUID = &meta.Member{ID: name, Full: n > 1, Attributes: map[string]string{"zone": name}}, name
		case kind == 3:
			s.Scripts[name] = meta.Script{Lang: "painless", Source: fmt.Sprint(n, " < 2")}
		case x == nil:
			return create(name, `{"aliases":{"all":{}}}`)(s)
		case kind == 4:
			delete(s.Indices, name)
			delete(s.Placements, x.UUID)
		case kind == 5:
			return s.UpdateMapping([]*meta.Index{x}, fmt.Appendf(nil, `{"properties":{"f%d":{"type":"long"}}}`, n))
		case s.Placements[x.UUID] == nil:
			s.Placements[x.UUID] = make([]meta.Placement, 2)
		default:
			s.Place(x.UUID, n%2, meta.Placement{Group: replication.NewGroup(meta.NewCopy(name))})
		}
		return nil
	}
}

func TestEveryStoreReadsWhatAnyHasWritten(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		// The history starts a little before a whole record is due.
		log := &memoryLog{last: wholeEvery - rapid.Int64Range(1, 10).Draw(r, "ahead")}
		log.records = []Record{{log.last, true, recordData(`{}`)}}
		stores, want := []*Store{New(log), New(log), New(log)}, content(t, new(meta.State))
		for range rapid.IntRange(1, 20).Draw(r, "changes") {
			change := anyChange(r)
			update(t, rapid.SampledFrom(stores).Draw(r, "writer"), func(s *meta.State) error {
				if got := content(t, s); got != want {
					r.Fatalf("a change starts from\n%s\nand not\n%s", got, want)
				}
				defer func() { want = content(t, s) }()
				return change(s)
			})
		}
		for _, s := range append(stores, New(log)) {
			if state := synced(t, s); content(t, state) != want || state.Version != log.last {
				r.Fatalf("the version %d is\n%s\nand not\n%s", state.Version, content(t, state), want)
			}
		}
	})
}

func TestRacingChangesEachCountOnce(t *testing.T) {
	const writers, changes = 4, 150
	log := new(memoryLog)
	stores := []*Store{New(log), New(log)}
	expect.Success(t, parallel.SideBySide(writers, func(i int) (err error) {
		for n := 0; n < changes && err == nil; n++ {
			if _, err = stores[i%2].Update(t.Context(), tally); err == nil {
				_, err = stores[(i+1)%2].Sync(t.Context())
			}
		}
		return err
	}))
	if state := synced(t, New(log)); len(state.Setting("marks")) != writers*changes || state.Version != writers*changes || len(log.records) > wholeEvery {
		t.Errorf("the version %d has %d marks, and needs %d records", state.Version, len(state.Setting("marks")), len(log.records))
	}
}

func TestARecordHasOnlyWhatHasChanged(t *testing.T) {
	log := new(memoryLog)
	writer, reader := New(log), New(log)
	update(t, writer, create("a", ""))
	before := synced(t, reader)
	_, outdated := reader.Watch()
	if state := update(t, writer, func(*meta.State) error { return nil }); state.Version != 1 || synced(t, reader) != before {
		t.Errorf("no change has made the version %d", state.Version)
	}
	select {
	case <-outdated:
		t.Error("the watch has ended without a change")
	default:
	}
	update(t, writer, create("b", ""))
	changed, err := log.records[1].entries()
	expect.Success(t, err)
	if keys := slices.Collect(maps.Keys(changed)); !slices.Equal(keys, []string{"index/b"}) || synced(t, reader).Indices["a"] != before.Indices["a"] {
		t.Errorf("the record has %v, or the other index was read again", keys)
	}
	<-outdated
}

func TestANewStoreReadsLittleMoreThanTheState(t *testing.T) {
	log := new(memoryLog)
	s, wholes := New(log), 0
	for range 24 {
		noise := make([]byte, 150<<10)
		_, _ = rand.Read(noise)
		update(t, s, func(s *meta.State) error { s.Transient["noise"] = fmt.Sprintf("%x", noise); return nil })
		if len(log.records) == 1 {
			wholes++
		}
		if len(log.records) > 7 {
			t.Fatalf("it would read %d records", len(log.records))
		}
	}
	if wholes > 6 || content(t, synced(t, New(log))) != content(t, s.State()) {
		t.Errorf("%d records were whole, or the states differ", wholes)
	}
}

func TestAChangeThatFailsLeavesNoTrace(t *testing.T) {
	log := new(memoryLog)
	s := New(log)
	for cause, change := range map[string]func(*meta.State) error{
		"refused":         func(*meta.State) error { return errors.New("refused") },
		"it has no shard": func(s *meta.State) error { s.Placements["x"] = []meta.Placement{}; return nil }, //nolint:unparam // the store refuses it
	} {
		_, err := s.Update(t.Context(), func(_, next *meta.State) error { return errors.Join(tally(nil, next), change(next)) })
		if expect.Error(t, err, cause); log.last != 0 || s.State().Setting("marks") != "" {
			t.Errorf("%s: the change has been made", cause)
		}
	}
}

func TestAChangeInDoubtIsNotRepeated(t *testing.T) {
	s := New(&memoryLog{doubt: errors.New("timed out")})
	_, err := s.Update(t.Context(), tally)
	expect.Error(t, err, "timed out")
	if state, err := s.Update(t.Context(), tally); err != nil || state.Setting("marks") != "||" {
		t.Errorf("got %v, %v", state, err)
	}
}

func recordData(text string) []byte { return format.Encode(s2.Encode(nil, []byte(text))) } //nolint:staticcheck // as in the product

func TestALogThatCannotBeReadChangesNothing(t *testing.T) {
	flipped := recordData(`{"uuid":"second"}`)
	flipped[len(flipped)/2] ^= 1
	for cause, r := range map[string]Record{
		"version 2 is missing": {3, false, recordData(`{}`)},
		"version 2: ":          {2, false, flipped},
		"a later release":      {2, false, recordData(`{"uuid":"second","novelty":1}`)},
		"index/x":              {2, false, recordData(`{"uuid":"second","index/x":[]}`)},
	} {
		log := &memoryLog{records: []Record{{1, true, recordData(`{"uuid":"first"}`)}}}
		s := New(log)
		synced(t, s)
		log.records = append(log.records, r)
		_, err := s.Sync(t.Context())
		if expect.Error(t, err, cause); s.State().Version != 1 || s.State().ClusterUUID != "first" {
			t.Errorf("%s: got %+v", cause, s.State())
		}
	}
}

// FuzzRecord checks that a state which can be read can also be changed, and read again.
func FuzzRecord(f *testing.F) {
	f.Add(`{"uuid":"u","members":{"n":{"ID":"n"}},"transient":{"Persistent":{"k":["v"]}},"global":{"Scripts":{"s":{"source":"1"}}}}`)
	f.Add(`{"index/a":{"Name":"a","UUID":"u","Config":{"aliases":{"b":{}}}},"placements/u":[{"origin":{}}],"index/b":null}`)
	f.Add(`{"placements/u":[]}`)
	f.Fuzz(func(t *testing.T, text string) {
		log := &memoryLog{records: []Record{{1, true, recordData(text)}}, last: 1}
		s := New(log)
		if _, err := s.Sync(t.Context()); err != nil {
			return
		}
		state, err := s.Update(t.Context(), tally)
		expect.Success(t, err)
		if got, want := content(t, synced(t, New(log))), content(t, state); got != want {
			t.Errorf("got\n%s\nand not\n%s", got, want)
		}
	})
}
