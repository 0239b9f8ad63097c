package javaregex

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/expect"
)

// The tests of package analysis compare random patterns with a server's Java.

func replaced(t testing.TB, pattern, replacement, text string) string {
	t.Helper()
	re, err := Compile(pattern, 0)
	expect.Success(t, err)
	r, err := re.Replacement(replacement)
	expect.Success(t, err)
	result, err := r.ReplaceAll(text)
	expect.Success(t, err)
	return result
}

func TestWhatGoReadsDifferently(t *testing.T) {
	for _, c := range [][3]string{
		{`a*`, "baac", "<>b<aa><>c<>"},
		{`\s`, "a\vb", "a<\v>b"},
		{`.`, "a\r\u2028", "<a>\r\u2028"},
		{`a$`, "a\r\n", "<a>\r\n"},
		{`(?i)é|k`, "É\u212aK", "É\u212a<K>"},
		{`(?iu)é|k`, "É\u212aK", "<É><\u212a><K>"},
		{`[a-z&&[^aeiou]]+`, "string", "<str>i<ng>"},
		{`(?<![0-9])\d{2}(?!\d)`, "12 345", "<12> 345"},
		{`(\w)\1`, "hello", "he<ll>o"},
		{`a++a|(?>b|bc)d`, "aa bcd bd", "aa bcd <bd>"},
		{`\Q.*\E+`, "a.**", "a<.**>"},
		{`(?U)\w+`, "né-ж", "<né>-<ж>"},
		{`\p{InCyrillic}|\p{IsGreek}|\p{Alpha}`, "жλéa", "<ж><λ>é<a>"},
		{`\B`, "😀", "<>\ufffd<>\ufffd<>"},
		{`(\w+\s?)+$`, strings.Repeat("a", 99) + "!", strings.Repeat("a", 99) + "!"},
	} {
		if got := replaced(t, c[0], "<$0>", c[1]); got != c[2] {
			t.Errorf("%s in %q gives %q, not %q", c[0], c[1], got, c[2])
		}
	}
	if got := replaced(t, `(?<first>a)(b)?`, `\$${first}$21`, "a"); got != "$a1" {
		t.Errorf("the replacement gives %q", got)
	}
}

func TestAgreesWithGoWhereBothReadAlike(t *testing.T) {
	atom := `([ab.]|\[\^a\])([*+?]\??|\{1,2\})?`
	patterns := rapid.StringMatching(`(` + atom + `|\(` + atom + `[ab](\|[ab]` + atom + `)?\)[*+?]?){1,4}`)
	rapid.Check(t, func(t *rapid.T) {
		pattern, text := patterns.Draw(t, "pattern"), rapid.StringMatching(`[abé]{0,8}`).Draw(t, "text")
		re, err := Compile(pattern, 0)
		if err != nil {
			t.Fatal(err)
		}
		var m Matcher
		m.Reset()
		m.Start(re, []byte(text))
		want := regexp.MustCompile(pattern).FindStringIndex(text)
		if found := m.Find(); found != (want != nil) || found && string(m.AppendText(nil, m.registers[0], m.registers[1])) != text[want[0]:want[1]] {
			t.Fatalf("found %v at %v, and Go at %v", found, m.registers[:2], want)
		}
		if whole, _ := re.MatchesWhole(text); whole != regexp.MustCompile(`^(?:`+pattern+`)$`).MatchString(text) {
			t.Fatalf("matches as a whole: %v", whole)
		}
	})
}

func TestRefusals(t *testing.T) {
	for pattern, want := range map[string]string{
		`(a`: "expected )", `a)`: "closes no group", `*`: "nothing to repeat", `a{2,1}`: "more than", `[b-a]`: "backwards", `[a`: "ends too soon",
		`a\`: "backslash", `\y`: "means nothing", `(?P<a>b)`: "expected :", `\X`: `\X is not supported`, `\N{SPACE}`: `\N is not supported`,
		`\b{g}`: "not supported", `(?c)`: "CANON_EQ", `(?<=a+)`: "lookbehind", `\p{IsEmoji}`: `\p{IsEmoji}`, `[a&&]`: "intersection",
		strings.Repeat("(", maxDepth+1): "nests deeper", strings.Repeat("a", MaxLength+1): "longer than",
	} {
		_, err := Compile(pattern, 0)
		expect.Error(t, err, want)
	}
}

func TestBacktrackingIsLimited(t *testing.T) {
	re, err := Compile(`(a+)+\1b`, 0)
	expect.Success(t, err)
	m := Matcher{steps: 1000}
	if m.Start(re, []byte(strings.Repeat("a", 99))); m.Find() {
		t.Error("it matches")
	}
	expect.Error(t, m.Err(), "backtracks more than the limit")
}

func TestLongTextsBringOnlySoManyStepsAndMemos(t *testing.T) {
	re, err := Compile(`(?:a|bc)+d`, 0)
	expect.Success(t, err)
	var m Matcher
	m.Reset()
	text := []byte(strings.Repeat("-", 2*maxRemembered) + "abca abcad")
	for range 2 {
		m.Start(re, text)
	}
	if m.steps > MaxSteps+maxExtraSteps || len(m.failures) == 0 || len(m.failures) >= len(text) {
		t.Errorf("it has %d steps and %d memos", m.steps, len(m.failures))
	}
	if !m.Find() || m.registers[0] != len(text)-len("abcad") {
		t.Errorf("the match is at %v, with the error %v", m.registers[:2], m.Err())
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`(?ix) (?<a>[^\p{L}&&\S]+?) (?<!b{1,2}) \k<a> | \R*+ # c`, "--a\r\n😀")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		re, err := Compile(pattern, 0)
		if err != nil {
			return
		}
		m, last := Matcher{steps: 1 << 16}, 0
		for m.Start(re, []byte(text)); m.Find(); {
			start, end := m.Group(0)
			if start < last || end < start || end > m.Len() {
				t.Fatalf("a match from %d to %d, after %d", start, end, last)
			}
			last = end
		}
	})
}
