package main

import (
	"encoding/xml"
	"strings"
	"testing"
)

func TestABarTakesTheFastestPeerOfEachCase(t *testing.T) {
	b := bar{label: "a < b", cases: "get/.*"}
	err := b.measure([]row{
		{Case: "get/a", Peer: "slow", Ratio: 9}, {Case: "get/a", Peer: "quick", Ratio: 0.125},
		{Case: "get/b", Peer: "quick", Ratio: 2}, {Case: "forget/b", Peer: "slow", Ratio: 100},
	})
	chart := drawChart([]section{{title: "Gets", bars: []bar{b}}})
	var parsed struct {
		Texts []string `xml:"text"`
	}
	if err != nil || xml.Unmarshal(chart, &parsed) != nil || !strings.Contains(strings.Join(parsed.Texts, "|"), "|Gets|a < b|0.5× quick|") {
		t.Errorf("got %s, %v", chart, err)
	}
}

func TestTheHeadlinesCommandsParse(t *testing.T) {
	for _, s := range headline {
		if _, err := newParser(new(commandLine)).Parse(strings.Fields(s.command)); err != nil {
			t.Error(err)
		}
	}
}
