package automaton_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/automaton"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/regular"
	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/segment/native"
)

const allSyntax = regular.Intersection | regular.Empty | regular.AnyString | regular.Interval | regular.Complement

// The letters have every length in UTF-8, and lie on both sides of the surrogates.
var letters = []rune{'a', 'b', 'B', 'é', 'è', 0xE000, 0x1F600}

// dictionary returns the terms of a segment, which are most words of up to five letters, and a list of them.
func dictionary(t searchtest.Failer) (*native.Terms, []string) {
	x := searchtest.Once("words", func() *searchtest.Index {
		words := []string{""}
		for i := 0; len([]rune(words[i])) < 5; i++ {
			for j, c := range letters {
				if i < 8 || (i*31+j*17)%5 < 2 {
					words = append(words, words[i]+string(c))
				}
			}
		}
		return searchtest.Build(t, searchtest.Of(`{"mappings":{"properties":{"k":{"type":"keyword"}}}}`,
			`{"k":["`+strings.Join(words, `","`)+`"]}`), searchtest.Options{})
	})
	terms := x.Shards[0][0].Field("k").Terms()
	var words []string
	for c := terms.Cursor(); c.Next(); {
		words = append(words, string(c.Term()))
	}
	return terms, words
}

// check compares an automaton, walking and term by term, with a function that returns edits or -1.
func check(t *rapid.T, a *automaton.Automaton, edits func(string) int) {
	terms, words := dictionary(t)
	var got, want []string
	for c, n := range a.Near(terms, func() {}) {
		got = append(got, fmt.Sprint(string(c.Term()), n))
	}
	for _, word := range words {
		n := edits(word)
		if n >= 0 {
			want = append(want, fmt.Sprint(word, n))
		}
		if a.Accepts([]byte(word)) != (n >= 0) {
			t.Fatalf("%s: is wrong about %q", a.Key(), word)
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%s: finds %q, want %q", a.Key(), got, want)
	}
}

func exactly(accepts func(string) bool) func(string) int {
	return func(word string) int {
		if accepts(word) {
			return 0
		}
		return -1
	}
}

func distance(a, b []rune, swaps bool) int {
	var d [10][10]int
	for i := range len(a) + 1 {
		for j := range len(b) + 1 {
			if d[i][j] = i + j; i == 0 || j == 0 {
				continue
			}
			if d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1]); a[i-1] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-1][j-1])
			}
			if swaps && i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-2][j-2]+1)
			}
		}
	}
	return d[len(a)][len(b)]
}

func TestFuzzyAgreesWithEditDistance(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.SliceOfN(rapid.SampledFrom(letters), 0, 7).Draw(t, "word")
		most, prefix, swaps := rapid.IntRange(0, 2).Draw(t, "edits"), rapid.IntRange(0, 2).Draw(t, "prefix"), rapid.Bool().Draw(t, "swaps")
		check(t, automaton.Fuzzy(string(word), most, prefix, swaps), func(term string) int {
			fixed := min(prefix, len(word))
			if rest, ok := strings.CutPrefix(term, string(word[:fixed])); ok && distance(word[fixed:], []rune(rest), swaps) <= most {
				return distance(word[fixed:], []rune(rest), swaps)
			}
			return -1
		})
	})
}

// drawPattern returns an expression that Go reads alike.
func drawPattern(t *rapid.T, depth int) string {
	if depth == 0 {
		return rapid.SampledFrom([]string{"a", "b", "é", "\U0001F600", ".", "[^a]", "[B-b]", "[aè]", `\W`, "()"}).Draw(t, "atom")
	}
	form := rapid.SampledFrom([]string{"XX", "XXX", "(X|X)", "(X)*", "(X)+", "(X)?", "(X){2}", "(X){1,3}", "(X){2,}", "X.*"}).Draw(t, "form")
	return regexp.MustCompile("X").ReplaceAllStringFunc(form, func(string) string { return drawPattern(t, rapid.IntRange(0, depth-1).Draw(t, "depth")) })
}

func whole(pattern string) func(string) bool {
	return regexp.MustCompile("^(" + pattern + ")$").MatchString
}

func TestRegexpAgreesWithGo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, q := drawPattern(t, 3), drawPattern(t, 2)
		inP, inQ := whole(p), whole(q)
		check(t, automaton.Regexp(p, allSyntax, false, regular.DefaultStates), exactly(inP))
		check(t, automaton.Regexp("a("+p+"&~("+q+"))|#", allSyntax, false, regular.DefaultStates), exactly(func(word string) bool {
			rest, ok := strings.CutPrefix(word, "a")
			return ok && inP(rest) && !inQ(rest)
		}))
	})
}

func TestWildcardAgreesWithGo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern, fold := rapid.StringOfN(rapid.SampledFrom([]rune("abBé**?")), 0, 6, -1).Draw(t, "pattern"), rapid.Bool().Draw(t, "fold")
		flags := map[bool]string{true: "(?i)"}[fold]
		check(t, automaton.Wildcard(pattern, fold), exactly(whole(flags+strings.NewReplacer("*", ".*", "?", ".").Replace(pattern))))
		check(t, automaton.Prefix(pattern, fold), exactly(whole(flags+regexp.QuoteMeta(pattern)+".*")))
	})
}

func TestIntervals(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from, to := rapid.StringMatching(`\d{1,4}`).Draw(t, "from"), rapid.StringMatching(`\d{1,4}`).Draw(t, "to")
		x, _ := strconv.Atoi(from)
		y, _ := strconv.Atoi(to)
		a := automaton.Regexp("<"+from+"-"+to+">", allSyntax, false, regular.DefaultStates)
		for _, n := range []int{x - 1, x, x + 1, y - 1, y, y + 1, (x + y) / 2, 0, 9, 10, 99, 100} {
			for width := 1; width <= 5 && n >= 0; width++ {
				text := fmt.Sprintf("%0*d", width, n)
				if want := min(x, y) <= n && n <= max(x, y) && (len(from) != len(to) || len(text) == len(to)); a.Accepts([]byte(text)) != want {
					t.Fatalf("%v is wrong about %s", a, text)
				}
			}
		}
	})
}

func TestRefusals(t *testing.T) {
	for pattern, want := range map[string]string{
		"(a": "position 2: expected )", "a)": "closes no group", "[b-a]": "backwards", "a{3,2}": "more than", `\q`: "not a class",
		"<a>": "not an interval", "a|": "ends too soon", ".*a.{20}": "too complex", "a{2000000000}": "too complex",
		strings.Repeat("a", regular.MaxLength+1): "longer than the limit",
	} {
		err := fault.Try(func() { automaton.Regexp(pattern, allSyntax, false, regular.DefaultStates) })
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: got %v, want %q", pattern, err, want)
		}
	}
}

func FuzzPatterns(f *testing.F) {
	for _, seed := range []string{`a(b|é)*[^a-c\d]{1,2}`, `~(a.*)&<1-20>@"x"#`, `*a?\*`, "a+&b+"} {
		f.Add(seed, true)
	}
	terms, words := dictionary(f)
	f.Fuzz(func(t *testing.T, pattern string, fold bool) {
		all := []*automaton.Automaton{automaton.Fuzzy(pattern, 2, 0, fold)}
		_ = fault.Try(func() { all = append(all, automaton.Regexp(pattern, allSyntax, fold, 100)) })
		_ = fault.Try(func() { all = append(all, automaton.Wildcard(pattern, fold)) })
		for _, a := range all {
			var found []string
			for c := range a.Terms(terms, func() {}) {
				found = append(found, string(c.Term()))
			}
			if !slices.Equal(found, slices.DeleteFunc(slices.Clone(words), func(w string) bool { return !a.Accepts([]byte(w)) })) {
				t.Fatalf("%s: walking finds other terms than testing each", a.Key())
			}
		}
	})
}
