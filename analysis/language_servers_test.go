//go:build servers

package analysis

import (
	"encoding/json"
	"go/scanner"
	"go/token"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/shardsmith/shardsmith/analysis/internal/stopwords"
	"github.com/shardsmith/shardsmith/internal/oracle"
)

func lettersOnly(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M) && r != '\'' })
}

// affixesIn returns the words in the string literals of a Go file.
func affixesIn(t *testing.T, path string) (affixes []string) {
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile(path, -1, len(source)), source, nil, 0)
	for _, kind, literal := s.Scan(); kind != token.EOF; _, kind, literal = s.Scan() {
		if text, err := strconv.Unquote(literal); err == nil && kind == token.STRING {
			affixes = append(affixes, lettersOnly(text)...)
		}
	}
	return affixes
}

// seededWord joins a part of a real word, or none, with letters and affixes.
func seededWord(rng *rand.Rand, words, affixes []string) string {
	letters := func() []rune { return []rune(words[rng.IntN(len(words))]) }
	start := letters()
	word := string(start[:rng.IntN(len(start)+1)*min(rng.IntN(5), 1)])
	for range 1 + rng.IntN(1+rng.IntN(4)) {
		switch other := letters(); rng.IntN(12) {
		case 0:
			word += string(other[rng.IntN(len(other))])
		case 1:
			word += string(other[rng.IntN(len(other)):])
		case 2:
			word = affixes[rng.IntN(len(affixes))] + word
		case 3:
			word += []string{"𝐚", "1", "'", "é", "U", "\ufffd", "-", ""}[min(rng.IntN(24), 7)] + lastLetter(word)
		default:
			word += affixes[rng.IntN(len(affixes))]
		}
	}
	return word
}

func lastLetter(word string) string { return string([]rune(word)[max(len([]rune(word))-1, 0):]) }

// TestServersOnStemmers gives each stemmer its language's words in the corpus, and seeded ones.
func TestServersOnStemmers(t *testing.T) {
	library, err := exec.Command("go", "list", "-f", "{{.Dir}}", "github.com/blevesearch/snowballstem").Output()
	if err != nil {
		t.Fatal(err)
	}
	vocabularies := map[string]map[string]bool{}
	for _, s := range stemmerSamples {
		vocabularies[s.code] = map[string]bool{}
	}
	for _, line := range oracle.Corpus(t, "multilingual", size(6000, -1)) {
		var doc document
		if err := json.Unmarshal(line, &doc); err != nil {
			t.Fatal(err)
		}
		if code, _, _ := strings.Cut(doc.Lang, "-"); vocabularies[code] != nil {
			for _, word := range lettersOnly(strings.ToLower(doc.Text)) {
				vocabularies[code][word] = true
			}
		}
	}
	settings, names, texts := caseSettings{}, map[string]string{}, map[string][]string{}
	for i, s := range stemmerSamples {
		var affixes []string
		for file := range strings.FieldsSeq(s.files) {
			if path := filepath.Join("internal", "language", file); strings.HasSuffix(file, ".go") {
				affixes = append(affixes, affixesIn(t, path)...)
			} else {
				affixes = append(affixes, affixesIn(t, filepath.Join(strings.TrimSpace(string(library)), file, file+"_stemmer.go"))...)
			}
		}
		rng, words := rand.New(rand.NewPCG(9, uint64(i))), slices.Sorted(maps.Keys(vocabularies[s.code]))
		if s.files == "kstem.go" {
			dictionary, _ := os.ReadFile("internal/language/kstem.txt")
			words = append(words, lettersOnly(string(dictionary))...)
		}
		if len(words) == 0 {
			words = affixes // The corpus lacks the language.
		}
		rng.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
		sample := slices.Clone(words[:min(len(words), size(200, len(words)))])
		for range size(800, 15_000) {
			sample = append(sample, seededWord(rng, words, affixes))
		}
		for stemmer := range strings.FieldsSeq(s.stemmers) {
			names[stemmer] = settings.add(t, stemmerCase(stemmer))
			for line := range slices.Chunk(sample, 10) {
				texts[stemmer] = append(texts[stemmer], strings.Join(line, " "))
			}
		}
	}
	oracle.Each(t, func(t *testing.T, s oracle.Server) {
		server := newComparison(t, s, settings)
		for stemmer, name := range names {
			t.Run(stemmer, func(t *testing.T) {
				t.Parallel()
				server.compareCase(t, stemmerCase(stemmer), name, texts[stemmer])
			})
		}
	})
}

func (c comparison) compareCase(t *testing.T, of serverCase, name string, texts []string) {
	t.Helper()
	a, err := of.build(t, c.lucene())
	if err != nil {
		t.Fatal(err)
	}
	for texts := range slices.Chunk(texts, 1000) {
		if difference := c.difference(t, a, a.PositionGap(), "analyzer", name, texts); difference != "" {
			t.Fatal(difference)
		}
	}
}

func (c comparison) lucene() int {
	if strings.HasPrefix(c.Version, "2.") {
		return 9
	}
	return 10
}

// TestServersOnStopLists gives each list its words of both versions, each also without its last letter.
func TestServersOnStopLists(t *testing.T) {
	files, _ := filepath.Glob("internal/stopwords/lists/*[a-z].txt")
	settings, cases, texts := caseSettings{}, map[string]serverCase{}, map[string][]string{}
	for _, file := range files {
		language := strings.TrimSuffix(filepath.Base(file), ".txt")
		c := filterCase("whitespace", `{"type": "stop", "stopwords": "_`+language+`_"}`)
		if language == "cjk" {
			c.Analyzer = language
		}
		name, words := settings.add(t, c), slices.Concat(stopwords.Of(language, 9), stopwords.Of(language, 10))
		words = slices.Compact(slices.Sorted(slices.Values(words)))
		cases[name], texts[name] = c, []string{strings.Join(words, " ")}
		for _, word := range words[:size(20, len(words))] {
			texts[name] = append(texts[name], strings.TrimSuffix(word, lastLetter(word)))
		}
	}
	if len(cases) < 30 {
		t.Fatalf("only %d lists were found", len(cases))
	}
	oracle.Each(t, func(t *testing.T, s oracle.Server) {
		server := newComparison(t, s, settings)
		for name, c := range cases {
			server.compareCase(t, c, name, texts[name])
		}
	})
}
