package regular

import "testing"

// The tests of package automaton compare the patterns with Go's.

func TestLongest(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		length, read  int
	}{{"a+|a+é+b", "aaéé!", 2, 6}, {"x[^a]", "xa", 0, 1}, {"a*", "b", 0, 0}, {"#", "a", 0, 0}, {"[^a]+", "é😀a", 6, 6}} {
		if length, read := Regexp(c.pattern, Empty, false, DefaultStates).Scanner(nil).Longest([]byte(c.text)); length != c.length || read != c.read {
			t.Errorf("%s in %s: %d and %d, not %d and %d", c.pattern, c.text, length, read, c.length, c.read)
		}
	}
	if got := Wildcard("aa", false).Scanner(func(rune) rune { return 'a' }).Length([]byte("aéé")); got != 3 {
		t.Errorf("with a stand-in, the length is %d", got)
	}
}
