package mapping_test

import "testing"

func TestTruncated(t *testing.T) {
	p := mustMapping(t, `{"properties":{"n":{"type":"long"},"f":{"type":"float"},"exact":{"type":"short","coerce":false},"off":{"enabled":false},
		"words":{"type":"token_count","analyzer":"standard"},"o":{"type":"nested","properties":{"b":{"type":"byte"}}}}}`).NewParser()
	for source, want := range map[string]string{
		`{"n":[1,2.0,"3",4e2,null,"x"],"f":1.5,"exact":1.5,"off":{"n":1.5},"words":"1.5","new":1.5}`: " ",
		`{"f":1.5,"n":2.5}`:           "n 2.5",
		`{"n":[1,"-0.25"]}`:           "n -0.25",
		`{"o":[{"b":1},{"b":15e-1}]}`: "o.b 15e-1",
		`{"o.b":1.5}`:                 "o.b 1.5",
	} {
		if err := p.Scan([]byte(source)); err != nil {
			t.Fatal(err)
		}
		if path, text := p.Truncated(); path+" "+string(text) != want {
			t.Errorf("%s: got %s %s, want %s", source, path, text, want)
		}
	}
}
