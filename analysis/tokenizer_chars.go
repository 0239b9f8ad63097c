package analysis

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/analysis/internal/chars"
	"github.com/shardsmith/shardsmith/internal/java"
)

func init() { builtin.Tokenizers["char_group"] = newGroupTokenizer }

// charClass is the code points that pass any of some tests. The nil class has all.
type charClass struct {
	ascii [utf8.RuneSelf]bool
	tests []func(rune) bool
}

func (c *charClass) add(test func(rune) bool) {
	c.tests = append(c.tests, test)
	for r := range c.ascii {
		c.ascii[r] = c.ascii[r] || test(rune(r))
	}
}

func (c *charClass) addChars(members []rune) {
	slices.Sort(members)
	c.add(func(r rune) bool {
		_, found := slices.BinarySearch(members, r)
		return found && r <= 0xFFFF // The server compares UTF-16 units.
	})
}

// pass returns the end of the run from text[at] whose code points are in the class, or else outside it.
func (c *charClass) pass(text []byte, at int, inside bool) int {
	if c == nil && inside {
		return len(text)
	}
	for c != nil && at < len(text) {
		if b := text[at]; b < utf8.RuneSelf {
			if c.ascii[b] != inside {
				break
			}
			at++
			continue
		}
		r, size := utf8.DecodeRune(text[at:])
		if slices.ContainsFunc(c.tests, func(test func(rune) bool) bool { return test(r) }) != inside {
			break
		}
		at += size
	}
	return at
}

var basicClasses = map[string]func(rune) bool{
	"letter": func(r rune) bool { return chars.Of(r)&chars.IsLetter != 0 },
	"digit":  unicode.IsDigit, "whitespace": isWhitespace, "punctuation": unicode.IsPunct, "symbol": unicode.IsSymbol,
}

// javaCategories has the general categories by their names in java.lang.Character.
var javaCategories = map[string]*unicode.RangeTable{
	"unassigned": unicode.Cn, "uppercase_letter": unicode.Lu, "lowercase_letter": unicode.Ll, "titlecase_letter": unicode.Lt,
	"modifier_letter": unicode.Lm, "other_letter": unicode.Lo, "non_spacing_mark": unicode.Mn, "enclosing_mark": unicode.Me,
	"combining_spacing_mark": unicode.Mc, "decimal_digit_number": unicode.Nd, "letter_number": unicode.Nl, "other_number": unicode.No,
	"space_separator": unicode.Zs, "line_separator": unicode.Zl, "paragraph_separator": unicode.Zp, "control": unicode.Cc,
	"format": unicode.Cf, "private_use": unicode.Co, "surrogate": unicode.Cs, "dash_punctuation": unicode.Pd, "start_punctuation": unicode.Ps,
	"end_punctuation": unicode.Pe, "connector_punctuation": unicode.Pc, "other_punctuation": unicode.Po, "math_symbol": unicode.Sm,
	"currency_symbol": unicode.Sc, "modifier_symbol": unicode.Sk, "other_symbol": unicode.So,
	"initial_quote_punctuation": unicode.Pi, "final_quote_punctuation": unicode.Pf,
}

// tokenChars reads the class that n-grams are made of.
func tokenChars(p *Params) *charClass {
	names := p.List("token_chars", nil)
	custom, hasCustom := p.scalar("custom_token_chars")
	if len(names) == 0 {
		return nil
	}
	class, seen := new(charClass), map[string]bool{}
	for _, name := range names {
		switch name = strings.ToLower(java.Trim(name)); {
		case seen[name]:
		case basicClasses[name] != nil:
			class.add(basicClasses[name])
		case javaCategories[name] != nil:
			table := javaCategories[name]
			class.add(func(r rune) bool { return unicode.Is(table, r) })
		case name != "custom":
			p.Refuse("Unknown token type: '%s', must be one of %s, custom, or a category of java.lang.Character", name, strings.Join(slices.Sorted(maps.Keys(basicClasses)), ", "))
		case !hasCustom:
			p.Refuse("Token type: 'custom' requires setting `custom_token_chars`")
		default:
			class.addChars([]rune(custom))
		}
		seen[name] = true
	}
	return class
}

// groupTokenizer makes a token of each run between separators. It cuts one as soon as that has maxLength UTF-16 units.
type groupTokenizer struct {
	separators *charClass
	maxLength  int
}

func newGroupTokenizer(p *Params) Tokenizer {
	k := groupTokenizer{new(charClass), tokenLength(p)}
	var members []rune
	for _, item := range slices.Compact(slices.Sorted(slices.Values(p.List("tokenize_on_chars", nil)))) {
		if test := basicClasses[item]; test != nil {
			k.separators.add(test)
		} else if r, ok := groupMember(item); ok {
			members = append(members, r)
		} else {
			p.Refuse("tokenize_on_chars has %q, which is no character up to U+FFFF, no escape and no class", item)
		}
	}
	k.separators.addChars(members)
	return k
}

// groupMember reads a character, or an escape. As on the server, only \u minds what follows it.
func groupMember(item string) (r rune, ok bool) {
	if r, size := utf8.DecodeRuneInString(item); size == len(item) {
		return r, size > 0 && r <= 0xFFFF
	}
	if hex, is := strings.CutPrefix(item, `\u`); is {
		n, err := strconv.ParseUint(hex, 16, 16)
		return rune(n), err == nil && len(hex) <= 4
	}
	r, ok = controlEscapes[rune(item[1])]
	return r, ok && item[0] == '\\'
}

// controlEscapes has what may follow a backslash in the server's lists of characters.
var controlEscapes = map[rune]rune{'\\': '\\', 'n': '\n', 't': '\t', 'r': '\r', 'b': '\b', 'f': '\f'}

func (k groupTokenizer) Tokenize(t *Tokens, text []byte) {
	t.mirror(text)
	for at := 0; at < len(text); {
		start := k.separators.pass(text, at, true)
		for at = k.separators.pass(text, start, false); start < at; {
			end := at
			if at-start > k.maxLength {
				end = start
				for units := 0; end < at && units < k.maxLength; {
					r, size := utf8.DecodeRune(text[end:])
					end, units = end+size, units+utf16.RuneLen(r)
				}
			}
			t.Terms, start = append(t.Terms, Span{uint32(start), uint32(end)}), end
		}
	}
	t.finishMirror()
}
