package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestTenfold(t *testing.T) {
	c := &corpus{settled: []byte(`{"mappings":{"properties":{"body":{"type":"text"},"tag":{"type":"keyword"}}}}`)}
	for i := range 100 {
		c.text = fmt.Appendf(c.text, `{"body":"the lengthy%c passage\nshows \uabcdefg", "_id":"%d","tag":"unchanged"}`+"\n", 'a'+i%26, i)
	}
	var text bytes.Buffer
	w := bufio.NewWriter(&text)
	distinct, err := writeTenfold(w, c)
	if err := errors.Join(err, w.Flush()); err != nil {
		t.Fatal(err)
	}
	firstSeen, words := map[string]int{}, map[string]bool{}
	n, wordsBefore := 0, 0
	for line := range bytes.Lines(text.Bytes()) {
		var doc map[string]string
		if err := json.Unmarshal(line, &doc); err != nil || doc["tag"] != "unchanged" {
			t.Fatalf("%s: %v", line, err)
		}
		if first, ok := firstSeen[doc["_id"]]; !ok {
			firstSeen[doc["_id"]] = n
		} else if n-first != 500 {
			t.Errorf("the id %s repeats after %d records", doc["_id"], n-first)
		}
		for word := range strings.FieldsSeq(doc["body"]) {
			words[word] = true
		}
		if n++; n%100 == 0 {
			if len(words) == wordsBefore {
				t.Errorf("copy %d adds no word", n/100)
			}
			wordsBefore = len(words)
		}
	}
	if n != 1000 || distinct != 900 || len(firstSeen) != 900 {
		t.Errorf("%d records with %d ids, reported as %d", n, len(firstSeen), distinct)
	}
}

func TestBulkMovesTheID(t *testing.T) {
	for record, source := range map[string]string{
		`{"_id":"x"}`: `{}`, `{"_id":"x" ,"a":1}`: `{"a":1}`, `{"a":{"_id":"y"},"_id": "x"}`: `{"a":{"_id":"y"}}`,
		`{"a":1,"_id":"x","b":2}`: `{"a":1,"b":2}`,
	} {
		if got, err := appendBulk(nil, []byte(record)); string(got) != `{"index":{"_id":"x"}}`+"\n"+source+"\n" {
			t.Errorf("%s gives %q, %v", record, got, err)
		}
	}
	if _, err := appendBulk(nil, []byte(`{"a":1}`)); err == nil {
		t.Error("a record without an id was accepted")
	}
}

func TestCutsFallBetweenLines(t *testing.T) {
	c := &corpus{text: []byte("aaaa\nb\ncccc\n")}
	for n, want := range map[int][]int{1: {0, 12}, 2: {0, 7, 12}, 6: {0, 5, 7, 12}} {
		if got := c.cuts(n); !slices.Equal(got, want) {
			t.Errorf("%d ranges: %v, want %v", n, got, want)
		}
	}
}

func TestPeersRefuseWorkThatTheyWouldSkip(t *testing.T) {
	config := func(f string) []byte {
		return []byte(`{"mappings":{"properties":{"o":{"properties":{"f":` + f + `}}}}}`)
	}
	fields, err := peerFields(config(`{"type":"text","fields":{"raw":{"type":"keyword","ignore_above":9}}}`))
	if err != nil {
		t.Fatal(err)
	}
	if raw := fields[0].Children[0].Multi[0]; raw.Path != "o.f.raw" || raw.IgnoreAbove != 9 {
		t.Errorf("got %+v", raw)
	}
	for _, f := range []string{`{"type":"binary"}`, `{"type":"text","copy_to":"all"}`, `{"type":"text","analyzer":"mine"}`} {
		if _, err := peerFields(config(f)); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%s: %v", f, err)
		}
	}
}
