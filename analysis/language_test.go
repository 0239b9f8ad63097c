package analysis

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/internal/expect"
)

// languageSamples has, for each language's analyzer, its code in the corpus, a text and the text's terms.
var languageSamples = []struct{ analyzer, code, text, terms string }{
	{"arabic", "ar", "والكتابات في المَدرسة ١٢", "كتاب مدرس 12"},
	{"armenian", "hy", "Մարդիկ և իրավունքներով", "մարդ իրավ"},
	{"basque", "eu", "Eskubideak eta askatasunak minutuko", "eskubide aska minutu"},
	{"bengali", "bn", "মেয়েরা এবং অধিকারের ১২", "মে এবং অধিকার 12"},
	{"brazilian", "pt-BR", "As comunicações brasileiras", "comunic brasileir"},
	{"bulgarian", "bg", "Градовете и правата", "град прав"},
	{"catalan", "ca", "L'Institut de les llengües", "inst llengu"},
	{"chinese", "zh", "The 中文", "中 文"},
	{"cjk", "ja", "東京都のｶﾞｲﾄﾞ the Ｔｅｓｔ 한국어", "東京 京都 都の のガ ガイ イド test 한국 국어"},
	{"czech", "cs", "Předsedové a města", "předsd měst"},
	{"danish", "da", "Undersøgelserne og hestene", "undersøg hest"},
	{"dutch", "nl", "De lichamelijke fiets kind", "licham fiets kinder"},
	{"estonian", "et", "Teadaolevalt ja õigustele lõin", "teadaole õigus lõi"},
	{"finnish", "fi", "Edeltäjiinsä ja taloissa", "edeltäj talo"},
	{"french", "fr", "L'Avion et les chevaux", "avion cheval"},
	{"galician", "gl", "Correspondentes e dereitos", "correspond d"},
	{"german", "de-1996", "Die Häuser und Straßen Schaltflaechen", "haus strass schaltflach"},
	{"greek", "el-monoton", "Οι ΆΝΘΡΩΠΟΙ και δικαιώματα", "ανθρωπ δικαιωμα"},
	{"hindi", "hi", "लड़कियों और हिन्दी १२", "लडक हिंद 12"},
	{"hungarian", "hu", "A babakocsijáért házakban", "babakocs ház"},
	{"indonesian", "id", "Peledakan dan menyapu bukunya", "ledak sapu buku"},
	{"irish", "ga", "nAthair agus b'fhearr t-uisce", "athair fearr uisce"},
	{"italian", "it", "Dell'Italia e abbandonati", "ital abbandonat"},
	{"latvian", "lv", "Tirgiem un lāčiem", "tirg lāc"},
	{"lithuanian", "lt", "Vaikų ir teisėmis", "vaik teis"},
	{"norwegian", "nb", "Havnedistriktene og bilens", "havnedistrikt bil"},
	{"persian", "fa", "می\u200cخورد کتاب\u200cها دوستان", "خورد كتاب دوست"},
	{"portuguese", "pt-PT", "Os quilométricas papéis", "quilometric papel"},
	{"romanian", "ro", "Absenţa și cunoștințele", "absenț cunoștinț"},
	{"russian", "ru", "Вместе с ёлками знания", "вмест елк знан"},
	{"snowball", "en", "The dog's generously added", "dog generous add"},
	{"sorani", "ckb", "پیاوەکان و مافەکانی", "پیاو مافەک"},
	{"spanish", "es", "Los chicanos y las luces", "chican luz"},
	{"swedish", "sv", "Jaktkarlarne och sitt", "jaktkarl"},
	{"turkish", "tr", "İSTANBUL'da ve AĞACI", "istanbul ağaç"},
}

func filterCase(tokenizer, filters string, pieces ...string) serverCase {
	return serverCase{Analyzer: fmt.Sprintf(`{"tokenizer": %q, "filter": [%s]}`, tokenizer, filters), Pieces: pieces}
}

// lettersOf returns each character of a text, and those of the ranges that follow it.
func lettersOf(text string, bounds ...rune) []string {
	letters := strings.Split(text, "")
	for i := 0; i < len(bounds); i += 2 {
		for r := bounds[i]; r <= bounds[i+1]; r++ {
			letters = append(letters, string(r))
		}
	}
	return letters
}

var cjkPieces = strings.Fields("東 京 𠀋 あ の カ タカナ ｶ ﾞ ﾊﾟ ｳﾞ ー 한 국어 a the Ａ １ 。 、 々 Ⱥ ᄀ ㄱ _ ｱ \u200d \u3099 \ufe0f")

func init() {
	for _, s := range languageSamples {
		addCases(serverCase{Analyzer: s.analyzer, Language: s.code, Texts: []string{s.text}, Pieces: append(strings.Fields(s.text), lettersOf(s.text)...)})
	}
	words := strings.Fields("Häuser häuser die der Die l'avion L’Avion qu'il d' chevaux fietsen mice Mice geese running the İΣ ΟΔΟΣ")
	for _, settings := range []string{
		`"type": "german", "stopwords": ["_french_", "DER"], "stopwords_case": true, "stem_exclusion": ["häuser"]`,
		`"type": "french", "stopwords": "_none_", "stem_exclusion": "chevaux"`, `"type": "dutch", "stem_exclusion": ["fietsen", "kind"]`,
		`"type": "snowball", "language": "German"`, `"type": "snowball", "language": "Porter"`, `"type": "snowball", "name": "Turkish", "stopwords": "die"`,
	} {
		addCases(serverCase{Analyzer: "{" + settings + "}", Pieces: words})
	}
	addCases(
		filterCase("whitespace", `"elision", "apostrophe", "kstem"`, words...),
		filterCase("whitespace", `{"type": "elision", "articles": ["l", "qu"]}, "snowball"`, words...),
		filterCase("whitespace", `{"type": "elision", "articles": "L", "articles_case": true}, "stemmer"`, words...),
		filterCase("whitespace", `{"type": "stemmer_override", "rules": ["mice, geese => pests", "mice=>no", "the => running"]}, "porter_stem"`, words...),
		filterCase("whitespace", `"lowercase", {"type": "german_stem", "stem_exclusion": ["häuser"]}, "french_stem", "dutch_stem"`, words...),
		filterCase("whitespace", `"lowercase", "arabic_stem", "brazilian_stem", "czech_stem", "persian_stem", "russian_stem"`, words...),
		filterCase("whitespace", `{"type": "lowercase", "language": "greek"}`, lettersOf("aZ𐐀", 0x384, 0x3CE)...),
		filterCase("whitespace", `{"type": "lowercase", "language": "irish"}`, lettersOf("ntNAÓUeb𐐀")...),
		filterCase("whitespace", `{"type": "lowercase", "language": "Turkish"}`, lettersOf("IIİiıA𐐀\u0307\u0307\u0316\U0001d167")...),
		filterCase("whitespace", `"decimal_digit"`, lettersOf("a1٣۴९๓９²𝟗𝟘𝟿")...),
		filterCase("whitespace", `"german_normalization"`, lettersOf("aoueeeiqyäöüßbA")...),
		filterCase("whitespace", `"scandinavian_folding"`, lettersOf("aoeAOEåäæöøÅÄÆÖØb")...),
		filterCase("whitespace", `"scandinavian_normalization"`, lettersOf("aoeAOEåäæöøÅÄÆÖØb")...),
		filterCase("whitespace", `"serbian_normalization"`, lettersOf("đžčćšĐ", 0x430, 0x45F)...),
		filterCase("whitespace", `"arabic_normalization"`, lettersOf("", 0x621, 0x655)...),
		filterCase("whitespace", `"persian_normalization"`, lettersOf("\u0654\u06a9\u06cc\u06d2\u06c0\u06c1\u0628")...),
		filterCase("whitespace", `"sorani_normalization"`, lettersOf("\u0647\u0647\u200c\u200c\u200d\u0631\u0692\u06be\u0629\u0643", 0x649, 0x652)...),
		filterCase("whitespace", `"hindi_normalization"`, lettersOf("\u200c\u200d\u094d\u094d\u0928\u0928", 0x901, 0x972)...),
		filterCase("whitespace", `"bengali_normalization"`, lettersOf("কক্্্্িাযযববঃঁীূঙশষণ\u09dc\u09ddৎ")...),
		filterCase("whitespace", `"indic_normalization"`, lettersOf("अआएाॅॆे़कত্\u200dൊൗ")...),
		filterCase("whitespace", `"cjk_width"`, lettersOf("ﾞﾞﾞﾞﾞﾞﾞﾞﾟﾟﾟﾟウヽワヰ！～｟", 0xFF64, 0xFFA0)...),
		serverCase{Analyzer: `{"type": "cjk", "stopwords": ["東京", "の"]}`, Language: "ko", Pieces: cjkPieces},
		filterCase("standard", `"cjk_bigram"`, cjkPieces...),
		filterCase("standard", `{"type": "stop", "stopwords": ["の", "the"]}, "cjk_width", {"type": "cjk_bigram", "output_unigrams": true}`, cjkPieces...),
		filterCase("standard", `"stop", {"type": "cjk_bigram", "ignored_scripts": ["hiragana", "hangul"]}`, cjkPieces...),
	)
}

func termsOf(a *Analyzer, t *Tokens, text string) string {
	a.Analyze(t, []byte(text))
	terms := make([]string, len(t.Terms))
	for i := range terms {
		terms[i] = string(t.Term(i))
	}
	return strings.Join(terms, " ")
}

func TestLanguages(t *testing.T) {
	for _, s := range languageSamples {
		if got := termsOf(analyzerOf(t, s.analyzer), new(Tokens), s.text); got != s.terms {
			t.Errorf("%s gives %q, want %q", s.analyzer, got, s.terms)
		}
	}
}

func TestLanguagesFollowTheTargetsLucene(t *testing.T) {
	for _, c := range []struct{ analyzer, text, nine, ten string }{
		{filterCase("standard", `{"type": "stemmer", "language": "german"}`).Analyzer, "haeuser system", "haeus syst", "haus system"},
		{filterCase("standard", `{"type": "snowball", "language": "italian"}`).Analyzer, "divano", "div", "divan"},
		{"snowball", "added", "ad", "add"},
		{"swedish", "sitt", "sitt", ""},
		{"persian", "دوستان", "دوستان", "دوست"},
	} {
		for lucene, want := range map[int]string{9: c.nine, 10: c.ten} {
			a, err := serverCase{Analyzer: c.analyzer}.build(t, lucene)
			if err != nil {
				t.Fatal(err)
			}
			if got := termsOf(a, new(Tokens), c.text); got != want {
				t.Errorf("with Lucene %d, %s gives %q, want %q", lucene, c.analyzer, got, want)
			}
		}
	}
}

func TestOlderStemmersLowerAsJavaDoes(t *testing.T) {
	if got := termsOf(analyzerOf(t, stemmerCase("german_stem").Analyzer), new(Tokens), "Häuser ΟΔΟΣ İΣ"); got != "hau οδος i\u0307ς" {
		t.Errorf("got %q", got)
	}
}

func TestBigrams(t *testing.T) {
	wantTokens(t, "cjk", "東京都 a 𠀋 ｶﾞｲ", "東京@0[0:2] 京都@1[1:3] 𠀋@3[6:8] ガイ@4[9:12]")
	wantTokens(t, filterCase("standard", `{"type": "cjk_bigram", "output_unigrams": true}`).Analyzer, "東京x", "東@0[0:1] 東京@0+2[0:2] 京@1[1:2] x@2[2:3]")
}

func TestFusedBigramsEqualTheFilters(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	bare, typed := Tokens{}, Tokens{WantTypes: true}
	for _, definition := range []string{"cjk", filterCase("standard", `"cjk_width", "lowercase", {"type": "cjk_bigram", "ignored_scripts": "katakana"}`).Analyzer} {
		a := analyzerOf(t, definition)
		if a.bare == nil {
			t.Fatalf("%s is not fused", definition)
		}
		for range 1000 {
			text := []byte(serverCase{Pieces: cjkPieces}.randomText(rng))
			a.Analyze(&bare, text)
			if a.Analyze(&typed, text); describe(&bare) != describe(&typed) {
				t.Fatalf("%+q gives %s, but the filters give %s", text, describe(&bare), describe(&typed))
			}
		}
	}
}

func TestLanguagesNormalizeWithoutStemming(t *testing.T) {
	for _, c := range [][3]string{{"german", "HÄUSER", "hauser"}, {"french", "L'Avions", "avions"}, {"turkish", "I'da", "ı'da"}, {"snowball", "Dogs", "Dogs"}} {
		if got := analyzerOf(t, c[0]).Normalizer().Normalize(new(Tokens), []byte(c[1])); string(got) != c[2] {
			t.Errorf("%s normalizes %s to %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestLanguageRefusals(t *testing.T) {
	for filter, want := range map[string]string{
		`{"type": "stemmer", "language": "lovins"}`:            `language "lovins" is not supported`,
		`{"type": "snowball", "language": "GERMAN"}`:           `language "GERMAN" is not supported`,
		`{"type": "snowball", "language": ""}`:                 `language "" is not supported`,
		`{"type": "lowercase", "language": "german"}`:          `greek, irish or turkish, not "german"`,
		`{"type": "elision"}`:                                  "articles or articles_path must be given",
		`{"type": "stemmer_override", "rules": ["a => b, c"]}`: `the rule "a => b, c" must have the form`,
		`"stemmer_override"`:                                   "rules or rules_path must be given",
		`{"type": "cjk_bigram", "ignored_scripts": ["kanji"]}`: `not "kanji"`,
		`{"type": "stop", "stopwords": "_cjk_"}`:               `stop word list "_cjk_" is not supported`,
	} {
		wantRefusal(t, filterCase("standard", filter).Analyzer, want)
	}
	wantRefusal(t, "thai", `"thai"`)
	wantRefusal(t, `{"type": "greek", "stem_exclusion": ["a"]}`, `"stem_exclusion" is not supported`)
}

func TestLanguageListsFromFiles(t *testing.T) {
	files := map[string]string{"stop.txt": "# no\n_german_\n avion \n", "articles.txt": "l\n", "rules.txt": "mice => mouse\r\n"}
	settings := caseSettings{}
	name := settings.add(t, filterCase("whitespace", `{"type": "elision", "articles_path": "articles.txt"},
		{"type": "stop", "stopwords_path": "stop.txt"}, {"type": "stemmer_override", "rules_path": "rules.txt"}, "porter_stem"`))
	r, err := Environment{Files: func(path string) ([]byte, error) { return []byte(files[path]), nil }}.NewRegistry(settings)
	if err != nil {
		t.Fatal(err)
	}
	a, _ := r.Analyzer(name)
	if got := termsOf(a, new(Tokens), "l'avion und mice no"); got != "mouse no" {
		t.Errorf("got %q", got)
	}
	_, err = NewRegistry(settings)
	expect.Error(t, err, `names the file "stop.txt"`)
}

// TestTheWordCacheChangesNoTerm has several algorithms share a cache, with terms that differ only late or in length.
func TestTheWordCacheChangesNoTerm(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"häuser", "en", "\x00", "ß", "знания", "ами", "aaaaaaaa", "e"}
	var analyzers []*Analyzer
	for _, filters := range []string{`"german_normalization", "german_stem"`, `"russian_stem"`, `"dutch_stem"`} {
		analyzers = append(analyzers, analyzerOf(t, filterCase("keyword", filters).Analyzer))
	}
	var warm Tokens
	for range 3000 {
		word, a := "", analyzers[rng.IntN(len(analyzers))]
		for range rng.IntN(6) {
			word += pieces[rng.IntN(len(pieces))]
		}
		if got, want := termsOf(a, &warm, word), termsOf(a, new(Tokens), word); got != want {
			t.Fatalf("%q gives %q from the cache, and else %q", word, got, want)
		}
	}
	if workspace[wordWorkspace](&warm).cache == nil {
		t.Error("no cache was used")
	}
}

func TestLanguagesAllocateNothingForKnownWords(t *testing.T) {
	for _, s := range languageSamples {
		a, tokens, text := analyzerOf(t, s.analyzer), new(Tokens), []byte(strings.Repeat(s.text+" ", cacheAfter))
		a.Analyze(tokens, text)
		if n := testing.AllocsPerRun(2, func() { a.Analyze(tokens, text) }); n > 0 {
			t.Errorf("%s allocates %v times", s.analyzer, n)
		}
	}
}

// stemmerSamples has the stemmers of each language, with its code in the corpus and the files that hold their rules.
// A file without .go is a package of the Snowball library.
var stemmerSamples = []struct{ code, files, stemmers string }{
	{"ar", "arabic.go arabic", "arabic Arabic"}, {"hy", "armenian.go", "armenian"}, {"eu", "basque.go", "basque"},
	{"bn", "indic.go", "bengali"}, {"pt", "brazilian.go", "brazilian"}, {"bg", "slavic.go", "bulgarian"}, {"ca", "romance.go", "catalan"},
	{"cs", "slavic.go", "czech"}, {"da", "nordic.go", "danish"}, {"nl", "dutch.go", "dutch"}, {"et", "baltic.go", "estonian"},
	{"en", "english.go english", "porter2 Porter minimal_english plural_english"}, {"en", "kstem.go", "light_english"},
	{"fi", "finnish.go", "finnish lightFinnish"}, {"fr", "french.go", "french light_french minimal_french"},
	{"gl", "rslp_galician.go", "galician minimal_galician"}, {"de", "german.go", "german german2 light_german minimal_german german_stem"},
	{"el", "greek.go", "greek"}, {"hi", "indic.go", "hindi"}, {"hu", "hungarian.go hungarian", "hungarian light_hungarian"},
	{"id", "indonesian.go", "indonesian"}, {"ga", "irish", "irish"}, {"it", "italian library.go", "italian light_italian"},
	{"lv", "baltic.go", "latvian"}, {"lt", "baltic.go", "lithuanian"},
	{"nb", "nordic.go", "norwegian light_norwegian minimal_norwegian light_nynorsk minimal_nynorsk"}, {"fa", "arabic.go", "persian"},
	{"pt", "portuguese romance.go", "portuguese light_portuguese"}, {"pt", "rslp_portuguese.go", "minimal_portuguese portuguese_rslp"},
	{"ro", "romanian", "romanian"}, {"ru", "slavic.go", "russian light_russian"}, {"ckb", "arabic.go", "sorani"},
	{"es", "spanish", "spanish light_spanish"}, {"sv", "nordic.go", "swedish light_swedish"}, {"tr", "turkish", "turkish"},
}

// stemmerCase takes a name of the stemmer filter, a capitalized one of the snowball filter, or that of a filter.
func stemmerCase(name string) serverCase {
	switch {
	case strings.HasSuffix(name, "_stem"):
		return filterCase("whitespace", `"`+name+`"`)
	case name[0] <= 'Z':
		return filterCase("whitespace", `{"type": "snowball", "language": "`+name+`"}`)
	}
	return filterCase("whitespace", `{"type": "stemmer", "language": "`+name+`"}`)
}

func FuzzLanguages(f *testing.F) {
	var analyzers []*Analyzer
	for _, s := range stemmerSamples {
		for name := range strings.FieldsSeq(s.stemmers) {
			analyzers = append(analyzers, analyzerOf(f, stemmerCase(name).Analyzer))
		}
	}
	for _, s := range languageSamples {
		analyzers = append(analyzers, analyzerOf(f, s.analyzer))
		f.Add(s.text + " 𝐚e \ufffd y qu ' able")
	}
	var tokens Tokens
	f.Fuzz(func(t *testing.T, text string) {
		for _, a := range analyzers {
			if terms := termsOf(a, &tokens, text); utf8.ValidString(text) && !utf8.ValidString(terms) {
				t.Errorf("%q gives %q", text, terms)
			}
		}
	})
}
