package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/query"
)

// classQuery is terms and phrases that must, may or must not match.
type classQuery struct {
	class, text string
	clauses     []clause
}

type clause struct {
	occur  byte   // +, - or ?
	tokens string // as a [tokenizer] writes them
	text   string // of a phrase
}

func (c clause) isPhrase() bool { return strings.Contains(c.tokens, " ") }

// line returns the query as the libraries read it.
func (q classQuery) line() string {
	var clauses []string
	for _, c := range q.clauses {
		clauses = append(clauses, string(c.occur)+c.tokens)
	}
	return strings.Join(clauses, "\t") + "\n"
}

func (q classQuery) typed() query.Query {
	var all query.Bool
	lists := map[byte]*[]query.Query{'+': &all.Must, '?': &all.Should, '-': &all.MustNot}
	for _, c := range q.clauses {
		term, _ := url.PathUnescape(c.tokens)
		var leaf query.Query = query.Term{Field: searchField, Value: term}
		if c.isPhrase() {
			leaf = query.MatchPhrase{Field: searchField, Text: c.text}
		}
		if len(q.clauses) == 1 {
			return leaf
		}
		*lists[c.occur] = append(*lists[c.occur], leaf)
	}
	return all
}

var clauseSyntax = regexp.MustCompile(`([-+]?)(?:"([^"]*)"|(\S+))`)

// parseQuery reads +must, -not and "a phrase". It reports false if nothing is left that could match.
func (t *tokenizer) parseQuery(class, text string) (q classQuery, ok bool, err error) {
	q = classQuery{class: class, text: text}
	for _, match := range clauseSyntax.FindAllStringSubmatch(text, -1) {
		occur, phrase, word := cmp.Or(match[1], "?")[0], match[2], match[3]
		tokens, err := t.appendText(nil, t.field.QuoteAnalyzer, []byte(phrase+word))
		if err != nil {
			return q, false, err
		}
		parts := strings.FieldsFunc(string(tokens), func(r rune) bool { return r == ' ' })
		if phrase != "" && len(parts) > 0 {
			parts = []string{strings.Trim(string(tokens), " ")}
		}
		for _, part := range parts {
			q.clauses, ok = append(q.clauses, clause{occur, part, phrase}), ok || occur != '-'
		}
	}
	return q, ok, nil
}

// byClass yields the indexes of each class's queries, in order of name.
func byClass(queries []classQuery) iter.Seq2[string, []int] {
	members := map[string][]int{}
	for i, q := range queries {
		members[q.class] = append(members[q.class], i)
	}
	return func(yield func(string, []int) bool) {
		for _, name := range slices.Sorted(maps.Keys(members)) {
			if !yield(name, members[name]) {
				return
			}
		}
	}
}

// classQueries returns the given queries, and those derived from the corpus.
func (s *searchSuite) classQueries(c *corpus, config *mapping.Config) ([]classQuery, error) {
	t, err := newTokenizer(config)
	if err != nil {
		return nil, err
	}
	path, given := s.Queries, []byte(nil)
	if shared := os.Getenv("SHARED_DATA"); path == "" && shared != "" {
		path = filepath.Join(shared, "corpora", "queries.ndjson")
	}
	if path != "" {
		if given, err = os.ReadFile(s.locate(path)); err != nil {
			return nil, err
		}
	}
	d := deriver{tokenizer: t, rng: rand.New(rand.NewPCG(1, 2))}
	if err := d.read(given); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	err = d.derive(c)
	return d.queries, err
}

const (
	leastQueries  = 10     // in a class
	ownQueries    = 20     // that are derived for each of the classes term and long
	sampleRecords = 20_000 // that they are derived from
)

// deriver adds queries by a seeded rule, from the words of a sample of a corpus.
type deriver struct {
	*tokenizer
	rng     *rand.Rand
	texts   [][]string
	queries []classQuery
}

func (d *deriver) read(given []byte) error {
	for lines := json.NewDecoder(bytes.NewReader(given)); lines.More(); {
		var line struct {
			Query string
			Tags  []string
		}
		if err := lines.Decode(&line); err != nil {
			return err
		}
		if len(line.Tags) == 0 {
			return fmt.Errorf("the query %q has no tag", line.Query)
		}
		if err := d.add(line.Tags[0], line.Query); err != nil {
			return err
		}
	}
	return nil
}

func (d *deriver) add(class, text string) error {
	q, ok, err := d.parseQuery(class, text)
	if ok {
		d.queries = append(d.queries, q)
	}
	return err
}

func (d *deriver) derive(c *corpus) error {
	const shortest, longest = 8, 20 // the words of a long query
	docs, err := d.sample(c)
	if err != nil {
		return err
	}
	// Terms range from the most frequent word to the rarest, with ranks that rise by one factor.
	words := slices.SortedFunc(maps.Keys(docs), func(a, b string) int { return cmp.Or(docs[b]-docs[a], cmp.Compare(a, b)) })
	for i := 1; i <= ownQueries; i++ {
		rank := int(math.Pow(float64(len(words)), float64(i)/ownQueries)) - 1
		long := d.stretch(d.pick(d.texts), shortest+d.rng.IntN(longest-shortest+1))
		err = errors.Join(err, d.add("term", words[max(rank, 0)]), d.add("long", long))
	}
	for class, members := range byClass(d.queries) {
		for n := len(members); n < leastQueries; n++ {
			err = errors.Join(err, d.add(class, d.imitate(d.queries[members[n%len(members)]])))
		}
	}
	return err
}

// sample keeps the words of evenly spaced records, and returns how many of those have each.
func (d *deriver) sample(c *corpus) (docs map[string]int, err error) {
	docs, n := map[string]int{}, int64(0)
	for line := range c.lines {
		if n++; n%(c.records/sampleRecords+1) != 0 {
			continue
		}
		tokens, err := d.appendRecord(nil, line)
		if err != nil {
			return nil, err
		}
		if words := strings.Fields(string(tokens)); len(words) > 0 {
			d.texts = append(d.texts, words)
			for _, word := range slices.Compact(slices.Sorted(slices.Values(words))) {
				docs[word]++
			}
		}
	}
	if len(docs) == 0 {
		return nil, fmt.Errorf("the corpus has no words in the field %q", searchField)
	}
	return docs, nil
}

func (d *deriver) pick(texts [][]string) []string { return texts[d.rng.IntN(len(texts))] }

// stretch returns up to n words in a row.
func (d *deriver) stretch(words []string, n int) string {
	n = min(n, len(words))
	return strings.Join(words[d.rng.IntN(len(words)-n+1):][:n], " ")
}

// imitate returns a query of the same form, with the words of one text. What must not match is from another.
func (d *deriver) imitate(q classQuery) string {
	var clauses []string
	text := d.pick(d.texts)
	for _, c := range q.clauses {
		from := text
		if c.occur == '-' {
			from = d.pick(d.texts)
		}
		words := d.stretch(from, len(strings.Fields(c.tokens)))
		if c.isPhrase() {
			words = `"` + words + `"`
		}
		clauses = append(clauses, strings.TrimPrefix(string(c.occur), "?")+words)
	}
	return strings.Join(clauses, " ")
}
