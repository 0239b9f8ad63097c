package servertest

import "testing"

func TestGet(t *testing.T) {
	r := Response{Body: `{"a": [{"b": "x\"y"}, null], "c.d": {"e": 9007199254740993}, "c": {"f": [1]}}`}
	for path, want := range map[string]string{"a.0.b": `x"y`, "a.1": "null", "a.2": "", "c.d.e": "9007199254740993", "c.f": "[1]", "cc": "", "a.0.b.c": ""} {
		if got := r.Get(path); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}
