package meta_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
)

// stateOf returns a frozen state of indices with their bodies. One whose name has "shut" is closed.
func stateOf(t testing.TB, bodies map[string]string) *meta.State {
	t.Helper()
	s := &meta.State{Indices: map[string]*meta.Index{}}
	for name, body := range bodies {
		x, err := s.CreateIndex(name, []byte(body), time.Now())
		expect.Success(t, err)
		x.Closed = strings.Contains(name, "shut")
	}
	s.Freeze()
	return s
}

var sample = map[string]string{
	"a1":     `{"aliases": {"both": {"is_write_index": true}, "red": {"filter": {"term": {"c": "r"}}, "search_routing": "1,2", "index_routing": "1"}}}`,
	"a2":     `{"aliases": {"both": {}, "blue": {"filter": {"term": {"c": "b"}}, "routing": "3"}, "green": {"filter": {"term": {"c": "g"}}, "routing": "4"}}}`,
	"ashut":  `{"aliases": {"gone": {"is_write_index": false}}}`,
	".quiet": `{"settings": {"hidden": true, "blocks.write": true}, "aliases": {"veiled": {"is_hidden": true}}}`,
}

func outcome(text string, err error) string {
	if err != nil {
		return failure.Of(err).Type
	}
	return text
}

func TestResolve(t *testing.T) {
	s := stateOf(t, sample)
	usual := meta.Selection{Open: true, AllowNoIndices: true, ForbidClosed: true}
	lenient := meta.Selection{Open: true, IgnoreUnavailable: true, AllowNoIndices: true, ForbidClosed: true}
	for _, c := range []struct {
		sel               meta.Selection
		expressions, want string
	}{
		{usual, "", "a1 a2"},
		{usual, "a2 both a1", "a1 a2"},
		{usual, "a* -a1", "a2"},
		{usual, "* -*2", "a1"},
		{usual, "b* -a2", "a1"},
		{usual, "a* -a1 a1", "a1 a2"},
		{usual, ".*", ".quiet"},
		{usual, "*quiet v*", ""},
		{usual, "veiled", ".quiet"},
		{usual, "<a{now/d{'1'}}>", "a1"},
		{usual, "a2 -a1", "index_not_found_exception"},
		{usual, "gone", "index_closed_exception"},
		{usual, "_x", "invalid_index_name_exception"},
		{lenient, "ashut missing a1", "a1"},
		{meta.Selection{Open: true}, "a* x*", "index_not_found_exception"},
		{meta.Selection{Closed: true}, "_all", "ashut"},
		{meta.Selection{Open: true, Closed: true, Hidden: true}, "*", ".quiet a1 a2 ashut"},
		{meta.Selection{Open: true, IgnoreAliases: true}, "both", "illegal_argument_exception"},
		{usual, strings.Repeat("a1 ", meta.MaxExpressions+1), "illegal_argument_exception"},
	} {
		indices, err := s.Resolve(strings.Fields(c.expressions), c.sel)
		var found []string
		for _, x := range indices {
			found = append(found, x.Name)
		}
		if got := outcome(strings.Join(found, " "), err); got != c.want {
			t.Errorf("%.50q with %+v: got %q, want %q", c.expressions, c.sel, got, c.want)
		}
	}
}

func TestResolveSearch(t *testing.T) {
	s := stateOf(t, sample)
	for request, want := range map[string]string{ // the counts are of filters
		"a1;":           "a1 0 all;",
		"a1;7":          "a1 0 [7];",
		"red;":          "a1 1 [1 2];",
		"red;2 3":       "a1 1 [2];",
		"red;3":         "a1 1 [];",
		"blue green;":   "a2 2 [3 4];",
		"red both;":     "a1 0 all;a2 0 all;",
		"red a1;":       "a1 0 all;",
		"r*;":           "a1 1 all;",
		"red a* -a1;":   "a1 1 [1 2];a2 0 all;",
		"bl* g* -blue;": "a2 1 all;",
	} {
		expressions, routing, _ := strings.Cut(request, ";")
		targets, err := s.ResolveSearch(strings.Fields(expressions), strings.Fields(routing), meta.Selection{Open: true})
		expect.Success(t, err)
		var got strings.Builder
		for _, target := range targets {
			limit := fmt.Sprint(target.Routing)
			if target.Routing == nil {
				limit = "all"
			}
			fmt.Fprintf(&got, "%s %d %s;", target.Name, len(target.Filters), limit)
		}
		if got.String() != want {
			t.Errorf("%s: got %s, want %s", request, &got, want)
		}
	}
}

func TestResolveDocument(t *testing.T) {
	s := stateOf(t, sample)
	const invalid = "illegal_argument_exception"
	for _, c := range []struct{ name, routing, read, written string }{
		{"a1", "r", "a1/r", "a1/r"},
		{"both", "", invalid, "a1/"},
		{"red", "", "a1/1", "a1/1"},
		{"red", "2", invalid, invalid},
		{"gone", "", "index_closed_exception", invalid},
		{"veiled", "", ".quiet/", "cluster_block_exception"},
		{"<a{now{'2'}}>", "", "a2/", "a2/"},
		{"missing", "", "", ""},
	} {
		for write, want := range map[bool]string{false: c.read, true: c.written} {
			x, routing, err := s.ResolveDocument(c.name, c.routing, write)
			got := outcome("", err)
			if x != nil {
				got = x.Name + "/" + routing
			}
			if got != want {
				t.Errorf("%+v, writing %v: got %q", c, write, got)
			}
		}
	}
	if n := testing.AllocsPerRun(10, func() { _, _, _ = s.ResolveDocument("both", "", true) }); n > 0 {
		t.Errorf("a write to an alias allocates %v times", n)
	}
}

func TestACopyOfAFrozenStateSeesItsOwnNames(t *testing.T) {
	s := stateOf(t, sample)
	next := s.Clone()
	expect.Success(t, next.DeleteIndices([]string{"a1"}, meta.Selection{}))
	if !s.IsAlias("red") || next.IsAlias("red") {
		t.Error("the two states share their names")
	}
}

var moment = time.Date(2024, 3, 22, 23, 0, 0, 0, time.UTC)

func TestResolveName(t *testing.T) {
	const wrong = "parse_exception"
	for name, want := range map[string]string{
		"a{now}": "a{now}", "<a>": "a", "<a-{now/d}>": "a-2024.03.22", "<{now/M-1M{yyyy.MM}}-{now{dd}}>": "2024.02-22",
		"<a-{now/d{yyyy.MM.dd|+12:00}}>": "a-2024.03.23", `<\{a\}{now{yyyy}}>`: "{a}2024",
		"<>": wrong, "<a}>": wrong, "<{now>": wrong, "<{now{}}>": wrong, "<{now{yyyy}x}>": wrong, "<{now{{y}}}>": wrong, "<{then}>": wrong,
		"<{now{yyyy|Mars}}>": wrong,
	} {
		if got := outcome(meta.ResolveName(name, moment)); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func FuzzResolveName(f *testing.F) {
	f.Add(`a-\{{now/d-1d{yyyy.MM.dd|Europe/Paris}}`)
	f.Fuzz(func(t *testing.T, text string) {
		got, err := meta.ResolveName("<"+text+">", moment)
		if err == nil && !strings.ContainsAny(text, `{\`) && got != text {
			t.Errorf("%q became %q", text, got)
		}
	})
}

func BenchmarkResolve(b *testing.B) {
	bodies := map[string]string{}
	for i := range 500 {
		bodies[fmt.Sprint("logs-", i)] = fmt.Sprintf(`{"aliases": {"tenant-%d": {}}}`, i)
	}
	s := stateOf(b, bodies)
	for _, name := range []string{"logs-250", "tenant-250"} {
		b.Run("document/"+name, func(b *testing.B) {
			for b.Loop() {
				_, _, _ = s.ResolveDocument(name, "", true)
			}
		})
	}
	for _, name := range []string{"logs-250", "tenant-250", "logs-25*", "logs-*"} {
		b.Run("search/"+name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _ = s.ResolveSearch([]string{name}, nil, meta.Selection{Open: true})
			}
		})
	}
}
