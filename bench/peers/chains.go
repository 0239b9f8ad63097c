package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// chain is the work that a row of the analysis table adds to a build. lucene/Chain.java does the same.
type chain struct {
	Name     string   `json:"name"`
	Field    string   `json:"field"` // which is analysed, or sorted by
	Synonyms []string `json:"synonyms,omitempty"`
}

// chainCorpora has the corpus of each chain that does not run on text.
var chainCorpora = map[string]string{"cjk": "multilingual", "sorted": "logs"}

// compareChains gives each row a new JVM, whose compiler then sees only that row's filters.
func (s *buildSuite) compareChains(b *bench) error {
	if b.Config != "" || len(b.Corpus) > 0 {
		return errors.New("--analysis chooses its own corpora from SHARED_DATA")
	}
	if s.Sample < 1 {
		return errors.New("--sample must be at least 1")
	}
	ours, err := installShardsmith(b)
	if err != nil {
		return err
	}
	b.Warmup /= 2 // Six JVMs wait for it.
	for _, name := range s.Chains {
		c, err := b.chainCorpus(name, s.Sample*1e6, ours)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		peer, err := startLucene(b)
		if err != nil {
			return err
		}
		if err := errors.Join(compareBuilds(b, c, []builder{ours, peer}, peer), peer.close()); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// chainCorpus returns about size bytes of records. Only our config has the chain, of which Lucene is told apart.
func (b *bench) chainCorpus(name string, size int, ours *shardsmith) (*corpus, error) {
	all, err := b.corpora(cmp.Or(chainCorpora[name], "text"))
	if err != nil {
		return nil, err
	}
	files := all[0]
	var whole bytes.Buffer
	for _, part := range files.parts {
		if err == nil && whole.Len() < size {
			err = appendPlain(&whole, part)
		}
	}
	text := whole.Bytes()
	if err == nil && name == "cjk" {
		text, err = growCJK(text, size)
	}
	if err != nil {
		return nil, err
	}
	files.name, files.parts = files.name+"/"+name, []string{filepath.Join(b.work, "sample.ndjson")}
	text = text[:bytes.LastIndexByte(text[:min(len(text), size)], '\n')+1]
	if err := writeSynced(files.parts[0], func(w *bufio.Writer) error { _, err := w.Write(text); return err }); err != nil {
		return nil, err
	}
	c, err := b.prepare(files, ours)
	if err != nil {
		return nil, err
	}
	c.chain, c.config = &chain{Name: name, Field: searchField}, filepath.Join(b.work, "chain.json")
	switch name {
	case "sorted":
		c.chain.Field = "@timestamp"
	case "synonyms":
		c.chain.Synonyms = synonymRules(text)
	}
	config, err := c.chain.configure(files.config)
	if err != nil {
		return nil, err
	}
	return c, os.WriteFile(c.config, config, 0o644)
}

// configure returns a create-index body with the chain added.
func (c *chain) configure(path string) ([]byte, error) {
	type object = map[string]any
	var body struct {
		Settings object `json:"settings"`
		Mappings struct {
			Properties map[string]object `json:"properties"`
		} `json:"mappings"`
	}
	text, err := os.ReadFile(path)
	if err := cmp.Or(err, json.Unmarshal(text, &body)); err != nil {
		return nil, err
	}
	field := body.Mappings.Properties[c.Field]
	if field == nil || body.Settings == nil {
		return nil, fmt.Errorf("%s needs settings, and the field %s", path, c.Field)
	}
	if c.Name == "sorted" {
		body.Settings["sort.field"], body.Settings["sort.order"] = c.Field, "desc"
		return json.Marshal(body)
	}
	field["analyzer"] = c.Name
	filter := map[string]object{
		"edge_ngrams": {"type": "edge_ngram", "min_gram": 2, "max_gram": 10},
		"shingles":    {"type": "shingle"},
		"synonyms":    {"type": "synonym", "synonyms": c.Synonyms},
	}[c.Name]
	if filter != nil {
		body.Settings["analysis"] = object{
			"filter":   object{"last": filter},
			"analyzer": object{c.Name: object{"tokenizer": "standard", "filter": []string{"lowercase", "last"}}},
		}
	}
	return json.Marshal(body)
}

// synonymRules joins the most frequent words after the first 200 into 1,000 groups of three. Every tenth has a phrase too.
func synonymRules(text []byte) (rules []string) {
	counts := map[string]int{}
	for word := range bytes.FieldsSeq(text) {
		if !bytes.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' }) {
			counts[string(word)]++
		}
	}
	words := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	for i := 200; i+3 <= min(len(words), 3200); i += 3 {
		rule := strings.Join(words[i:i+3], ", ")
		if len(rules)%10 == 0 {
			rule += ", " + words[len(rules)/10] + " " + words[i]
		}
		rules = append(rules, rule)
	}
	return rules
}

// growCJK repeats the records that are mostly Chinese, Japanese or Korean up to a size, with new ids.
// Each of eight copies in turn has other ideographs, which makes the vocabulary as large as a real one.
func growCJK(text []byte, size int) (grown []byte, err error) {
	var records []map[string]string
	for line := range bytes.Lines(text) {
		var record map[string]string
		if err := json.Unmarshal(line, &record); err != nil {
			return nil, err
		}
		others := strings.Map(func(r rune) rune {
			if unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul) {
				return -1
			}
			return r
		}, record[searchField])
		if 2*len(others) < len(record[searchField]) {
			records = append(records, record)
		}
	}
	if len(records) == 0 {
		return nil, errors.New("the corpus has no CJK text")
	}
	const firstHan, hans = 0x4E00, 0x9FA6 - 0x4E00
	for n := 0; len(grown) < size && err == nil; n++ {
		record, shift := maps.Clone(records[n%len(records)]), rune(n/len(records)%8)
		record["_id"], record[searchField] = fmt.Sprint("cjk-", n), strings.Map(func(r rune) rune {
			if firstHan <= r && r < firstHan+hans {
				return firstHan + (r-firstHan+shift)%hans
			}
			return r
		}, record[searchField])
		var line []byte
		line, err = json.Marshal(record)
		grown = append(append(grown, line...), '\n')
	}
	return grown, err
}
