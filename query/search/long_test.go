package search_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/searchtest"
)

func TestPhrasesInLongDocuments(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	words := func(n int) string {
		var text strings.Builder
		for range n {
			text.WriteString([]string{"a ", "a ", "a ", "b ", "c "}[r.IntN(5)])
		}
		return text.String()
	}
	var texts, docs []string
	for i, length := range []int{9000, 3000, 20, 9000, 9000, 0, 2000} {
		texts = append(texts, words(length))
		docs = append(docs, fmt.Sprintf(`{"f":%q}`, texts[i]))
	}
	ix := indexOf("i", searchtest.Build(t, searchtest.Of("", docs...), searchtest.Options{}))
	for range 100 {
		phrase, matches, wanted := words(2+r.IntN(10)), 0, []string(nil)
		for _, text := range texts {
			times := 0
			for at := range text {
				if strings.HasPrefix(text[at:], phrase) {
					times++
				}
			}
			if times > 0 {
				matches, wanted = matches+1, append(wanted, fmt.Sprintf("phraseFreq=%d.0", times))
			}
		}
		for options, wanted := range map[string][]string{`"size":0`: nil, `"explain":true,"_source":false`: wanted} {
			got, err := answer(t.Context(), fmt.Sprintf(`{%s,"query":{"match_phrase":{"f":%q}}}`, options, phrase), ix)
			for _, want := range append(wanted, fmt.Sprintf(`"total":{"value":%d,`, matches)) {
				if err != nil || !strings.Contains(got, want) {
					t.Fatalf("%q with %s lacks %s: %v %.300s", phrase, options, want, err, got)
				}
			}
		}
	}
}

func TestAFieldComesOnceInItsLastFormat(t *testing.T) {
	ix := indexOf("i", searchtest.Build(t, searchtest.Of("", `{"a":"2020-01-02","b":1}`), searchtest.Options{}))
	got, err := answer(t.Context(), `{"_source":false,"docvalue_fields":["b"],"fields":["*","b",{"field":"a","format":"yyyy"}]}`, ix)
	if want := `"fields":{"b":[1],"a":["2020"]}`; err != nil || !strings.Contains(got, want) {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestManyFieldsGiveWhatEachGivesAlone(t *testing.T) {
	mappings := `{"mappings":{"properties":{"other":{"type":"alias","path":"o.k"},"flat":{"type":"flattened"},"o":{"properties":{"k":{"type":"keyword"}}},
		"t":{"type":"text","fields":{"n":{"type":"token_count","analyzer":"standard"}}},` + repeated(200, `"f%d":{"type":"long"}`) + `}}}`
	corpus := searchtest.Of(mappings, `{"f7":1,"o.k":"a","t":"b c"}`, `{"o":{"k":"d"},"flat":{"x":"y"},"f199":[2,3]}`, `{}`)
	ix := indexOf("i", searchtest.Build(t, corpus, searchtest.Options{}))
	want, err := answer(t.Context(), `{"_source":false,"fields":["f199","f7","flat","o.k","other","t","t.n"]}`, ix)
	expect.Success(t, err)
	got, err := answer(t.Context(), `{"_source":false,"fields":["f199","f7","flat","o.k","other","t","t.n","f*"]}`, ix)
	expect.Success(t, err)
	if got != want || !strings.Contains(got, `"other":["d"]`) {
		t.Errorf("got %s, want %s", got, want)
	}
}
