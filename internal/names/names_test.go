package names

import (
	"strings"
	"testing"
)

func TestCheckIndex(t *testing.T) {
	for _, name := range []string{"a", ".a", "größe-1+2$", "a%2f", strings.Repeat("a", MaxIndex)} {
		if err := CheckIndex(name); err != nil {
			t.Error(err)
		}
	}
	for _, name := range []string{
		"", "A", "_a", "-a", "+a", ".", "..", "a b", "a,b", "a*", "a/b", `a\b`, "a:b", "a#", "<a>", "a\n", "\xff",
		strings.Repeat("é", 128),
	} {
		if err := CheckIndex(name); err == nil || !strings.Contains(err.Error(), "index name") {
			t.Errorf("%q: got %v", name, err)
		}
	}
}
