// Command bleve is bleve as a peer. library.go describes the protocol of the search suite, and engine.go that of the write suite.
// It is a module of its own, so that only those who run it compile bleve.
package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/analysis"
	"github.com/blevesearch/bleve/v2/index/scorch"
	"github.com/blevesearch/bleve/v2/registry"
	"github.com/blevesearch/bleve/v2/search/query"
	index "github.com/blevesearch/bleve_index_api"
)

const field = "text"

func main() {
	if os.Args[1] == "write" {
		new(live).serve()
		return
	}
	check(registry.RegisterAnalyzer("spaces", func(map[string]any, *registry.Cache) (analysis.Analyzer, error) { return spaces{}, nil }))
	if dir := filepath.Join(os.Args[2], "index"); os.Args[1] == "index" {
		build(dir, os.Args[3:])
	} else {
		serve(dir, os.Args[3])
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// spaces splits at each space. An empty token only takes up a position.
type spaces struct{}

func (spaces) Analyze(text []byte) analysis.TokenStream {
	words := bytes.Split(text, []byte(" "))
	tokens, stream := make([]analysis.Token, len(words)), make(analysis.TokenStream, 0, len(words))
	for i, word := range words {
		if len(word) > 0 {
			tokens[i] = analysis.Token{Term: word, Position: i + 1}
			stream = append(stream, &tokens[i])
		}
	}
	return stream
}

// build makes one segment of the documents that are not deleted.
func build(dir string, parts []string) {
	text, mapping := bleve.NewTextFieldMapping(), bleve.NewIndexMapping()
	text.Analyzer, text.Store, text.DocValues, text.IncludeInAll = "spaces", false, false, false
	mapping.ScoringModel, mapping.DefaultMapping = index.BM25Scoring, bleve.NewDocumentStaticMapping()
	mapping.DefaultMapping.AddFieldMappingsAt(field, text)
	ix := must(bleve.New(dir, mapping))
	batch, doc := ix.NewBatch(), 0
	for _, part := range parts {
		for line := range strings.Lines(string(must(os.ReadFile(part)))) {
			if doc++; line[0] != '-' {
				check(batch.Index(strconv.Itoa(doc-1), map[string]string{field: line[1 : len(line)-1]}))
			}
			if batch.Size() == 40_000 {
				check(ix.Batch(batch))
				batch.Reset()
			}
		}
	}
	check(ix.Batch(batch))
	engine := must(ix.Advanced()).(*scorch.Scorch)
	check(errors.Join(engine.ForceMerge(context.Background(), nil), ix.Close()))
}

func serve(dir, queryFile string) {
	ix := must(bleve.OpenUsing(dir, map[string]any{"read_only": true}))
	var queries []query.Query
	for line := range strings.Lines(string(must(os.ReadFile(queryFile)))) {
		queries = append(queries, parse(strings.TrimSuffix(line, "\n")))
	}
	lines := bufio.NewScanner(os.Stdin)
	for lines.Buffer(nil, 1<<30); lines.Scan(); {
		fmt.Println(reply(ix, queries, strings.Fields(lines.Text())))
	}
}

func parse(line string) query.Query {
	var last query.Query
	all := bleve.NewBooleanQuery()
	for clause := range strings.SplitSeq(line, "\t") {
		if last = (&query.TermQuery{Term: clause[1:], FieldVal: field}); strings.Contains(clause, " ") {
			last = bleve.NewPhraseQuery(strings.Split(clause[1:], " "), field)
		}
		switch clause[0] {
		case '+':
			all.AddMust(last)
		case '-':
			all.AddMustNot(last)
		default:
			all.AddShould(last)
		}
	}
	if !strings.Contains(line, "\t") && line[0] != '-' {
		return last
	}
	return all
}

func reply(ix bleve.Index, queries []query.Query, words []string) string {
	top := must(strconv.Atoi(words[1]))
	run := func(number string) *bleve.SearchResult {
		request := bleve.NewSearchRequestOptions(queries[must(strconv.Atoi(number))], top, 0, false)
		if top == 0 {
			request.Score = "none"
		}
		return must(ix.Search(request))
	}
	if words[0] == "answer" {
		result := run(words[3])
		if words[2] == "none" {
			result.Total = 0 // bleve always counts
		}
		text := fmt.Sprint(result.Total)
		for _, hit := range result.Hits {
			text += fmt.Sprint(" ", hit.ID, " ", hit.Score)
		}
		return text
	}
	least, rounds, start, done := time.Duration(must(strconv.Atoi(words[3]))), words[4:], time.Now(), 0
	for round := 0; done == 0 || time.Since(start) < least; round++ {
		for number := range strings.SplitSeq(rounds[round%len(rounds)], ",") {
			run(number)
			done++
		}
	}
	return strconv.Itoa(int(time.Since(start)) / done)
}
