package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
)

const restoredPath = "/restored"

// restoredRequests picks the cases of requests/ that the table has beside the classes of queries.
var restoredRequests = regexp.MustCompile(`^(logs/(sort-|agg-|range-|search_after|bool-)|text/(prefix|wildcard|regexp|agg-))`)

// restoredTable has one OpenSearch search our snapshot, and its own index of the same documents in the same order.
type restoredTable struct {
	*searchSuite
	node *openSearch
	rows []row
}

// restoredCase is requests that are timed together.
type restoredCase struct {
	name    string
	bodies  [][]byte
	fetches bool // so the fetch phase counts too
}

func (s *searchSuite) compareRestored() (err error) {
	t := &restoredTable{searchSuite: s}
	if t.node, err = startOpenSearch(s.bench); err != nil {
		return err
	}
	err = s.eachCorpus([]string{"text", "logs"}, t.compare)
	summarize("the server's own index", t.rows)
	return errors.Join(err, t.node.close())
}

func (t *restoredTable) compare(c *corpus) error {
	cases, err := t.cases(c)
	if err != nil || len(cases) == 0 {
		return err
	}
	if err := t.node.loadForSearch(c); err != nil {
		return err
	}
	if err := t.restore(c); err != nil {
		return err
	}
	for _, c := range cases {
		if err := t.check(c); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	for start, i := time.Now(), 0; time.Since(start) < t.Warmup; i++ {
		if _, err := t.time(cases[i%len(cases)], 1, t.Least/4); err != nil {
			return err
		}
	}
	for _, c := range cases {
		times, err := t.time(c, t.Runs, t.Least)
		if err == nil {
			t.rows = append(t.rows, searchRow("restored/"+c.name, t.node.name(), times[0], times[1]))
			err = t.print(t.rows[len(t.rows)-1])
		}
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return t.node.do("DELETE", restoredPath, nil, nil)
}

func (t *restoredTable) cases(c *corpus) (cases []restoredCase, err error) {
	add := func(c restoredCase) {
		if t.wants("restored/" + c.name) {
			cases = append(cases, c)
		}
	}
	requests, err := readRequests(c.name)
	for _, r := range requests {
		if restoredRequests.MatchString(r.Case) {
			add(restoredCase{name: r.Case, bodies: [][]byte{r.Body}})
		}
	}
	if err != nil || c.name != "text" {
		return cases, err
	}
	config, err := mapping.ParseConfig(c.settled, mapping.Options{})
	if err != nil {
		return nil, err
	}
	queries, err := t.classQueries(c, config)
	for class, members := range byClass(queries) {
		for _, m := range [...]struct{ name, options string }{
			{"top10", `"track_total_hits":false`}, {"count", `"size":0,"track_total_hits":true`}, {"top10+fetch", `"size":10`},
		} {
			timed := restoredCase{name: "text/" + class + "/" + m.name, fetches: m.name == "top10+fetch"}
			for _, i := range members {
				timed.bodies = append(timed.bodies, fmt.Appendf(nil, `{%s,"query":%s}`, m.options, queries[i].json()))
			}
			if !timed.fetches || class == "term" {
				add(timed)
			}
		}
	}
	return cases, err
}

// json returns the query as a server reads it.
func (q classQuery) json() []byte {
	type object = map[string]any
	occurs, clauses := map[byte]string{'+': "must", '?': "should", '-': "must_not"}, map[string][]object{}
	for _, c := range q.clauses {
		term, _ := url.PathUnescape(c.tokens)
		leaf := object{"term": object{searchField: term}}
		if c.isPhrase() {
			leaf = object{"match_phrase": object{searchField: c.text}}
		}
		clauses[occurs[c.occur]] = append(clauses[occurs[c.occur]], leaf)
	}
	text, _ := json.Marshal(object{"bool": clauses}) // which has only strings
	return text
}

// restore builds a snapshot for the server, and restores it with the settings of the server's own index.
func (t *restoredTable) restore(c *corpus) error {
	target := cmp.Or(t.Target, "opensearch-"+openSearchVersion)
	if _, err := t.ours.build(c.config, c.path, 1, "--target", target, "--snapshot", "one"); err != nil {
		return err
	}
	repo, path := filepath.Join(t.node.dir, "repo", "restored-"+c.name), "/_snapshot/restored-"+c.name
	if err := os.Rename(filepath.Join(t.work, repoDir), repo); err != nil {
		return err
	}
	register, err := json.Marshal(map[string]any{"type": "fs", "settings": map[string]any{"location": repo, "readonly": true}})
	if err != nil {
		return err
	}
	restore, err := json.Marshal(map[string]any{"rename_pattern": ".+", "rename_replacement": restoredPath[1:], "index_settings": plainSearches})
	if err != nil {
		return err
	}
	log.Printf("%s: %d records, built for %s", c.name, c.records, target)
	return errors.Join(t.node.do("PUT", path, register, nil), t.node.do("POST", path+"/one/_restore?wait_for_completion=true", restore, nil))
}

// check demands the same hits in the same order, and the same aggregations.
func (t *restoredTable) check(c restoredCase) error {
	const search = "/_search?filter_path=hits.total,aggregations,hits.hits._id,hits.hits._score,hits.hits.sort,hits.hits._source,-**._index"
	for _, body := range c.bodies {
		var ours, theirs any
		if err := errors.Join(t.node.do("POST", restoredPath+search, body, &ours), t.node.do("POST", indexPath+search, body, &theirs)); err != nil {
			return err
		}
		if err := differ("reply", ours, theirs, 0); err != nil {
			return fmt.Errorf("%s: %w", body, err)
		}
	}
	return nil
}

// time returns the median times of our index and of the server's.
func (t *restoredTable) time(c restoredCase, runs int, least time.Duration) ([]time.Duration, error) {
	bodies := c.bodies
	if !c.fetches {
		bodies = nil
		for _, body := range c.bodies {
			bodies = append(bodies, append([]byte(`{"stored_fields":"_none_",`), body[1:]...))
		}
	}
	on := func(index string) timer {
		return func() (time.Duration, error) { return t.node.phaseTime(index, bodies, c.fetches, least) }
	}
	return alternate(runs, on(restoredPath), on(indexPath))
}
