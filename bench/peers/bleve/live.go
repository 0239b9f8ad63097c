package main

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/search/query"
	index "github.com/blevesearch/bleve_index_api"
)

// request is a line of the write suite.
type request struct {
	Verb, Dir, Plan, Sample string
	Fields                  []property
	Lanes                   []string
	Share                   int
	Check                   bool
	Terms                   []struct{ Field, Text string }
}

type write struct {
	id     string
	source []byte
}

// live is an index that takes writes by id. A batch returns once it is on disk, which is scorch's default.
type live struct {
	ix        bleve.Index
	fields    []property
	lanes     [][]write
	sample    []write
	batchSize int
}

func (l *live) serve() {
	debug.SetGCPercent(400) // bleve makes much garbage
	for requests := json.NewDecoder(os.Stdin); ; {
		var r request
		err := requests.Decode(&r)
		if errors.Is(err, io.EOF) {
			return
		}
		check(err)
		reply := map[string]any{}
		switch r.Verb {
		case "open":
			l.open(r)
		case "load":
			l.load(r.Share)
		case "get":
			l.get(r.Check)
		case "count":
			reply = l.count(r)
		case "close":
			check(l.ix.Close())
		default:
			log.Fatal("unknown request: ", r.Verb)
		}
		check(json.NewEncoder(os.Stdout).Encode(reply))
	}
}

func (l *live) open(r request) {
	*l = live{fields: r.Fields, sample: readWrites(r.Sample)}
	must(fmt.Sscanf(r.Plan, "batches of %d", &l.batchSize))
	for _, path := range r.Lanes {
		l.lanes = append(l.lanes, readWrites(path))
	}
	mapping := bleve.NewIndexMapping()
	mapping.ScoringModel, mapping.DefaultMapping = index.BM25Scoring, bleve.NewDocumentStaticMapping()
	l.ix = must(bleve.New(filepath.Join(r.Dir, "index"), mapping))
}

func readWrites(path string) []write {
	file := bytes.NewBuffer(must(os.ReadFile(path)))
	number := func() int { return int(binary.BigEndian.Uint32(file.Next(4))) }
	writes := make([]write, number())
	for i := range writes {
		writes[i].id = string(file.Next(number()))
		writes[i].source = file.Next(number())
	}
	return writes
}

func (l *live) load(share int) {
	var writers sync.WaitGroup
	for _, lane := range l.lanes {
		writers.Go(func() {
			batch, writes := l.ix.NewBatch(), lane[:len(lane)/share]
			for i, w := range writes {
				check(batch.IndexAdvanced(newDocument(w, l.fields)))
				if (i+1)%l.batchSize == 0 || i+1 == len(writes) {
					check(l.ix.Batch(batch))
					batch.Reset()
				}
			}
		})
	}
	writers.Wait()
}

func (l *live) get(compare bool) {
	reader := must(must(l.ix.Advanced()).Reader())
	for _, w := range l.sample {
		var source []byte
		if doc := must(reader.Document(w.id)); doc != nil {
			doc.VisitFields(func(f index.Field) {
				if f.Name() == sourceField {
					source = f.Value()
				}
			})
		}
		if source == nil || compare && !bytes.Equal(source, w.source) {
			log.Fatal("a get has the wrong source: ", w.id)
		}
	}
	check(reader.Close())
}

func (l *live) count(r request) map[string]any {
	var matches []uint64
	for _, term := range r.Terms {
		search := bleve.NewSearchRequestOptions(&query.TermQuery{Term: term.Text, FieldVal: term.Field}, 0, 0, false)
		matches = append(matches, must(l.ix.Search(search)).Total)
	}
	stats, _ := l.ix.StatsMap()["index"].(map[string]any)
	return map[string]any{"documents": must(l.ix.DocCount()), "segments": stats["num_root_filesegments"], "matches": matches}
}
