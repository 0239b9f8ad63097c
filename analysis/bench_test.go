package analysis

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/oracle"
)

// corpusField returns one field of the first limit documents of a shared corpus.
func corpusField(t testing.TB, corpus, field string, limit int) (texts []string) {
	for _, line := range oracle.Corpus(t, corpus, limit) {
		var doc map[string]any
		if err := json.Unmarshal(line, &doc); err != nil {
			t.Fatal(err)
		}
		texts = append(texts, doc[field].(string))
	}
	return texts
}

func benchmark(b *testing.B, analyzer string, texts ...string) {
	a, size := testAnalyzer(b, analyzer), 0
	var values [][]byte
	for _, text := range texts {
		values, size = append(values, []byte(text)), size+len(text)
	}
	var tokens Tokens
	b.ReportAllocs()
	for b.Loop() {
		for _, value := range values {
			a.Analyze(&tokens, value)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*size), "ns/byte")
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(values)), "ns/value")
}

func BenchmarkSample(b *testing.B) {
	prose := strings.Repeat("The harbour's keepers counted 1,250 ships in 1887, and wrote their names in a ledger. ", 8)
	for _, c := range []struct{ name, analyzer, text string }{
		{"short", "standard", "Harbour Lights"},
		{"ascii", "standard", prose},
		{"accents", "standard", prose + "Señor Müller’s café – closed. " + prose},
		{"russian", "standard", strings.Repeat("Смотрители гавани считали корабли и записывали их имена. ", 8)},
		{"chinese", "standard", strings.Repeat("港口的看守人清点船只，并记下它们的名字。", 8)},
		{"english", "english", prose},
		{"german", "german", strings.Repeat("Die Wärter des Hafens zählten die Schiffe und schrieben ihre Namen auf. ", 8)},
		{"cjk", "cjk", strings.Repeat("港口的看守人清点船只。船のリストを書いた。항구의 관리인, ", 8)},
		{"simple", "simple", prose},
		{"whitespace", "whitespace", prose},
	} {
		b.Run(c.name, func(b *testing.B) { benchmark(b, c.analyzer, c.text) })
	}
}

func BenchmarkCorpus(b *testing.B) {
	for _, c := range []struct{ corpus, field, analyzer string }{
		{"text", "text", "standard"},
		{"text", "title", "standard"},
		{"multilingual", "text", "standard"},
		{"text", "text", "english"},
		{"text", "text", "simple"},
		{"text", "text", "whitespace"},
	} {
		b.Run(c.corpus+"."+c.field+"/"+c.analyzer, func(b *testing.B) {
			benchmark(b, c.analyzer, corpusField(b, c.corpus, c.field, 10_000)...)
		})
	}
}
