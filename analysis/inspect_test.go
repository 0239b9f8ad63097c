package analysis

import (
	"fmt"
	"strings"
	"testing"
)

func TestTokenTypes(t *testing.T) {
	for text, want := range map[string]string{
		"fox": "ALPHANUM", "a1": "ALPHANUM", "한a": "ALPHANUM", "カ_カ": "ALPHANUM", "3.14": "NUM", "_1,0_": "NUM", "한국": "HANGUL",
		"カナ": "KATAKANA", "か": "HIRAGANA", "語": "IDEOGRAPHIC", "ไทย": "SOUTHEAST_ASIAN", "😀": "EMOJI", "ℹ": "EMOJI", "1\u20e3": "EMOJI", "🇫🇷": "EMOJI",
	} {
		if got := standardType([]byte(text)).String(); got != "<"+want+">" {
			t.Errorf("%s is %s, not <%s>", text, got, want)
		}
	}
}

func TestStagesOfAComposedAnalyzer(t *testing.T) {
	filters := []Part{{Name: "lowercase"}, {Definition: map[string]any{"type": "stop", "stopwords": "the"}}, {Name: "en"}}
	a, err := testRegistry(t).Compose(nil, &Part{Name: "standard"}, filters)
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	for _, stage := range a.Stages() {
		var tokens Tokens
		stage.Analyze(&tokens, []byte("The Ponies"))
		fmt.Fprintf(&got, "%s %v %s;", stage.Name, stage.MindsKeywords(), tokens.Term(0))
	}
	if want := "standard false The;lowercase false the;__anonymous__stop false ponies;en true poni;"; got.String() != want {
		t.Errorf("got %s, want %s", &got, want)
	}
	if _, err := testRegistry(t).Compose(nil, nil, filters); err == nil || !strings.Contains(err.Error(), `may not use filter [__anonymous__stop]`) {
		t.Errorf("a stemmer without a tokenizer: %v", err)
	}
}
