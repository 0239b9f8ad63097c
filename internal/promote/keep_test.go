package promote

import (
	"net/http"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shardsmith/shardsmith/internal/cluster"
)

func (f *fixture) next(opts Options) *Result {
	f.Helper()
	f.build(plain, 2)
	return f.promote(opts)
}

func (f *fixture) hasExactly(want ...string) {
	f.Helper()
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), f.indices()); diff != "" {
		f.Fatal(diff)
	}
}

func TestOnlyItsOwnOldIndicesAreDropped(t *testing.T) {
	onNode(t, func(f *fixture) {
		foreign := f.expand("NAME-20200101t000000-abcdef")
		f.do("PUT", "/"+foreign, `{"aliases":{"NAME":{}}}`)
		next := func(opts Options) string { return f.next(opts).Indices[0].Name }
		reused, pinned := next(Options{}), next(Options{})
		a, b := next(Options{Keep: new(-1)}), next(Options{Keep: new(-1)})
		f.do("DELETE", "/"+reused, "")
		f.do("PUT", "/"+reused, "{}")
		f.do("PUT", "/"+pinned+"/_alias/NAME-audit", "{}")
		f.promote(Options{Rollback: true})
		abandoned := next(Options{NoSwap: true})

		f.build(plain, 2)
		wanted := f.promote(Options{DryRun: true, Keep: new(1)})
		waiting := next(Options{NoSwap: true})
		result := f.promote(Options{Snapshot: wanted.Snapshot, Keep: new(1)})
		if !slices.Equal(result.Dropped, []string{b, abandoned}) || !slices.Equal(wanted.Dropped, result.Dropped) {
			f.Errorf("the dry run named %v, and %v were dropped", wanted.Dropped, result.Dropped)
		}
		f.hasExactly(foreign, reused, pinned, a, waiting, result.Indices[0].Name)
		f.promote(Options{Rollback: true})
	})
}

func TestADryRunWritesNothingAndNoSwapMovesNothing(t *testing.T) {
	onNode(t, func(f *fixture) {
		proxy := f.proxy(func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
			if isChange(r) {
				f.Errorf("a dry run sent %s %s", r.Method, r.URL)
			}
			pass.ServeHTTP(w, r)
		})
		proxy.Start()
		dry := Options{Cluster: cluster.Options{URL: proxy.URL}, DryRun: true}
		f.do("PUT", "/NAME-old", `{"aliases":{"NAME":{},"NAME-too":{}}}`)
		f.build(plain, 3)
		wanted := f.promote(dry)

		for range 2 {
			if result := f.promote(Options{NoSwap: true}); result.Changed || len(result.Indices[0].Aliases) > 0 {
				f.Errorf("the result is %+v", result)
			}
			f.serves("NAME", 0)
			f.serves(wanted.Indices[0].Name, 3)
		}
		result := f.promote(Options{})
		if !wanted.Changed || !slices.Equal(wanted.Previous, result.Previous) || !slices.Equal(wanted.Indices[0].Aliases, result.Indices[0].Aliases) {
			f.Errorf("the dry run said %+v, and the result is %+v", wanted, result)
		}
		f.hasIndices(2)
		dry.Rollback = true
		if back := f.promote(dry); back.Indices[0].Name != f.name+"-old" || len(back.Indices[0].Aliases) != 2 {
			f.Errorf("the dry rollback said %+v", back)
		}
		f.serves("NAME", 3)
	})
}
