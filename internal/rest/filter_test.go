package rest

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
)

func filtered(paths, text string) string {
	f, _ := parseFilter(paths)
	if f == nil {
		return text
	}
	return string(f.apply(nil, []byte(text)))
}

const sample = `{"took":9007199254740993,"hits":{"total":2,"hits":[{"_id":"a\"}","_source":{"x.y":[1,{}], "\u00e9":1.0}},{"_id":"b\\"},7]},"none":{}}`

func TestFilterPath(t *testing.T) {
	for paths, want := range map[string]string{
		"took, none":               `{"took":9007199254740993,"none":{}}`,
		"missing,took.x,none.*":    `{}`,
		"hits.hits._id":            `{"hits":{"hits":[{"_id":"a\"}"},{"_id":"b\\"}]}}`,
		"*.t*l":                    `{"hits":{"total":2}}`,
		"**.é":                     `{"hits":{"hits":[{"_source":{"\u00e9":1.0}}]}}`,
		`hits.**.x\.y`:             `{"hits":{"hits":[{"_source":{"x.y":[1,{}]}}]}}`,
		"**.x.y":                   `{}`,
		"**":                       sample,
		",":                        sample,
		"-hits,-took":              `{"none":{}}`,
		"-**._source,-**._id,hits": `{"hits":{"total":2,"hits":[{},{},7]}}`,
	} {
		if got := filtered(paths, sample); got != want {
			t.Errorf("%s: got %s, want %s", paths, got, want)
		}
	}
	if got := filtered("a", `[{"a":1,"b":2},{"b":3}]`); got != `[{"a":1}]` {
		t.Errorf("got %s", got)
	}
	deep := strings.Repeat(`{"a":`, 1005) + "1" + strings.Repeat("}", 1005)
	if got := filtered(strings.Repeat("**.", 500)+"a", deep); got != deep {
		t.Errorf("got %.100s", got)
	}
	_, err := parseFilter(strings.Repeat("a,", maxFilterSteps+1))
	expect.Error(t, err, "more than 1024")
}

func TestPretty(t *testing.T) {
	const want = "{\n  \"a\" : [\n    1,\n    \"{,:\\\"\"\n  ],\n  \"b\" : { },\n  \"c\" : [ ]\n}\n"
	if got := string(appendPretty(nil, []byte(`{"a": [1,"{,:\""],"b":{},"c":[ ]}`))); got != want {
		t.Errorf("got %s", got)
	}
}

// scalars counts the values that hold no others, apart from those that no key leads to.
func scalars(text string) (n int) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var walk func(keyed bool)
	walk = func(keyed bool) {
		token, _ := decoder.Token()
		if _, opens := token.(json.Delim); !opens {
			if keyed {
				n++
			}
			return
		}
		for decoder.More() {
			if token == json.Delim('{') {
				_, _ = decoder.Token()
			}
			walk(keyed || token == json.Delim('{'))
		}
		_, _ = decoder.Token()
	}
	walk(false)
	return n
}

func FuzzFilterPath(f *testing.F) {
	for _, paths := range []string{"hits.hits._id", "**._source.*", `a\.b,-c`, "*"} {
		f.Add(paths, sample)
		f.Add(paths, `[{"a":"\`)
	}
	f.Fuzz(func(t *testing.T, paths, text string) {
		kept, pretty := filtered(paths, text), appendPretty(nil, []byte(text))
		var compact, compactPretty bytes.Buffer
		if json.Compact(&compact, []byte(text)) != nil {
			return // it is enough that they have ended
		}
		if err := json.Compact(&compactPretty, pretty); err != nil || compact.String() != compactPretty.String() {
			t.Fatalf("pretty made %s", pretty)
		}
		if !json.Valid([]byte(kept)) {
			t.Fatalf("got %s", kept)
		}
		if paths = strings.TrimSpace(paths); paths != "" && paths[0] != '-' && !strings.Contains(paths, ",") {
			if rest := filtered("-"+paths, text); scalars(kept)+scalars(rest) != scalars(text) {
				t.Fatalf("%s and %s do not add up", kept, rest)
			}
		}
	})
}
