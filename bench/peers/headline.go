package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// headlineSuite runs the main cases of the other suites, and draws their ratios.
type headlineSuite struct {
	Chart string `default:"docs/ratios.svg" placeholder:"FILE" help:"Where the chart goes, from the root of the checkout."`
}

// section is a suite's command line, and the bars that show its rows.
type section struct {
	title, command string
	bars           []bar
}

// bar is the geometric mean of the cases that match, each against its fastest peer.
type bar struct {
	label, cases string

	ratio float64
	peers []string
}

var headline = []section{
	{"Building a snapshot", "build --corpus text --corpus logs", []bar{
		{label: "Wikipedia text", cases: "text"},
		{label: "web logs", cases: "logs"},
	}},
	{"The library's searches", "search --peers lucene,tantivy", []bar{
		{label: "top hits, 8 classes of queries", cases: ".*/top.*"},
		{label: "counts of several terms", cases: "(intersection.*|union|phrase|negated|two-phase-critic|long)/count"},
		{label: "the count of one term", cases: "term/count"},
	}},
	{"The library's writes", "write --peers lucene --cases batch|nrt|get", []bar{
		{label: "a load by id", cases: "batch/.*"},
		{label: "update, refresh, search", cases: "nrt/.*"},
		{label: "a get", cases: "get/.*"},
	}},
	{"The node, over HTTP", "http", []bar{
		{label: "a bulk load", cases: "bulk/.*"},
		{label: "top 10 with sources", cases: "top10/.*"},
		{label: "aggregations", cases: "aggs/.*"},
		{label: "sorts", cases: "sorts/.*"},
		{label: "durable single writes", cases: "writes/.*"},
		{label: "a work queue", cases: "queue"},
	}},
}

func (s *headlineSuite) Run(b *bench) error {
	for _, part := range headline {
		rows, err := b.runSuite(part.command)
		for i := 0; err == nil && i < len(part.bars); i++ {
			err = part.bars[i].measure(rows)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", part.command, err)
		}
	}
	if !filepath.IsAbs(s.Chart) {
		s.Chart = filepath.Join(b.root, s.Chart)
	}
	return os.WriteFile(s.Chart, drawChart(headline), 0o666)
}

// runSuite runs a command line with the options of this run, but for the corpora.
func (b bench) runSuite(line string) (rows []row, err error) {
	var parsed commandLine
	command, err := newParser(&parsed).Parse(strings.Fields(line))
	if err == nil {
		b.work, err = b.emptyDir("suite")
	}
	if err == nil {
		b.Corpus, b.Config, b.printed = parsed.Corpus, "", &rows
		err = command.Run(&b)
	}
	return rows, err
}

func (b *bar) measure(rows []row) error {
	wanted, fastest := regexp.MustCompile("^(?:"+b.cases+")$"), map[string]row{}
	for _, r := range rows {
		if other, seen := fastest[r.Case]; wanted.MatchString(r.Case) && (!seen || r.Ratio < other.Ratio) {
			fastest[r.Case] = r
		}
	}
	if len(fastest) == 0 {
		return fmt.Errorf("no case matches %s", b.cases)
	}
	logs := 0.0
	for _, r := range fastest {
		logs, b.peers = logs+math.Log(r.Ratio), append(b.peers, r.Peer)
	}
	b.ratio = math.Exp(logs / float64(len(fastest)))
	return nil
}
