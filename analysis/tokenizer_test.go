package analysis

import (
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
)

// piecesOf cuts a list at its broken bars.
func piecesOf(list string) []string { return strings.Split(list, "¦") }

func tokenizerCases(pieces []string, tokenizers ...string) {
	for _, tokenizer := range tokenizers {
		addCases(serverCase{Analyzer: `{"tokenizer": ` + tokenizer + `}`, Pieces: pieces})
	}
}

var (
	pathPieces    = piecesOf("/¦/¦/¦-¦é¦usr¦a¦😀¦→")
	classicPieces = piecesOf("a¦B¦word¦1¦23¦x9¦.¦.¦'¦'s¦'S¦&¦@¦-¦_¦/¦,¦U.S.A.¦é¦漢¦カ¦한¦ก¦ั¦๓¦٣¦𐐀¦the¦a.b.")
	addressPieces = piecesOf(`http://¦HTTPS://¦ftp://¦file://¦mailto:¦www.¦a¦B¦x-y¦a.¦.com¦.com¦.co¦.org¦.UK¦.car¦.care¦.xn--p1ai¦m¦e¦.¦.¦@¦me@¦-¦_¦/¦/a¦?¦#¦:¦:80¦` +
		`%20¦%¦=¦&¦;type=a¦,¦'¦(¦)¦[¦]¦"¦\¦::¦[::1]¦[1:2::3.4.5.6]¦f:¦1.2.3.¦1¦25¦6¦0¦é¦漢¦😀¦` + "\u0301¦\u200d¦\n")
)

func init() {
	tokenizerCases(piecesOf("a¦bc¦É¦12¦-¦_¦+¦$¦😀¦𐐀¦\u0301¦٣¦\n"), `"ngram"`, `"edge_ngram"`,
		`{"type": "ngram", "min_gram": 2, "max_gram": 4, "token_chars": ["Letter", "digit"]}`,
		`{"type": "ngram", "min_gram": 3, "max_gram": 3, "token_chars": ["symbol", "whitespace", "lowercase_letter"]}`,
		`{"type": "edge_ngram", "min_gram": 2, "max_gram": 60, "token_chars": ["letter", "custom"], "custom_token_chars": "+-😀"}`,
		`{"type": "edge_ngram", "max_gram": 5, "token_chars": "punctuation,non_spacing_mark,uppercase_letter"}`,
		`{"type": "char_group", "tokenize_on_chars": ["whitespace", "-", "\\n", "\\u00c9", "digit"]}`,
		`{"type": "char_group", "tokenize_on_chars": ["punctuation", "symbol"], "max_token_length": 3}`,
		`{"type": "char_group", "tokenize_on_chars": ["letter", " "]}`)
	addCases(serverCase{Analyzer: `{"tokenizer": "nGram"}`, Lucene: 9}, serverCase{Analyzer: `{"tokenizer": {"type": "edgeNGram", "max_gram": 3}}`, Lucene: 9})
	tokenizerCases(pathPieces, `"path_hierarchy"`, `"PathHierarchy"`, `{"type": "path_hierarchy", "reverse": true}`,
		`{"type": "path_hierarchy", "delimiter": "→", "replacement": "/", "skip": 1, "buffer_size": 2}`,
		`{"type": "path_hierarchy", "replacement": "é", "skip": 2, "reverse": true}`)
	tokenizerCases(piecesOf("a¦a¦b¦ab¦c¦1¦23¦,¦-¦~¦é¦😀"),
		`{"type": "simple_pattern", "pattern": "[0-9]{2}|a+bc|\\-[^a]"}`, `{"type": "simple_pattern", "pattern": "~a|<1-20>|é*"}`, `{"type": "simple_pattern"}`,
		`{"type": "simple_pattern_split", "pattern": " +|,,|ab?c"}`, `{"type": "simple_pattern_split", "pattern": "\\W"}`, `{"type": "simple_pattern_split"}`)
	tokenizerCases(classicPieces, `"classic"`)
	tokenizerCases(addressPieces, `"uax_url_email"`, `{"type": "uax_url_email", "max_token_length": 9}`)
	addCases(
		serverCase{Analyzer: "classic", Pieces: classicPieces},
		serverCase{Analyzer: `{"tokenizer": {"type": "classic", "max_token_length": 5}, "filter": ["classic"]}`, Pieces: classicPieces},
		serverCase{Analyzer: `{"tokenizer": "uax_url_email", "filter": ["lowercase"]}`, Pieces: piecesOf("a.¦a.¦co¦com¦ca¦car¦care¦e¦r¦s¦.¦-¦@¦1.2.3.¦4¦5¦mailto:¦/"), Texts: []string{
			"See example.com. Or www.example.com/a,b?c=d#e, ftp://me:pw@host:21/f;type=i", "a.car", "1.2.3.45", `"a b"@[10.0.0.1] mailto:me@example.org`,
			"http://[1:2:3:4:5:6:7:8]/ [1:2:3:4:5:6:7::]:80 [::2:3:4:5:6:7:8] [1::1.2.3.4] [1:2:3:4:5:6::8] [1:2:3:4:5::7:8] [1:2:3:4:5:6:7::8] 099.1.200.255 256.1.1.1",
		}},
	)
}

func TestTokenizers(t *testing.T) {
	for _, c := range [][3]string{
		{`"ngram"`, "a😀c", "a@0[0:1] a😀@1[0:3] 😀@2[1:3] 😀c@3[1:4] c@4[3:4]"},
		{`{"type": "edge_ngram", "min_gram": 2, "max_gram": 3, "token_chars": "letter"}`, "a quick-ox", "qu@0[2:4] qui@1[2:5] ox@2[8:10]"},
		{`{"type": "char_group", "tokenize_on_chars": ["-", "digit"], "max_token_length": 3}`, "a b-cdef1g", "a b@0[0:3] cde@1[4:7] f@2[7:8] g@3[9:10]"},
		{`"path_hierarchy"`, "/a/b", "/a@0[0:2] /a/b@1[0:4]"},
		{`{"type": "path_hierarchy", "delimiter": ".", "reverse": true}`, "a.b", "a.b@0[0:3] b@1[2:3]"},
		{`{"type": "simple_pattern", "pattern": "[0-9]{2}"}`, "a12345", "12@0[1:3] 34@1[3:5]"},
		{`{"type": "simple_pattern_split", "pattern": "_+"}`, "_a__é", "a@0[1:2] é@1[4:5]"},
		{`"classic"`, "AT&T's R2-D2 x-ray a.bc.", "AT&T@0[0:4] s@1[5:6] R2-D2@2[7:12] x@3[13:14] ray@4[15:18] a.bc@5[19:24]"},
		{`"uax_url_email"`, "me@a.org, http://a.b/c d-e", "me@a.org@0[0:8] http://a.b/c@1[10:22] d@2[23:24] e@3[25:26]"},
	} {
		wantTokens(t, `{"tokenizer": `+c[0]+`}`, c[1], c[2])
	}
}

func TestTokenizersRefuse(t *testing.T) {
	for tokenizer, want := range map[string]string{
		`"thai"`:                            `tokenizer "thai" is not`,
		`"nGram"`:                           "use ngram",
		`{"type": "ngram", "min_gram": 3}`:  "must not be greater",
		`{"type": "ngram", "max_gram": 99}`: "index.max_ngram_diff",
		`{"type": "edge_ngram", "token_chars": "letters"}`:     "Unknown token type: 'letters'",
		`{"type": "edge_ngram", "token_chars": "custom"}`:      "custom_token_chars",
		`{"type": "char_group", "tokenize_on_chars": ["ab"]}`:  `"ab"`,
		`{"type": "char_group", "tokenize_on_chars": [""]}`:    `has ""`,
		`{"type": "path_hierarchy", "delimiter": "::"}`:        "delimiter must be a one char",
		`{"type": "simple_pattern_split", "pattern": "[b-a]"}`: "backwards",
	} {
		wantRefusal(t, `{"tokenizer": `+tokenizer+`}`, want)
	}
}

func TestTermsCannotGrowWithoutLimit(t *testing.T) {
	var tokens Tokens
	tokens.Add(make([]byte, 1<<10), Span{})
	if tokens.hasRoom(MaxTermBytes - 1<<10) {
		t.Fatal("there is room beyond the limit")
	}
	tokens.Emit(Token{Term: []byte("a")})
	expect.Error(t, tokens.Err(), "more than 256 MiB")
	if Standard().Analyze(&tokens, []byte("a")); tokens.Err() != nil || len(tokens.Terms) != 1 {
		t.Errorf("the next text gives %s and %v", describe(&tokens), tokens.Err())
	}
}

func BenchmarkTokenizers(b *testing.B) {
	text := []byte(strings.Repeat("<p>The harbour's keepers counted 1,250 ships in 1887, and wrote to PortOffice@example.org about them.</p> ", 8))
	for name, definition := range map[string]string{
		"edge_ngram": `{"tokenizer": {"type": "edge_ngram", "min_gram": 2, "max_gram": 10, "token_chars": "letter,digit"}}`,
		"pattern":    "pattern", "camel_case": `{"type": "pattern", "pattern": ` + camelCase + `}`,
		"char_group": `{"tokenizer": {"type": "char_group", "tokenize_on_chars": "whitespace,punctuation"}}`,
		"classic":    "classic", "uax_url_email": `{"tokenizer": "uax_url_email"}`,
		"html_strip": `{"tokenizer": "standard", "char_filter": "html_strip"}`,
		"mapping":    `{"tokenizer": "standard", "char_filter": [{"type": "mapping", "mappings": ["ß=>ss", "'=>", "ph=>f"]}]}`,
	} {
		b.Run(name, func(b *testing.B) {
			a, tokens := analyzerOf(b, definition), Tokens{}
			b.ReportAllocs()
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				a.Analyze(&tokens, text)
			}
		})
	}
}
