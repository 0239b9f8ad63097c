package analysis

import (
	"slices"
	"testing"
)

var htmlPieces = piecesOf(`<¦<¦>¦>¦</¦/>¦<p>¦</p>¦<b>¦</B >¦<br>¦<br¦</br>¦<a ¦<div¦a¦br¦x=¦href="¦"¦'¦\¦=¦onclick='¦<!--¦-->¦<!--#¦<!¦<![CDATA[¦]]>¦<?¦?>¦` +
	`<script>¦</script>¦<SCRIPT ¦</ script >¦script¦<style>¦</style>¦&¦;¦&amp;¦&lt¦&AMP;¦&nbsp;¦&eacute;¦&thetasym;¦&lang;¦&#¦&#x¦65¦0¦&#x1F600;¦&#xd83d;¦` +
	`&#55357;¦&#xDE00;¦&#56832;¦&#x10FFFF;¦&#1114111;¦word¦é¦😀¦-¦:¦` + "\u212abd¦\u00a0¦\u2003¦\u0301¦\n")

const (
	testMapping = `{"type": "mapping", "mappings": ["a => b", "aa=>", "aab => 😀😀x", "é => e\\u0301", "\\u0020 => _", "😀=>:)", "# => hash", "#x", "=> => \\n\\q", "ß => ss"]}`
	testReplace = `{"type": "pattern_replace", "pattern": "(\\d+)-(?=\\d)|(b)", "replacement": "$1$2$2$2"}`
)

func init() {
	pieces := slices.Concat(htmlPieces[:12], piecesOf("a¦a¦b¦é¦😀¦#¦=>¦ß¦1¦-¦2-3¦&#97;"))
	addCases(
		serverCase{Analyzer: `{"char_filter": ["html_strip"], "tokenizer": "ngram"}`, Pieces: htmlPieces},
		serverCase{Analyzer: `{"char_filter": ["html_strip"], "tokenizer": "keyword"}`, Pieces: htmlPieces},
		serverCase{Analyzer: `{"char_filter": [{"type": "html_strip", "read_ahead": 1024, "escaped_tags": ["B", "div", "br", "script"]}], "tokenizer": "whitespace"}`, Pieces: htmlPieces},
		serverCase{Analyzer: `{"char_filter": [` + testMapping + `], "tokenizer": "ngram"}`, Pieces: pieces},
		serverCase{Analyzer: `{"char_filter": [` + testReplace + `], "tokenizer": "ngram"}`, Pieces: pieces},
		serverCase{Analyzer: `{"char_filter": ["html_strip", ` + testReplace + `, ` + testMapping + `], "tokenizer": "standard", "filter": ["lowercase"]}`, Pieces: pieces},
	)
}

func TestCharFilters(t *testing.T) {
	for _, c := range [][3]string{
		{`"html_strip"`, "<p>caf&eacute; <b>x</b>y<script>a<b</script>1 < 2", "café@0[3:14] xy@1[18:24] 1@2[44:45] <@3[46:47] 2@4[48:49]"},
		{`{"type": "mapping", "mappings": ["ß=>ss", "ph=>f", "p=>b"]}`, "ßp phil", "ssb@0[0:2] fil@1[3:7]"},
		{`{"type": "pattern_replace", "pattern": "(?<=\\p{Lower})(?=\\p{Upper})", "replacement": " "}`, "fooBar", "foo@0[0:2] Bar@1[3:6]"},
	} {
		wantTokens(t, `{"tokenizer": "whitespace", "char_filter": [`+c[0]+`]}`, c[1], c[2])
	}
	for rule, want := range map[string]string{`"a"`: "Invalid mapping rule", `"=>a"`: "empty text", `"a=>\\ud83d"`: "half of", `"a=>b", "a=>c"`: "earlier"} {
		wantRefusal(t, `{"tokenizer": "keyword", "char_filter": [{"type": "mapping", "mappings": [`+rule+`]}]}`, want)
	}
}

func TestOffsetsInBytesAreOfTheOriginal(t *testing.T) {
	text, tokens := "<i>é</i> 😀&amp;b", Tokens{WantOffsets: true}
	analyzerOf(t, `{"tokenizer": "standard", "char_filter": ["html_strip"]}`).Analyze(&tokens, []byte(text))
	var got []string
	for _, at := range tokens.Offsets {
		got = append(got, text[at.Start:at.End])
	}
	if want := []string{"é</i>", "😀", "b"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlySomeCharFiltersNormalize(t *testing.T) {
	a := analyzerOf(t, `{"tokenizer": "standard", "char_filter": ["html_strip", `+testMapping+`], "filter": ["uppercase"]}`)
	if got := string(a.Normalizer().Normalize(new(Tokens), []byte("<i>ß a"))); got != "<I>SS_B" {
		t.Errorf("the prefix of a query becomes %q", got)
	}
	r, err := NewRegistry(parseSettings(t, `{"char_filter": {"m": `+testMapping+`}, "normalizer": {"good": {"char_filter": "m"}, "bad": {"char_filter": "html_strip"}}}`))
	if want := `normalizer "bad": char_filter "html_strip" cannot be used in a normalizer`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
	if n, _ := r.Normalizer("good"); string(n.Normalize(new(Tokens), []byte("aß"))) != "bss" {
		t.Error("a normalizer does not map")
	}
}

func FuzzMarkupAndAddresses(f *testing.F) {
	f.Add(`<a href="x">me@a.org</a> &#xd83d;&#xde00; <!-- <!--# "--> U.S.A.`)
	var analyzers []*Analyzer
	for _, tokenizer := range []string{"uax_url_email", "classic", "path_hierarchy"} {
		analyzers = append(analyzers, analyzerOf(f, `{"tokenizer": "`+tokenizer+`", "char_filter": ["html_strip", `+testMapping+`]}`))
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = string([]rune(text))
		bare, full := Tokens{}, Tokens{WantOffsets: true, WantTypes: true}
		for _, a := range analyzers {
			a.Analyze(&bare, []byte(text))
			a.Analyze(&full, []byte(text))
			if problem := unsound(&bare, &full, text); problem != "" {
				t.Fatal(problem)
			}
		}
	})
}
