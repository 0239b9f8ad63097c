package names_test

import (
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/names"
)

func TestPicks(t *testing.T) {
	for patterns, want := range map[string]bool{
		"ab": true, "_all": true, "x,a*": true, "-ab,a*": true, "a*,-*b,ab": true, "a": false, "-x": false, "a*,-ab": false, "ab,-_all": false,
	} {
		if names.Picks(strings.Split(patterns, ","), "ab") != want {
			t.Errorf("%s: want %v", patterns, want)
		}
	}
}
