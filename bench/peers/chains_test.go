package main

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
)

func TestCJKGrowsInRecordsAndVocabulary(t *testing.T) {
	grown, err := growCJK([]byte(`{"_id":"a","text":"一の"}`+"\n"+`{"_id":"b","text":"mostly Latin 一"}`+"\n"), 60)
	if want := `{"_id":"cjk-0","text":"一の"}` + "\n" + `{"_id":"cjk-1","text":"丁の"}` + "\n"; err != nil || string(grown) != want {
		t.Errorf("got %s, %v", grown, err)
	}
}

func TestSynonymRulesPassOverTheCommonestWords(t *testing.T) {
	var text []byte
	for i := range 206 {
		text = append(text, bytes.Repeat(fmt.Appendf(nil, "%c%c ", 'a'+i/26, 'a'+i%26), 300-i)...)
	}
	if got := strings.Join(synonymRules(text), "; "); got != "hs, ht, hu, aa hs; hv, hw, hx" {
		t.Errorf("got %s", got)
	}
}
