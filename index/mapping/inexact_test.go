package mapping_test

import "testing"

func TestInexact(t *testing.T) {
	p := mustMapping(t, `{"properties":{"n":{"type":"long"},"d":{"type":"double"},"exact":{"type":"short","coerce":false},"off":{"enabled":false},
		"words":{"type":"token_count","analyzer":"standard"},"o":{"type":"nested","properties":{"b":{"type":"byte"}}}}}`).NewParser()
	for source, want := range map[string]string{
		`{"n":[1,2.0,"3",4e2,null,"x"],"d":[1.5,9007199254740992],"exact":1.5,"off":{"n":1.5},"words":"1.5","new":1.5}`: "",
		`{"d":9007199254740993,"n":2.5}`: "d=9007199254740993 n=2.5 ",
		`{"n":[1,"-0.25"]}`:              "n=-0.25 ",
		`{"o":[{"b":1},{"b":15e-1}]}`:    "o.b=15e-1 ",
		`{"o.b":1.5}`:                    "o.b=1.5 ",
	} {
		if err := p.Scan([]byte(source)); err != nil {
			t.Fatal(err)
		}
		got := ""
		for path, text := range p.Inexact() {
			got += path + "=" + string(text) + " "
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}
