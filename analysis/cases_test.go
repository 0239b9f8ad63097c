package analysis

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/internal/expect"
)

// A serverCase is an analyzer that is compared with the server's, on the multilingual corpus and on random text.
type serverCase struct {
	// Analyzer is a built-in one's name, or a definition as JSON. That may have definitions in place of its parts' names.
	Analyzer string
	// Filters defines, as a JSON object, the filters that another filter refers to. Their names are shared by all cases.
	Filters string
	// Pieces are what most of the random text is made of, with spaces between some.
	Pieces []string
	// Texts are compared as they are.
	Texts []string
	// Language prefers the corpus's documents with this code.
	Language string
	// Lucene, unless it is 0, keeps the case to servers with this major version of it.
	Lucene int
	// Apart sends each text in a request of its own, for a component that carries state from one value to the next.
	Apart bool
	// Short keeps the case to short texts of its pieces.
	Short bool
}

// serverCases is filled by each component's tests, in init.
var serverCases []serverCase

func addCases(cases ...serverCase) { serverCases = append(serverCases, cases...) }

func (c serverCase) String() string { return strings.Join(strings.Fields(c.Analyzer), " ") }

// randomText is of the case's pieces, or at times of tricky ones.
func (c serverCase) randomText(rng *rand.Rand) string {
	if len(c.Pieces) == 0 || !c.Short && rng.IntN(5) == 0 {
		return trickyText(rng)
	}
	var text strings.Builder
	spacing := rng.IntN(4)
	for range rng.IntN(2 << rng.IntN(6)) {
		if text.WriteString(c.Pieces[rng.IntN(len(c.Pieces))]); rng.IntN(3) < spacing {
			text.WriteByte(' ')
		}
	}
	return text.String()
}

// caseSettings is the analysis settings of some cases.
type caseSettings map[string]any

func (s caseSettings) section(kind string) map[string]any {
	if s[kind] == nil {
		s[kind] = map[string]any{}
	}
	return s[kind].(map[string]any)
}

// add defines the analyzer of a case, and returns its name.
func (s caseSettings) add(t testing.TB, c serverCase) string {
	t.Helper()
	if !strings.HasPrefix(c.Analyzer, "{") {
		return c.Analyzer
	}
	if c.Filters != "" {
		maps.Copy(s.section("filter"), parseSettings(t, c.Filters))
	}
	define := func(kind string, part any) any {
		if _, inline := part.(map[string]any); !inline {
			return part
		}
		name := fmt.Sprint(kind, "_", len(s.section(kind)))
		s.section(kind)[name] = part
		return name
	}
	analyzer := parseSettings(t, c.Analyzer)
	for _, kind := range []string{"char_filter", "tokenizer", "filter"} {
		if list, is := analyzer[kind].([]any); is {
			for i := range list {
				list[i] = define(kind, list[i])
			}
		} else if analyzer[kind] != nil {
			analyzer[kind] = define(kind, analyzer[kind])
		}
	}
	return define("analyzer", analyzer).(string)
}

const caseMaxDiff = 50 // of n-grams and shingles

func (c serverCase) build(t testing.TB, lucene int) (*Analyzer, error) {
	t.Helper()
	settings := caseSettings{}
	name := settings.add(t, c)
	r, err := Environment{Lucene: lucene, MaxNgramDiff: new(caseMaxDiff), MaxShingleDiff: new(caseMaxDiff)}.NewRegistry(settings)
	if err != nil {
		return nil, err
	}
	return r.Analyzer(name)
}

// analyzerOf builds what a [serverCase] could have as its Analyzer.
func analyzerOf(t testing.TB, definition string) *Analyzer {
	t.Helper()
	a, err := serverCase{Analyzer: definition}.build(t, 0)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// wantRefusal checks that building an analyzer fails with an error that has a text in it.
func wantRefusal(t *testing.T, definition, text string) {
	t.Helper()
	_, err := serverCase{Analyzer: definition}.build(t, 0)
	expect.Error(t, err, text)
}

// wantTokens checks an analyzer's tokens, which are written as term@position+length[start:end], without a length of 1.
func wantTokens(t *testing.T, definition, text, want string) {
	t.Helper()
	tokens := Tokens{WantOffsets: true, InUnits: true}
	analyzerOf(t, definition).Analyze(&tokens, []byte(text))
	var got []string
	for i, at := range tokens.Offsets {
		length := ""
		if tokens.Length(i) > 1 {
			length = fmt.Sprint("+", tokens.Length(i))
		}
		got = append(got, fmt.Sprintf("%s@%d%s[%d:%d]", tokens.Term(i), tokens.Position(i), length, at.Start, at.End))
	}
	if got := strings.Join(got, " "); got != want || tokens.Err() != nil {
		t.Errorf("%s of %q (error %v):\n got %s\nwant %s", definition, text, tokens.Err(), got, want)
	}
}

func TestEveryComponentHasACase(t *testing.T) {
	used := map[string]bool{}
	settings := caseSettings(parseSettings(t, testSettings))
	for _, name := range testAnalyzers {
		used["analyzer "+name] = true
	}
	for _, c := range serverCases {
		used["analyzer "+settings.add(t, c)] = true
	}
	kinds := map[string][]string{
		"analyzer": slices.Sorted(maps.Keys(builtin.Analyzers)), "tokenizer": slices.Sorted(maps.Keys(builtin.Tokenizers)),
		"filter": slices.Sorted(maps.Keys(builtin.Filters)), "char_filter": slices.Sorted(maps.Keys(builtin.CharFilters)),
	}
	for kind := range kinds {
		for _, definition := range settings.section(kind) {
			p := Params{unread: maps.Clone(definition.(map[string]any))}
			used[kind+" "+p.String("type", "")] = true
			for part := range kinds {
				for _, name := range p.List(part, nil) {
					used[part+" "+name] = true
				}
			}
		}
	}
	for kind, names := range kinds {
		for _, name := range names {
			if !used[kind+" "+name] {
				t.Errorf("no case compares the %s %s with the server's", kind, name)
			}
		}
	}
}

// TestCasesKeepTheContract needs no server: what a caller asks for changes no term, and all columns are sound.
func TestCasesKeepTheContract(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	var bare Tokens
	full := Tokens{WantOffsets: true, WantTypes: true}
	for _, c := range serverCases {
		a, err := c.build(t, c.Lucene)
		if err != nil {
			t.Errorf("%s: %v", c, err)
			continue
		}
		for i := range 10 + len(c.Texts) {
			text := c.randomText(rng)
			if i < len(c.Texts) {
				text = c.Texts[i]
			}
			a.Analyze(&bare, []byte(text))
			a.Analyze(&full, []byte(text))
			if problem := unsound(&bare, &full, text); problem != "" {
				quoted, _ := json.Marshal(text)
				t.Errorf("%s of %.500s: %s", c, quoted, problem)
				break
			}
		}
	}
}

func unsound(bare, full *Tokens, text string) string {
	switch {
	case describe(bare) != describe(full) || !slices.Equal(bare.Lengths, full.Lengths):
		return "the tokens depend on whether offsets and types are wanted"
	case len(bare.Offsets) != 0 || len(full.Offsets) != len(full.Terms):
		return "offsets are not there just when wanted"
	case !slices.IsSorted(full.Positions):
		return "positions go backwards"
	}
	for i, s := range bare.Terms {
		if cap(bare.Bytes) < int(s.End)+Padding || !utf8.Valid(bare.Term(i)) {
			return fmt.Sprintf("the term %q lacks padding or is not UTF-8", bare.Term(i))
		}
		if at := full.Offsets[i]; int(max(at.Start, at.End)) > len(text) {
			return fmt.Sprintf("the offsets %v are outside the text", at)
		}
	}
	return ""
}
