package meta

import (
	"encoding/json"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/names"
)

func TestPatternsMeetIfSomeNameFitsBoth(t *testing.T) {
	short := []string{""}
	for i := 0; len(short[i]) < 8; i++ {
		short = append(short, short[i]+"a", short[i]+"b")
	}
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.StringMatching(`[ab*]{1,4}`)
		a, b := pattern.Draw(t, "a"), pattern.Draw(t, "b")
		if want := slices.ContainsFunc(short, func(name string) bool { return names.Fits(a, name) && names.Fits(b, name) }); patternsMeet(a, b) != want {
			t.Fatalf("%s and %s: want %v", a, b, want)
		}
	})
}

// A template that is taken must come back from the store as it went in.
func FuzzParseIndexTemplate(f *testing.F) {
	f.Add(`{"index_patterns":"a*","priority":3,"_meta":{"a":1},"template":{"settings":{"query.default_field":["a"],"priority":null},` +
		`"mappings":{"properties":{"a":{"type":"ip"}}},"aliases":{"{index}-a":{"routing":"1","filter":{"term":{"b":1}}}}}}`)
	f.Fuzz(func(t *testing.T, body string) {
		_, _ = ParseTemplate([]byte(body), 0)
		_, _ = ParseComponentTemplate([]byte(body))
		template, err := ParseIndexTemplate([]byte(body))
		if err != nil {
			return
		}
		if _, err = new(State).PutIndexTemplate("a", template, true); err != nil {
			return
		}
		var read IndexTemplate
		stored, err := json.Marshal(template)
		if err != nil || json.Unmarshal(stored, &read) != nil {
			t.Fatalf("%s: %v", stored, err)
		}
		if again, err := json.Marshal(read); err != nil || string(again) != string(stored) {
			t.Fatalf("%s became %s: %v", stored, again, err)
		}
	})
}
