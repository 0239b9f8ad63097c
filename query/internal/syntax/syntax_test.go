package syntax_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/query/internal/syntax"
)

const maxDepth = 4

func show(clauses []syntax.Clause) string {
	kinds := strings.Fields("word words phrase prefix wildcard regexp fuzzy range group void")
	var parts []string
	for _, c := range clauses {
		text := c.Text + show(c.Clauses)
		if c.Kind == syntax.Range {
			text = fmt.Sprint(c.WithLower, " ", c.Text, "..", c.Upper, " ", c.WithUpper)
		}
		text = kinds[c.Kind] + "(" + text + ")"
		if c.Field != "" {
			text = c.Field + ":" + text
		}
		if c.Distance != "" {
			text += "~" + c.Distance
		}
		if c.Boost != 1 {
			text += fmt.Sprint("^", c.Boost)
		}
		parts = append(parts, []string{"", "and ", "or "}[c.Join]+[]string{"", "+", "-"}[c.Mark]+text)
	}
	return strings.Join(parts, " ")
}

var queryStrings = map[string]string{
	`a  b c`:                     `words(a b c)`,
	`a b c AND d e`:              `words(a b) word(c) and word(d) word(e)`,
	`a b f:c d^2`:                `words(a b) f:word(c) word(d)^2`,
	`+a || NOT b && !c -d-e`:     `+word(a) or -word(b) and -word(c) -word(d-e)`,
	`a - b`:                      `word(a) word(-) word(b)`,
	`a&&b ANDY`:                  `words(a&&b ANDY)`,
	`f\.\*:(a OR "b \" c"~2)^.5`: `column 25: a number must follow the ^`,
	`f\*:(a OR "b \" c"~2)^0.5`:  `f*:group(word(a) or phrase(b " c)~2)^0.5`,
	`a* a\* a\\* a?\* * *:*`:     `prefix(a) word(a*) prefix(a\) wildcard(a?\*) wildcard(*) *:wildcard(*)`,
	`a~ a~1^2 a^2~1`:             `fuzzy(a) fuzzy(a)~1^2 fuzzy(a)~1^2`,
	`/a\/[b ]/`:                  `regexp(a\/[b ])`,
	`[a TO "b ]"} {* TO TO]^3`:   `range(true a..b ] false) range(false *..TO true)^3`,
	`\u00e9\ud83d\ude00`:         `word(é😀)`,
	"a\u3000b":                   `words(a b)`,
	`é (a`:                       `column 3: the group has no closing )`,
	`a)`:                         `column 2: ) closes no group`,
	`a "b`:                       `column 3: the phrase has no closing "`,
	`1/2`:                        `column 2: the regular expression has no closing /`,
	`a AND`:                      `column 6: the text ends where a word, phrase, range or group must follow`,
	`OR a`:                       `column 1: OR must stand between two clauses`,
	`a:b:c`:                      `column 4: : is out of place; to search for it, put a \ before it`,
	`[a b]`:                      `column 4: TO must follow the lower bound of a range`,
	`[a TO ]`:                    `column 7: the range lacks a bound`,
	`[a TO b`:                    `column 8: ] or } must follow the upper bound of a range`,
	`a}`:                         `column 2: } closes no range`,
	`a\`:                         `column 2: nothing follows the \`,
	`a \u12`:                     `column 3: four hexadecimal digits must follow \u`,
	`(((((a)))))`:                `nested too deeply: the limit is 4 levels`,
}

func TestParse(t *testing.T) {
	for text, want := range queryStrings {
		var got string
		if err := fault.Try(func() { got = show(syntax.Parse(text, maxDepth)) }); err != nil && strings.HasSuffix(err.Error(), want) {
			continue
		} else if err != nil || got != want {
			t.Errorf("%s gives %s (%v), want %s", text, got, err, want)
		}
	}
}

var simpleStrings = map[string]string{
	`a b|c + |d`:        `word(a) word(b) or word(c) and word(d)`,
	`-a --b - c d-e`:    `-word(a) word(b) word(c) word(d-e)`,
	`a* * a\* a*b`:      `prefix(a) word(*) word(a*) word(a*b)`,
	`a~ a~1 a~x ~1 a*~`: `fuzzy(a)~2 fuzzy(a)~1 word(a)~0 word(~1) fuzzy(a*)~2`,
	`"a b"~3|c "d"~`:    `phrase(a b)~3 word(c) phrase(d)`,
	`-(a (b)) c`:        `-group(word(a) group(word(b))) word(c)`,
	`(a "b c\`:          `word(a) word(b) word(c)`,
	`a + () "" b)`:      `word(a) and void() void() word(b)`,
}

func TestParseSimple(t *testing.T) {
	for text, want := range simpleStrings {
		if got := show(syntax.ParseSimple(text, syntax.AllOperators, maxDepth)); got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
	const text, want = `-a* "b c"~1|(d\)`, `word(-a* "b c"~1) or word((d\))`
	if got := show(syntax.ParseSimple(text, syntax.OrOperator, maxDepth)); got != want {
		t.Errorf("with only |, got %s, want %s", got, want)
	}
}

// FuzzParse checks that there is no panic, and that an escaped word is read back as it was.
func FuzzParse(f *testing.F) {
	for text := range queryStrings {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			t.Skip()
		}
		_ = fault.Try(func() { syntax.Parse(text, maxDepth) })
		if word := "x" + text; !strings.ContainsAny(word, " \t\r\n\u3000") {
			if got := show(syntax.Parse(syntax.Escape(word), maxDepth)); got != "word("+word+")" {
				t.Errorf("escaped, %q is read as %s", word, got)
			}
		}
	})
}

func FuzzParseSimple(f *testing.F) {
	for text := range simpleStrings {
		f.Add(text, uint16(syntax.AllOperators))
	}
	f.Fuzz(func(t *testing.T, text string, on uint16) {
		var got string
		if err := fault.Try(func() { got = show(syntax.ParseSimple(text, syntax.Operators(on), len(text)+1)) }); err != nil {
			t.Fatal(err)
		}
		if utf8.ValidString(text) && !utf8.ValidString(got) {
			t.Errorf("a character is cut: %q", got)
		}
	})
}
