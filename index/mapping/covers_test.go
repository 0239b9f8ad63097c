package mapping_test

import (
	"testing"

	"github.com/shardsmith/shardsmith/segment"
)

func TestCovered(t *testing.T) {
	p := mustMapping(t, `{"properties":{"k":{"type":"keyword"},"g":{"type":"geo_point"},"off":{"enabled":false},
		"copied":{"type":"text","copy_to":"k"},"spilt":{"type":"text","copy_to":"new"},
		"o":{"type":"nested","properties":{"a":{"type":"long"}}},
		"shut":{"dynamic":false,"properties":{"open":{"dynamic":true,"type":"object"},"inner":{"type":"object"}}}}}`).NewParser()
	for source, want := range map[string]bool{
		`{"\u006b":["a"],"g":{"lat":1,"lon":2},"off":{"x":1},"copied":"x"}`: true,
		`{"o":[{"a":1},null],"shut":{"x":1,"inner":{"y":1}}}`:               true,
		`{"x":1}`:                   false,
		`{"spilt":"x"}`:             false,
		`{"o":[{"a":1},{"b":1}]}`:   false,
		`{"shut":{"open":{"x":1}}}`: false,
		`{"shut":{"open.x":1}}`:     false,
	} {
		complete, err := parse(p, 0, source, new(segment.Document))
		if got := p.Covered(); got != want || complete != want || err != nil {
			t.Errorf("%s: covered is %v, and complete %v: %v", source, got, complete, err)
		}
	}
}
