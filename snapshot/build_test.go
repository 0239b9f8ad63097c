package snapshot

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

func lines(sources ...string) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		for i, source := range sources {
			if !yield(Record{Source: []byte(source), Place: Place{"in.ndjson", int64(i + 1), int64(i)}}, nil) {
				return
			}
		}
	}
}

// contents runs both passes, and returns "id routing version source" for the records of each "index/shard".
func contents(t *testing.T, records iter.Seq2[Record, error], opts Options) (map[string][]string, error) {
	t.Helper()
	b, ctx, err := newBuild(t.Context(), opts)
	if err != nil {
		return nil, err
	}
	defer b.close()
	indices, err := b.readAll(ctx, records)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	shards := map[string][]string{}
	accounted := int64(0)
	err = b.mergeShards(ctx, shardsOf(indices), func(_ context.Context, s *shardSource) error {
		mu.Lock()
		defer mu.Unlock()
		schema, name := s.shard.index.mapping.Schema(), fmt.Sprintf("%s/%d", s.shard.index.name, s.shard.number)
		versions, _ := s.Column(schema[mapping.FieldVersion].Field, nil)
		seqNos, _ := s.Column(schema[mapping.FieldSeqNo].Field, nil)
		accounted += int64(s.roots) + s.shard.superseded
		doc := -1
		return s.Stored(0, s.Docs(), func(values []segment.StoredValue) error {
			if doc++; seqNos.Values[doc] != int64(len(shards[name])) {
				t.Errorf("%s: document %d has the sequence number %d", name, doc, seqNos.Values[doc])
			}
			stored := map[int][]byte{}
			for _, v := range values {
				stored[v.Field] = v.Bytes
			}
			if id := stored[mapping.FieldID]; id != nil {
				shards[name] = append(shards[name], fmt.Sprintf("%s %s %d %s",
					mapping.DecodeID(id), stored[mapping.FieldRouting], versions.Values[doc], stored[mapping.FieldSource]))
			}
			return nil
		})
	})
	if err == nil && accounted+b.rejected != b.progress.Records {
		t.Errorf("%d records read, but %d accounted for", b.progress.Records, accounted+b.rejected)
	}
	return shards, err
}

func TestMetadata(t *testing.T) {
	for name, c := range map[string]struct {
		opts    Options
		records []string
		want    map[string][]string
	}{
		"members leave the source": {
			records: []string{`{"a":1,"_id":7,"_index":"other","_routing":"r","_version":5}`},
			want:    map[string][]string{"other/0": {`7 r 5 {"a":1}`}},
		},
		"nothing is left over from the record before": {
			records: []string{`{"_id":"a","\u005findex":"other"}`, `{"_id":"b","_routing":"r","_version":5}`, `{"_id":"c"}`},
			want:    map[string][]string{"other/0": {`a  1 {}`}, "test/0": {`b r 5 {}`, `c  1 {}`}},
		},
		"named fields stay, and win": {
			opts:    Options{IDField: "k.id", IndexField: "i", RoutingField: "t", VersionField: "v"},
			records: []string{`{"_id":"no","k":{"id":"x"},"i":"other","t":"acme","v":"1970-01-01T00:00:02Z"}`},
			want:    map[string][]string{"other/0": {`x acme 2000 {"k":{"id":"x"},"i":"other","t":"acme","v":"1970-01-01T00:00:02Z"}`}},
		},
		"types become a field": {
			records: []string{`{"_id":"1","_type":"tweet"}`, `{"_id":"2","_mapping":"user"}`, `{"_id":"3","_type":"_doc"}`},
			want:    map[string][]string{"test/0": {`1  1 {"type":"tweet"}`, `2  1 {"type":"user"}`, `3  1 {}`}},
		},
		"the last wins": {
			records: []string{`{"_id":"a","n":1}`, `{"_id":"b","n":2}`, `{"_id":"a","n":3}`},
			want:    map[string][]string{"test/0": {`b  1 {"n":2}`, `a  1 {"n":3}`}},
		},
		"the highest version wins, and of those the last": {
			opts:    Options{VersionField: "v"},
			records: []string{`{"_id":"a","v":9}`, `{"_id":"a","v":9,"n":2}`, `{"_id":"a","v":0}`},
			want:    map[string][]string{"test/0": {`a  9 {"v":9,"n":2}`}},
		},
		"dates are compared to the nanosecond": {
			opts:    Options{VersionField: "v"},
			records: []string{`{"_id":"a","v":"1970-01-01T00:00:01.0009Z"}`, `{"_id":"a","v":"1970-01-01T00:00:01.0001Z"}`},
			want:    map[string][]string{"test/0": {`a  1000 {"v":"1970-01-01T00:00:01.0009Z"}`}},
		},
		"a named field inside the member leaves with it": {
			opts:    Options{IDField: "_id.$oid"},
			records: []string{`{"_id":{"$oid":"abc"},"n":1}`},
			want:    map[string][]string{"test/0": {`abc  1 {"n":1}`}},
		},
		"a rejected record beats none": {
			opts: Options{MaxErrors: 3, Config: []byte(`{"mappings":{"properties":{"n":{"type":"byte"},"t":{"type":"text","analyzer":"keyword"}}}}`)},
			records: []string{
				`{"_id":"a","o":{"p":1}}`, `{"_id":"a","n":999}`, `{"_id":"a","o":2}`, `{"_id":"a","t":"` + strings.Repeat("x", 40_000) + `"}`,
			},
			want: map[string][]string{"test/0": {`a  1 {"o":{"p":1}}`}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.opts.Index = "test"
			got, err := contents(t, lines(c.records...), c.opts)
			if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
				t.Errorf("%v\n%s", err, diff)
			}
		})
	}
}

func TestGeneratedIDsRepeatAndDiffer(t *testing.T) {
	first, _ := contents(t, lines(`{"a":1}`, `{"a":1}`), Options{Index: "test"})
	second, _ := contents(t, lines(`{"a":1}`, `{"a":1}`), Options{Index: "test"})
	if len(first["test/0"]) != 2 || !cmp.Equal(first, second) {
		t.Errorf("got %q, then %q", first, second)
	}
}

func TestDocumentsDependOnTheInputAlone(t *testing.T) {
	const config = `{"mappings":{"properties":{"kids":{"type":"nested"},"text":{"type":"text"},"v":{"type":"long"}}}}`
	rng := rand.New(rand.NewPCG(5, 5))
	type record struct {
		line, version int
		text          string
	}
	var sources []string
	winners := map[string]record{}
	for line := range 30_000 {
		id, version, text := fmt.Sprint("id-", rng.IntN(20_000)), rng.IntN(3), ""
		for range rng.IntN(60) {
			text += fmt.Sprintf("w%d ", rng.IntN(100_000))
		}
		extra := []string{``, ``, `,"kids":[{},{}]`, `,"n":1`, `,"kids":{"x":1.5}`}[rng.IntN(5)]
		source := fmt.Sprintf(`"v":%d,"text":"%s"%s}`, version, text, extra)
		sources = append(sources, `{"_id":"`+id+`",`+source)
		if version >= winners[id].version {
			winners[id] = record{line, version, fmt.Sprintf("%s  %d {%s", id, version, source)}
		}
	}
	for _, shards := range []int{1, 7} {
		opts := Options{Index: "test", Config: []byte(config), Shards: shards, VersionField: "v", TempDir: t.TempDir()}
		parsed, _ := opts.ParseConfig()
		ordered := make([]string, len(sources))
		for _, w := range winners {
			ordered[w.line] = w.text
		}
		want := map[string][]string{}
		for _, text := range ordered {
			if id, _, ok := strings.Cut(text, " "); ok {
				name := fmt.Sprint("test/", parsed.Routing.Shard([]byte(id), nil))
				want[name] = append(want[name], text)
			}
		}
		for _, c := range []Options{{Workers: 1, Memory: MinMemory}, {Workers: 5}} {
			opts.Workers, opts.Memory = c.Workers, c.Memory
			if got, err := contents(t, lines(sources...), opts); err != nil || !cmp.Equal(want, got) {
				t.Errorf("%d shards, %d workers: other documents than expected, or %v", shards, c.Workers, err)
			}
		}
	}
}

func TestWholeRunsCanBeSuperseded(t *testing.T) {
	same := `{"_id":"a","text":"` + strings.Repeat("word ", 100) + `"}`
	sources := slices.Concat([]string{`{"_id":"first"}`}, slices.Repeat([]string{same}, 20_000), []string{`{"_id":"a"}`})
	got, err := contents(t, lines(sources...), Options{Index: "test", Memory: MinMemory})
	if diff := cmp.Diff(map[string][]string{"test/0": {`first  1 {}`, `a  1 {}`}}, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestBadRecordsNameTheirPlaceAndCause(t *testing.T) {
	const config = `{"mappings":{"properties":{"n":{"type":"integer"}}}}`
	for _, c := range []struct {
		opts   Options
		second string
		want   []string
	}{
		{second: `{"n":"many"}`, want: []string{`"n"`, "many"}},
		{second: `{"n":`, want: []string{"JSON"}},
		{second: `{"o":3}`, want: []string{`"o"`, "in.ndjson:1"}},
		{second: `{"_id":{}}`, want: []string{"_id"}},
		{second: `{"_id":""}`, want: []string{"_id", "not 0"}},
		{second: `{"_version":-1}`, want: []string{"version", "-1"}},
		{second: `{"_index":"A/b"}`, want: []string{"A/b"}},
		{second: `{}`, opts: Options{IDField: "k"}, want: []string{`"k"`, "missing"}},
	} {
		c.opts.Index, c.opts.Config = "test", []byte(config)
		records := lines(`{"k":"a","o":{"p":1}}`, c.second, `{"k":"b"}`)
		repo := filepath.Join(t.TempDir(), "repo")
		_, buildErr := Build(t.Context(), store.NewFolder(repo), records, c.opts)
		_, planErr := Plan(t.Context(), records, c.opts)
		for _, err := range []error{buildErr, planErr} {
			for _, want := range append(c.want, "in.ndjson:2: ") {
				if !errors.As(err, new(*Rejection)) || !strings.Contains(err.Error(), want) {
					t.Errorf("%s: got %v, want a rejection with %q", c.second, err, want)
				}
			}
		}
		_ = filepath.WalkDir(repo, func(path string, entry os.DirEntry, _ error) error {
			if entry != nil && !entry.IsDir() {
				t.Errorf("%s: the failed build left %s", c.second, path)
			}
			return nil
		})
	}
}

func TestTheFirstClashIsBlamed(t *testing.T) {
	sources := append([]string{`{"o":{"p":1}}`}, slices.Repeat([]string{`{"o":1}`}, 100)...)
	_, err := Build(t.Context(), store.NewFolder(t.TempDir()), lines(sources...), Options{Index: "test", Shards: 8})
	if err == nil || !strings.HasPrefix(err.Error(), "in.ndjson:2: ") {
		t.Errorf("got %v", err)
	}
}

func TestEndlessFieldsEndTheReading(t *testing.T) {
	endless := func(yield func(Record, error) bool) {
		for i := 0; yield(Record{Source: fmt.Appendf(nil, `{"k%d":1}`, i)}, nil); i++ {
		}
	}
	if _, err := Plan(t.Context(), endless, Options{Index: "test"}); err == nil || !strings.Contains(err.Error(), `record:1001: field "k1000"`) {
		t.Errorf("got %v", err)
	}
}

func TestLargeRecordsTakeTurns(t *testing.T) {
	large := `{"text":"` + strings.Repeat("word ", largeBatch/4) + `"}`
	sources := []string{large, `{}`, large, large, `{"text":{"not":1}}`, large}
	opts := Options{Index: "test", Shards: 2, Memory: 3 * minWorkerMemory, Workers: 3, Config: []byte(`{"mappings":{"properties":{"text":{"type":"text"}}}}`)}
	if _, err := contents(t, lines(sources...), opts); !errors.As(err, new(*Rejection)) {
		t.Errorf("got %v", err)
	}
	opts.MaxErrors = 1
	if got, err := contents(t, lines(sources...), opts); err != nil || len(got["test/0"])+len(got["test/1"]) != 5 {
		t.Errorf("got %d shards, %v", len(got), err)
	}
}

func TestARejectKeepsItsGeneratedID(t *testing.T) {
	records := lines(`{"n":"x"}`, `{"n":`)
	var rejects []string
	opts := Options{Index: "test", MaxErrors: -1}
	want, err := contents(t, records, opts)
	if err != nil {
		t.Fatal(err)
	}
	opts.Config = []byte(`{"mappings":{"properties":{"n":{"type":"long"}}}}`)
	opts.Reject = func(r Rejection) error {
		rejects = append(rejects, strings.TrimSpace(string(r.Line())))
		return nil
	}
	if _, err := contents(t, records, opts); err != nil || len(rejects) != 2 || rejects[1] != `{"n":` {
		t.Fatalf("got %q, %v", rejects, err)
	}
	got, err := contents(t, lines(rejects[0]), Options{Index: "test"})
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestRejectsLoadAgain(t *testing.T) {
	records := func(yield func(Record, error) bool) {
		_ = yield(Record{Source: []byte(`{"o":{"p":1}}`)}, nil) &&
			yield(Record{Source: []byte("{\n\"n\": \"x\"\n}"), ID: `a"b`, Index: "other", Routing: "r", Version: new(int64(4))}, nil) &&
			yield(Record{Source: []byte(`{"_id":"c","_routing":"r","_version":3,"o":2}`)}, nil)
	}
	var rejects []string
	opts := Options{Index: "test", Config: []byte(`{"mappings":{"properties":{"n":{"type":"long"}}}}`), MaxErrors: 2}
	opts.Reject = func(r Rejection) error {
		rejects = append(rejects, string(r.Line()))
		return nil
	}
	manifest, err := Build(t.Context(), store.NewFolder(t.TempDir()), records, opts)
	if err != nil || manifest.Read != 3 || manifest.Rejected != 2 || manifest.Indices[0].Documents != 1 {
		t.Fatalf("got %+v, %v", manifest, err)
	}
	got, err := contents(t, lines(rejects...), Options{Index: "test"})
	for _, docs := range got {
		docs[0] = strings.TrimSpace(docs[0])
	}
	if diff := cmp.Diff(map[string][]string{"other/0": {`a"b r 4 {"n": "x" }`}, "test/0": {`c r 3 {"o":2}`}}, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	opts.MaxErrors = 1
	if _, err := Plan(t.Context(), records, opts); err == nil || !strings.Contains(err.Error(), "more than 1 bad") {
		t.Errorf("got %v past the limit", err)
	}
}

func TestPlanHoldsEveryValue(t *testing.T) {
	sources := slices.Repeat([]string{`{"n":1,"d":"2020-01-01"}`}, 50_000)
	configs, err := Plan(t.Context(), lines(append(sources, `{"n":1.5,"d":"soon"}`)...), Options{Index: "test"})
	var config struct {
		Mappings struct {
			Properties map[string]struct{ Type string }
		}
	}
	if err := errors.Join(err, json.Unmarshal(configs["test"], &config)); err != nil {
		t.Fatal(err)
	}
	if p := config.Mappings.Properties; p["n"].Type != "double" || p["d"].Type != "text" {
		t.Errorf("got %s", configs["test"])
	}
}

func TestOptionsAreCheckedBeforeReading(t *testing.T) {
	unread := func(func(Record, error) bool) { t.Error("records were read") }
	_, err := Build(t.Context(), store.NewFolder(t.TempDir()), unread, Options{
		Index: "Upper", Memory: 1, Config: []byte(`{"mappings":{"properties":{"v":{"type":"knn_vector"}}}}`),
	})
	for _, want := range []string{"Upper", "memory", "knn_vector"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a mention of %s", err, want)
		}
	}
}

func TestDefaultNamesNeverCollide(t *testing.T) {
	st := store.NewFolder(t.TempDir())
	for range 3 {
		if _, err := Build(t.Context(), st, lines(), Options{Index: "test"}); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAWriteAliasTakesOneIndex(t *testing.T) {
	opts := Options{MaxErrors: -1, Config: []byte(`{"aliases":{"all":{"is_write_index":true}}}`)}
	if _, err := Plan(t.Context(), lines(`{"_index":"a"}`, `{"_index":"b"}`), opts); !errors.Is(err, errTooManyIndices) {
		t.Errorf("got %v", err)
	}
}

func TestFailedBuildsLeaveEarlierSnapshotsWhole(t *testing.T) {
	st := store.NewFolder(t.TempDir())
	if m, err := Build(t.Context(), st, lines(), Options{Index: "test", Snapshot: "first", Shards: 3}); err != nil || len(m.Indices[0].Shards) != 3 {
		t.Fatalf("an empty build gave %+v, %v", m, err)
	}
	source := fmt.Sprintf(`{"text":"%s"}`, bytes.Repeat([]byte("some words "), 100))
	many := lines(slices.Repeat([]string{source}, 10_000)...)
	broken := errors.New("broken")
	for name, build := range map[string]func(context.Context, context.CancelCauseFunc, *Options) iter.Seq2[Record, error]{
		"the input fails": func(context.Context, context.CancelCauseFunc, *Options) iter.Seq2[Record, error] {
			return func(yield func(Record, error) bool) {
				_ = yield(Record{Source: []byte("{}")}, nil) && yield(Record{}, broken)
			}
		},
		"cancelled while reading": func(_ context.Context, cancel context.CancelCauseFunc, opts *Options) iter.Seq2[Record, error] {
			opts.Progress = func(Progress) { cancel(broken) }
			return many
		},
		"cancelled while writing": func(_ context.Context, cancel context.CancelCauseFunc, opts *Options) iter.Seq2[Record, error] {
			opts.Progress = func(p Progress) {
				if p.Shards > 0.6 {
					cancel(broken)
				}
			}
			return many
		},
	} {
		ctx, cancel := context.WithCancelCause(t.Context())
		opts := Options{Index: "test", Shards: 3}
		records := build(ctx, cancel, &opts)
		if _, err := Build(ctx, st, records, opts); !errors.Is(err, broken) {
			t.Errorf("%s: got %v", name, err)
		}
	}

	temp := t.TempDir()
	_, err := Build(t.Context(), st, many, Options{Index: "test", Memory: MinMemory, TempDir: temp, Progress: func(Progress) { _ = os.Remove(temp) }})
	if !errors.Is(err, os.ErrNotExist) {
		t.Errorf("with nowhere to spill: got %v", err)
	}
	if report, err := repository.Verify(t.Context(), st, "", nil); err != nil || !slices.Equal(report.Snapshots, []string{"first"}) {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestARejectedHitKeepsAFieldNamedLikeAType(t *testing.T) {
	for source, want := range map[string]string{
		`{"_type":"post"}`:    `{"_source":{"_type":"post"},"_id":"1"}`,
		`{"o":{"_type":"a"}}`: `{"_id":"1","o":{"_type":"a"}}`,
	} {
		r := Rejection{Record: Record{ID: "1", Source: []byte(source), Hit: true}}
		if got := string(r.Line()); got != want+"\n" {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
