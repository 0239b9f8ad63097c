package automaton

import (
	"testing"

	"github.com/shardsmith/shardsmith/internal/regular"
)

func TestOnly(t *testing.T) {
	for pattern, want := range map[string]string{"fox": "fox", "f[ö]x{2}": "föxx", "fox?": "", "fo[xy]": "", "fox.*": "", "#": ""} {
		if term, only := Regexp(pattern, regular.Empty, false, regular.DefaultStates).Only(); only != (want != "") || only && string(term) != want {
			t.Errorf("%s: got %q, %v", pattern, term, only)
		}
	}
}

func TestMeter(t *testing.T) {
	edits := Fuzzy("river", 2, 1, true).Meter()
	for term, want := range map[string]int{"river": 0, "rivre": 1, "riv": 2, "liver": -1, "rivers and lakes and the sea beyond them": -1} {
		if got := edits([]byte(term)); got != want {
			t.Errorf("%s: got %d, want %d", term, got, want)
		}
	}
}
