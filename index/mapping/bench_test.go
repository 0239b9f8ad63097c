package mapping_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/segment"
)

const sampleConfig = `{"mappings":{"properties":{"time":{"type":"date"},"ip":{"type":"ip"},"status":{"type":"short"},
	"ratio":{"type":"float"},"ok":{"type":"boolean"},"at":{"type":"geo_point"},"via":{"type":"geo_point"},
	"request":{"type":"text","copy_to":"all","fields":{"keyword":{"type":"keyword","ignore_above":256}}},"all":{"type":"text"},
	"hops":{"type":"nested","properties":{"host":{"type":"keyword","normalizer":"lowercase"}}}}}}`

func sampleDocs() (docs [][]byte) {
	for i := range 100 {
		docs = append(docs, fmt.Appendf(nil, `{"_id":"doc%d","time":"2015-05-17T10:05:%02dZ","ip":"10.48.250.%d","status":%d,"ratio":0.%d,`+
			`"ok":true,"at":{"lat":42.5%d,"lon":1.65362},"via":"1.5,2.5","request":"\/images\/%s.png","hops":[{"host":"A"},{"host":"b"}]}`,
			i, i%60, i, 200+i, i, i, strings.Repeat("x", i%30)))
	}
	return docs
}

// firstPass returns a function that does to the next document what a build does to every record.
func firstPass(t testing.TB, config string, docs [][]byte) func() {
	m := mustConfig(t, config, mapping.OpenSearch).Mapping
	p, inference := m.NewParser(), m.NewInference()
	var doc segment.Document
	i, fallbackID := 0, []byte("1")
	return func() {
		meta := mapping.Meta{ID: fallbackID}
		err := p.Scan(docs[i])
		if id, found, _ := p.Take("_id"); found {
			meta.ID = id
		}
		for _, key := range []string{"_index", "_routing", "_version", "_type", "_mapping"} {
			_, _, _ = p.Take(key)
		}
		complete := false
		if err == nil {
			complete, err = p.Parse(meta, &doc)
		}
		if err != nil {
			t.Fatal(err)
		}
		if !complete {
			inference.Observe(p, mapping.Place{Ordinal: int64(i)})
		}
		if i++; i == len(docs) {
			i = 0
		}
	}
}

func TestParseDoesNotAllocate(t *testing.T) {
	for _, config := range []string{sampleConfig, ""} {
		docs := sampleDocs()
		next := firstPass(t, config, docs)
		all := func() {
			for range docs {
				next()
			}
		}
		if n := testing.AllocsPerRun(2, all); n > 0 {
			t.Errorf("%.20q: %v allocations for %d documents", config, n, len(docs))
		}
	}
}

func BenchmarkParse(b *testing.B) {
	run := func(name, config string, docs [][]byte) {
		size := 0
		for _, doc := range docs {
			size += len(doc)
		}
		for _, c := range [][2]string{{"mapped", config}, {"unmapped", ""}} {
			b.Run(name+"/"+c[0], func(b *testing.B) {
				next := firstPass(b, c[1], docs)
				b.SetBytes(int64(size / len(docs)))
				b.ReportAllocs()
				for b.Loop() {
					next()
				}
			})
		}
	}
	run("sample", sampleConfig, sampleDocs())
	if os.Getenv("SHARED_DATA") != "" {
		for _, name := range []string{"text", "logs", "places"} {
			run(name, string(oracle.CorpusConfig(b, name)), oracle.Corpus(b, name, 5000))
		}
	}
}
