package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

const searchPath = indexPath + "/_search?request_cache=false"

// searchCase is requests that are timed together.
type searchCase struct {
	name     string
	requests []requestCase
}

func (s *serverSuite) searchCases(corpus string) (cases []searchCase, err error) {
	if corpus == "text" && s.wants("top10/text") {
		requests, err := readTop10(s.locate(cmp.Or(s.Queries, filepath.Join(os.Getenv("SHARED_DATA"), "corpora", "queries.ndjson"))))
		return []searchCase{{"top10/text", requests}}, err
	}
	if corpus != "logs" {
		return nil, nil
	}
	all, err := readRequests(corpus)
	for _, kind := range []string{"agg", "sort"} {
		if name := kind + "s/logs"; s.wants(name) {
			// Clients that load side by side leave each server's documents in another order.
			other := func(r requestCase) bool {
				return !strings.HasPrefix(r.Case, "logs/"+kind+"-") || r.Case == "logs/sort-doc"
			}
			cases = append(cases, searchCase{name, slices.DeleteFunc(slices.Clone(all), other)})
		}
	}
	return cases, err
}

// readTop10 turns each query of +must, -not and "a phrase" into a request.
func readTop10(path string) (requests []requestCase, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	type object = map[string]any
	occurs := map[string]string{"+": "must", "-": "must_not", "": "should"}
	for lines := json.NewDecoder(bytes.NewReader(text)); lines.More(); {
		var line struct{ Query string }
		if err := lines.Decode(&line); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		clauses := map[string][]object{}
		for _, match := range clauseSyntax.FindAllStringSubmatch(line.Query, -1) {
			occur, leaf := occurs[match[1]], object{"match": object{searchField: match[3]}}
			if match[2] != "" {
				leaf = object{"match_phrase": object{searchField: match[2]}}
			}
			clauses[occur] = append(clauses[occur], leaf)
		}
		body, err := json.Marshal(object{"query": object{"bool": clauses}})
		if err != nil {
			return nil, err
		}
		requests = append(requests, requestCase{Case: line.Query, Body: body})
	}
	if len(requests) == 0 {
		return nil, fmt.Errorf("%s has no queries", path)
	}
	return requests, nil
}

func (s *serverSuite) search(c *corpus, records bulk, cases []searchCase) error {
	for _, n := range s.nodes {
		err := n.reset(c.settled, nil)
		if err == nil {
			err = n.load(records.bodies(8<<20), 1)
		}
		if err == nil {
			err = n.do("POST", indexPath+"/_forcemerge?max_num_segments=1", nil, nil)
		}
		if err == nil {
			err = n.expectCount(matchAll, int64(len(records.ends)))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", n.name, err)
		}
	}
	for _, c := range cases {
		for _, r := range c.requests {
			for through := range s.nodes[0].processes {
				if err := s.compareAnswers(r, through); err != nil {
					return fmt.Errorf("%s: %w", r.Case, err)
				}
			}
		}
		err := s.race(c.name, inMicroseconds, s.Runs, func(n *node) (timer, error) {
			run := func() (time.Duration, error) { return n.timeSearches(c.requests, s.Least) }
			return run, n.warm(run)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// timeSearches sends whole rounds of requests, one at a time to each process, and returns the time divided by their number.
func (n *node) timeSearches(requests []requestCase, least time.Duration) (time.Duration, error) {
	var sent atomic.Int64
	start := time.Now()
	err := n.withClients(len(n.processes), func(i int, c *client) error {
		for more := true; more; more = time.Since(start) < least {
			for j := range requests { // each client starts at another
				if _, err := c.do("POST", searchPath, requests[(j+i*len(requests)/len(n.processes))%len(requests)].Body); err != nil {
					return err
				}
			}
			sent.Add(int64(len(requests)))
		}
		return nil
	})
	return time.Since(start) / time.Duration(max(sent.Load(), 1)), err
}

// searchReply is what the servers must agree on.
type searchReply struct {
	Hits struct {
		Total any
		Hits  []map[string]any
	}
	Aggregations any
}

func (s *serverSuite) compareAnswers(r requestCase, through int) error {
	replies := make([]searchReply, len(s.nodes))
	for i, n := range s.nodes {
		if err := n.processes[through].do(s.ctx, "POST", searchPath, r.Body, &replies[i]); err != nil {
			return fmt.Errorf("%s: %w", n.name, err)
		}
		keepRanks(replies[i].Aggregations)
	}
	ours, theirs := replies[0], replies[len(replies)-1]
	return cmp.Or(differ("total", ours.Hits.Total, theirs.Hits.Total, 0), differentHits(ours.Hits.Hits, theirs.Hits.Hits),
		differ("aggregations", ours.Aggregations, theirs.Aggregations, r.Error))
}

// keepRanks leaves only the sort values of the hits in aggregations, whose ties may also break in any way.
func keepRanks(value any) {
	switch value := value.(type) {
	case map[string]any:
		if value["sort"] != nil {
			delete(value, "_id")
		}
		for _, inner := range value {
			keepRanks(inner)
		}
	case []any:
		for _, inner := range value {
			keepRanks(inner)
		}
	}
}

// differentHits lets ties break in any way, as merges may order each server's documents differently.
func differentHits(ours, theirs []map[string]any) error {
	if len(ours) != len(theirs) {
		return fmt.Errorf("we have %d hits, and they have %d", len(ours), len(theirs))
	}
	rank := func(hit map[string]any) any { return []any{hit["_score"], hit["sort"]} }
	for i, hit := range theirs {
		path := fmt.Sprint("hits.", i)
		if err := differ(path, rank(ours[i]), rank(hit), scoreError); err != nil {
			return err
		}
		if same := slices.IndexFunc(ours, func(our map[string]any) bool { return our["_id"] == hit["_id"] }); same >= 0 {
			if err := differ(path, ours[same], hit, scoreError); err != nil {
				return err
			}
		} else if differ(path, rank(hit), rank(theirs[len(theirs)-1]), scoreError) != nil {
			return fmt.Errorf("we lack their hit %v", hit["_id"])
		}
	}
	return nil
}
