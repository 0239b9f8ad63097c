package shardsmith_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/query"
)

func TestFormsOfARequest(t *testing.T) {
	ctx, ix := t.Context(), openAt(t, "", nil)
	must(ix.Put(ctx, "1", Book{"<Dune>", 1965}))
	written := must(ix.Put(ctx, "2", Book{"Emma", 1815}, shardsmith.Refresh()))
	const body = `{"query": {"match": {"title": "emma"}}}`
	match := query.Match{Field: "title", Text: "emma"}
	request := &shardsmith.Request{Query: match}
	for _, form := range []any{"emma", match, &match, request, *request, []byte(body), shardsmith.JSON(body)} {
		wantCount(t, ix, form, 1)
		found := must(shardsmith.Search[Book](ctx, ix, form))
		if hit := found.Hits[0]; found.Total != 1 || hit.Doc.Year != 1815 || hit.Revision != written.Revision || hit.Version != 1 || hit.Score <= 0 {
			t.Errorf("%T: got %+v", form, found)
		}
	}
	if request.Version || request.Size != nil {
		t.Error("the caller's request has changed")
	}
	wantCount(t, ix, (*shardsmith.Request)(nil), 2)
	for want, wrong := range map[string]any{"not a int": 7, "shardsmith.JSON": body, "colour": shardsmith.JSON(`{"colour": 1}`)} {
		_, err := ix.Search(ctx, wrong)
		if _, typed := errors.AsType[*shardsmith.RequestError](err); !typed || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
	expect.Error(t, errorOf(ix.Search(ctx, nil, shardsmith.Refresh())), "Refresh does not suit")
	expect.Error(t, errorOf(shardsmith.Search[struct{ Title int }](ctx, ix, "emma")), "[2]", "Title")
	if found := must(shardsmith.Search[Book](ctx, ix, shardsmith.JSON(`{"stored_fields": "_none_"}`))); len(found.Hits) != 2 {
		t.Errorf("got %+v", found)
	}
	found := must(shardsmith.Search[shardsmith.JSON](ctx, ix, shardsmith.JSON(`{"query": {"match": {"title": "dune"}}, "highlight": {"fields": {"*": {}}}}`)))
	if hit := found.Hits[0]; hit.HTML("title") != "&lt;<mark>Dune</mark>&gt;" || hit.HTML("year") != "" || !strings.Contains(string(hit.Doc), "1965") {
		t.Errorf("got %s of %s", hit.HTML("title"), hit.Doc)
	}
}

func TestReaderKeepsItsPointInTime(t *testing.T) {
	ctx, ix := t.Context(), openAt(t, t.TempDir(), &options{Shards: 2})
	must(ix.Put(ctx, "1", Book{Title: "old"}))
	expect.Success(t, ix.ForceMerge(ctx, 1))
	r := must(ix.Reader(ctx))
	must(ix.Put(ctx, "1", Book{Title: "new"}))
	expect.Success(t, ix.ForceMerge(ctx, 1))
	wantCount(t, ix, "old", 0)
	expect.Success(t, ix.Close())
	response := must(r.Search(ctx, "old"))
	expect.Success(t, errors.Join(r.Close(), r.Close()))
	if hits := response.Hits.Hits; len(hits) != 1 || !strings.Contains(string(hits[0].Source), "old") {
		t.Errorf("got %+v", hits)
	}
	wantIs(t, errorOf(r.Count(ctx, nil)), shardsmith.ErrClosed)
}

func TestAllYieldsWhatOneLargeSearchFinds(t *testing.T) {
	const docs = 120
	const fields = `"mappings": {"properties": {"k": {"type": "keyword"}, "f": {"type": "float"}, "u": {"type": "unsigned_long"}, "ip": {"type": "ip"},
		"b": {"type": "boolean"}, "d": {"type": "date", "format": "yyyy"}, "s": {"type": "scaled_float", "scaling_factor": 7}, "g": {"type": "geo_point"}}}`
	ctx := t.Context()
	paged := openAt(t, "", &options{Shards: 3, Config: `{"settings": {"max_result_window": 7}, ` + fields + `}`})
	whole := openAt(t, "", &options{Shards: 3, Config: `{` + fields + `}`})
	var batch shardsmith.Batch
	for i := range docs {
		text := strings.Repeat("a ", i%3) + strings.Repeat("b ", i%4)
		if i%3 == 0 {
			batch.Put(fmt.Sprint(i), map[string]string{"t": text})
		} else {
			batch.Put(fmt.Sprint(i), fmt.Sprintf(`{"t": %q, "k": "k%d", "n": %d, "f": 0.%[2]d, "u": 1844674407370955161%[3]d, "ip": "10.0.0.%[2]d",
				"b": %[4]t, "d": "200%[2]d", "s": 0.%[2]d, "g": [%[2]d, %[3]d]}`, text, i%7, i%5, i%2 == 0))
		}
		if batch.Len() == docs/2 {
			must(paged.Bulk(ctx, &batch, shardsmith.Refresh()))
			must(whole.Bulk(ctx, &batch, shardsmith.Refresh()))
			batch.Reset()
		}
	}
	criteria := []string{`"_score"`, `"_doc"`, `{"_doc": "desc"}`, `{"_score": "asc"}`, `{"_geo_distance": {"g": [1, 1]}}`}
	for _, field := range strings.Fields("k n f u ip b d s") {
		criteria = append(criteria, `"`+field+`"`, `{"`+field+`": "desc"}`, `{"`+field+`": {"missing": "_first"}}`)
	}
	describe := func(h shardsmith.Hit[shardsmith.JSON]) string {
		return fmt.Sprint(h.ID, h.Score, h.Sort, h.Revision, string(h.Doc))
	}
	rapid.Check(t, func(t *rapid.T) {
		body := fmt.Sprintf(`{"query": %s, "sort": [%s]`,
			rapid.SampledFrom([]string{`{"match_all": {}}`, `{"match": {"t": "a b"}}`}).Draw(t, "query"),
			strings.Join(rapid.SliceOfN(rapid.SampledFrom(criteria), 0, 2).Draw(t, "sort"), ","))
		limited := body + fmt.Sprintf(`, "size": %d}`, docs-rapid.IntRange(0, docs).Draw(t, "left out"))
		var got, want []string
		for hit, err := range shardsmith.All[shardsmith.JSON](ctx, paged, []byte(limited)) {
			got = append(got, describe(must(hit, err)))
		}
		for _, hit := range must(shardsmith.Search[shardsmith.JSON](ctx, whole, []byte(limited))).Hits {
			want = append(want, describe(hit))
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%s:\ngot  %.60q\nwant %.60q", limited, got, want)
		}
	})

	deleted := 0
	for hit, err := range shardsmith.All[struct{}](ctx, paged, nil) {
		if must(paged.Delete(ctx, must(hit, err).ID, shardsmith.IfRevision(hit.Revision), shardsmith.Refresh())).Outcome == shardsmith.Deleted {
			deleted++
		}
	}
	if deleted != docs {
		t.Errorf("deleted %d", deleted)
	}
	expect.Error(t, lastError(shardsmith.All[Book](ctx, whole, shardsmith.JSON(`{"from": 1}`))), "[from] cannot be used")
}

func TestAllHoldsFewLargeSourcesAtOnce(t *testing.T) {
	const docs, size = 48, 1 << 20
	ctx, ix := t.Context(), openAt(t, t.TempDir(), &options{Async: true, Config: `{"mappings": {"dynamic": false}}`})
	for source := `{"t": "` + strings.Repeat("a", size) + `"}`; ix.Stats().Documents < docs; {
		must(ix.Put(ctx, "", source, shardsmith.Refresh()))
	}
	must(0, ix.ForceMerge(ctx, 1))
	live := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	runtime.GC() // and so twice, which empties the pools
	before, seen := live(), 0
	for hit, err := range shardsmith.All[shardsmith.JSON](ctx, ix, nil) {
		if seen++; seen == docs && live()-before > docs/2*len(must(hit, err).Doc) {
			t.Errorf("it holds %d bytes", live()-before)
		}
	}
	if seen != docs {
		t.Errorf("saw %d", seen)
	}
}
