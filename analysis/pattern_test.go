package analysis

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/javaregex"
	"github.com/shardsmith/shardsmith/internal/oracle"
)

const camelCase = `"([^\\p{L}\\d]+)|(?<=\\D)(?=\\d)|(?<=\\d)(?=\\D)|(?<=[\\p{L}&&[^\\p{Lu}]])(?=\\p{Lu})|(?<=\\p{Lu})(?=\\p{Lu}[\\p{L}&&[^\\p{Lu}]])"`

var patternPieces = piecesOf("a¦a¦b¦b¦ab¦A¦Foo¦FTP¦1¦23¦,¦-¦_¦@¦\"¦é¦É¦ß¦ẞ¦ſ¦\u212a¦😀¦𐐀¦\u0301¦\n¦\r\n¦\r¦\u2028¦\u00a0¦漢¦the")

func init() {
	tokenizerCases(patternPieces, `"pattern"`, `{"type": "pattern", "pattern": ""}`, `{"type": "pattern", "pattern": "\"((?:\\\\\"|[^\"])*)\"|(b)", "group": 1}`,
		`{"type": "pattern", "pattern": "[a-é]+ # letters\n | \\d", "flags": "CASE_INSENSITIVE|unicode_case|COMMENTS", "group": 0}`,
		`{"type": "pattern", "pattern": "a,", "flags": "LITERAL|CASE_INSENSITIVE"}`)
	for _, analyzer := range []string{
		"pattern", `{"type": "pattern", "pattern": ` + camelCase + `}`,
		`{"type": "pattern", "pattern": "\\W|_", "flags": "UNICODE_CHARACTER_CLASS", "lowercase": false, "stopwords": "_english_"}`,
		`{"tokenizer": "whitespace", "filter": [{"type": "pattern_replace", "pattern": "(?<x>a)|\\d", "replacement": "\\$${x}$12", "all": false}]}`,
		`{"tokenizer": "keyword", "filter": [{"type": "pattern_replace", "pattern": "^\\s+|\\s+$|\\p{InCombiningDiacriticalMarks}+"}]}`,
		`{"tokenizer": "whitespace", "filter": [{"type": "pattern_capture", "patterns": ["(\\p{Ll}+|\\p{Lu}\\p{Ll}+|\\p{Lu}+)", "(\\d+)", "@(.+)", "a"]}]}`,
		`{"tokenizer": "whitespace", "filter": [{"type": "pattern_capture", "patterns": ["((a)(b*))", "(?=(..))"], "preserve_original": false}]}`,
	} {
		addCases(serverCase{Analyzer: analyzer, Pieces: patternPieces})
	}
	rng, count := rand.New(rand.NewPCG(9, 10)), 12
	if oracle.Full() {
		count = 60
	}
	for range count {
		var filters []any
		for len(filters) < 3 { // Each shows its matches and groups in the text.
			if re, err := javaregex.Compile(randomPattern(rng, 3), 0); err == nil {
				filters = append(filters, map[string]any{"type": "pattern_replace", "pattern": re.String(), "replacement": "<$0|$1|$2|$3"[:3+3*min(re.Groups(), 3)] + ">"})
			}
		}
		for _, filter := range filters {
			definition, _ := json.Marshal(map[string]any{"tokenizer": "keyword", "filter": []any{filter}})
			addCases(serverCase{Analyzer: string(definition), Pieces: patternPieces, Short: true})
		}
	}
}

var patternAtoms = strings.Fields(`a a a b b A ß é 😀 k s . . \w \W \d \s \S \h \V \R \b \B ^ $ \A \z \Z \G \1 \2 \Qa.\E \x61 \u00e9 \0141 \ud83d\ude00 \n \r (?i) (?iu) (?m) (?s) (?d) (?U)
	[ab] [^a] [a-z] [^\s\d] [\w&&[^a]] [a-z&&[^b]&&\w] []a] [a\-b-] [É-ſ] [\ud800-\udfff] \p{L} \P{Lu} \p{Ll} \pM \p{Punct} \p{Alpha} \p{Lower} \p{IsLatin} \p{IsAlphabetic}
	\p{InBasicLatin} \p{javaLowerCase} \p{javaWhitespace} \p{sc=Han} \p{C} \p{Graph}`)

func randomPattern(rng *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	var pattern strings.Builder
	for i := range 1 + rng.IntN(3) {
		if i > 0 && rng.IntN(5) == 0 {
			pattern.WriteByte('|')
		}
		if depth > 0 && rng.IntN(3) == 0 {
			pattern.WriteString(pick("(", "(", "(", "(", "(?:", "(?:", "(?>", "(?=", "(?!", "(?<=", "(?<!", "(?i:") + randomPattern(rng, depth-1) + ")")
		} else {
			pattern.WriteString(pick(patternAtoms[:8+rng.IntN(len(patternAtoms)-7)]...))
		}
		if rng.IntN(5) < 2 {
			pattern.WriteString(pick("*", "+", "?", "{2}", "{1,2}", "{0,3}", "{2,}") + pick("", "", "", "?", "+"))
		}
	}
	return pattern.String()
}

func TestPatternComponents(t *testing.T) {
	wantTokens(t, `{"type": "pattern", "pattern": `+camelCase+`}`, "MooseX::FTPClass2", "moose@0[0:5] x@1[5:6] ftp@2[8:11] class@3[11:16] 2@4[16:17]")
	wantTokens(t, `{"tokenizer": {"type": "pattern", "pattern": "'(.*?)'", "group": 1}}`, "é 'a b' '' 'c'", "a b@0[3:6] c@1[12:13]")
	wantTokens(t, `{"tokenizer": "keyword", "filter": [{"type": "pattern_replace", "pattern": "(a)b", "replacement": "$1$1"}]}`, "abcab", "aacaa@0[0:5]")
	wantTokens(t, `{"tokenizer": "keyword", "filter": [{"type": "pattern_capture", "patterns": ["@(.+)", "(\\w+)"]}]}`, "a@b.c",
		"a@b.c@0[0:5] a@0[0:5] b.c@0[0:5] b@0[0:5] c@0[0:5]")
	wantRefusal(t, `{"tokenizer": {"type": "pattern", "pattern": "(a)", "group": 2}}`, "group must be")
	wantRefusal(t, `{"type": "pattern", "pattern": "\\X"}`, `\X is not supported`)
	wantRefusal(t, `{"type": "pattern", "flags": "CANON_EQ"}`, `"CANON_EQ"`)
	wantRefusal(t, `{"tokenizer": "keyword", "filter": ["pattern_replace"]}`, "pattern must be given")
	wantRefusal(t, `{"tokenizer": "keyword", "char_filter": [{"type": "pattern_replace", "pattern": "a", "replacement": "$1"}]}`, "is no group")
}
