package mapping_test

import (
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/index/mapping"
)

func compose(laterRulesFirst bool, bodies ...string) string {
	c := mapping.Composition{LaterRulesFirst: laterRulesFirst}
	for _, body := range bodies {
		if err := c.Add([]byte(body)); err != nil {
			return err.Error()
		}
	}
	return string(c.Body())
}

func TestComposition(t *testing.T) {
	const below, above = `{"mappings":{"dynamic_templates":[{"a":1},{"b":1}]}}`, `{"mappings":{"dynamic_templates":[{"c":2},{"a":2}]}}`
	for _, c := range [][2]string{
		{compose(false), `{}`},
		{compose(false, ``, `{"other":1}`), `{"other":1}`},
		{compose(false, `{"settings":{"a":1,"b":{"c":[2]},"d":3}}`, `{"settings":{"index":{"a":4,"d":null}}}`), `{"settings":{"index.a":"4","index.b.c":["2"],"index.d":null}}`},
		{compose(false, `{"aliases":{"a":{"routing":"1"},"b":{}}}`, `{"aliases":{"a":{}}}`), `{"aliases":{"a":{},"b":{}}}`},
		{
			compose(false, `{"mappings":{"properties":{"o":{"type":"nested","properties":{"a":{"type":"text","norms":false},"b":{"type":"ip"}}}}}}`,
				`{"mappings":{"properties":{"o.a":{"type":"long"}}}}`),
			`{"mappings":{"properties":{"o":{"properties":{"a":{"type":"long"},"b":{"type":"ip"}},"type":"nested"}}}}`,
		},
		{compose(false, `{"mappings":{"_meta":{"a":{"b":9007199254740993}}}}`, `{"mappings":{"_meta":{"a":{"c":2}}}}`), `{"mappings":{"_meta":{"a":{"b":9007199254740993,"c":2}}}}`},
		{compose(false, below, above), `{"mappings":{"dynamic_templates":[{"a":2},{"b":1},{"c":2}]}}`},
		{compose(true, below, above), `{"mappings":{"dynamic_templates":[{"c":2},{"a":2},{"b":1}]}}`},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s\nwant %s", c[0], c[1])
		}
	}
	if got := compose(false, `{"mappings":{"properties":{"a":{"type":"ip"}}}}`, `{"mappings":{"properties":{"a.b":{"type":"ip"}}}}`); !strings.HasPrefix(got, `field "a": is an object in one`) {
		t.Errorf("an object over a field: %s", got)
	}
}

func FuzzComposition(f *testing.F) {
	f.Add(`{"settings":{"a":null},"mappings":{"properties":{"a.b":{"type":"ip"}},"dynamic_templates":[{"a":{}}]}}`, `{"mappings":{"properties":{"a":{"enabled":false}}}}`)
	f.Fuzz(func(t *testing.T, lower, upper string) {
		if once := compose(false, lower, upper); strings.HasPrefix(once, "{") {
			_, _ = mapping.ParseConfig([]byte(once), mapping.Options{})
			if again := compose(false, lower, upper); again != once {
				t.Errorf("%s, and then %s", once, again)
			}
		}
	})
}
