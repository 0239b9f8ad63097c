package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/query/search"
)

// requestCase is a line of requests/CORPUS.ndjson.
type requestCase struct {
	Case string
	Body json.RawMessage
	// Error is the relative error that an approximate aggregation may have.
	Error float64
	// Rewrite marks a query whose terms OpenSearch looks up before its query phase starts.
	Rewrite bool
}

func readRequests(corpus string) (cases []requestCase, err error) {
	text, err := os.ReadFile(filepath.Join("requests", corpus+".ndjson"))
	for lines := json.NewDecoder(bytes.NewReader(text)); err == nil && lines.More(); {
		var c requestCase
		err = lines.Decode(&c)
		c.Case = corpus + "/" + c.Case
		cases = append(cases, c)
	}
	return cases, err
}

// requestTable compares whole requests with the query phase of OpenSearch.
type requestTable struct {
	*searchSuite
	node    *openSearch
	rows    []row
	differs error
}

func (s *searchSuite) compareRequests() (err error) {
	t := &requestTable{searchSuite: s}
	if t.node, err = startOpenSearch(s.bench); err != nil {
		return err
	}
	err = s.eachCorpus([]string{"logs", "places", "text", "nested"}, t.compare)
	summarize("the query phase of OpenSearch", t.rows)
	return errors.Join(err, t.differs, t.node.close())
}

// compare leaves out a case whose results differ, which fails the run at its end.
func (t *requestTable) compare(c *corpus) (err error) {
	cases, err := readRequests(c.name)
	if cases = slices.DeleteFunc(cases, func(c requestCase) bool { return !t.wants(c.Case) }); err != nil || len(cases) == 0 {
		return err
	}
	ours, err := t.ours.open(c, shapes["classes"])
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, ours.close()) }()
	if err := t.node.loadForSearch(c); err != nil {
		return err
	}
	cases = slices.DeleteFunc(cases, func(c requestCase) bool {
		err := t.check(ours, c)
		if err != nil {
			log.Printf("  %s is left out: %v", c.Case, err)
			t.differs = errors.Join(t.differs, fmt.Errorf("the results of %s differ", c.Case))
		}
		return err != nil
	})
	const casesPerWarmup = 20
	for start, i := time.Now(), 0; time.Since(start) < t.Warmup*time.Duration(len(cases))/casesPerWarmup; i++ {
		if _, err := t.node.queryTime(cases[i%len(cases)].Body, t.Least/4); err != nil {
			return err
		}
	}
	for _, c := range cases {
		request, err := search.Parse(c.Body)
		if err != nil {
			return err
		}
		request.Fetch = fetchNothing
		times, err := alternate(t.Runs,
			func() (time.Duration, error) {
				return ours.timeRequests([]*search.Request{request}, [][]int{{0}}, t.Least/2)
			},
			func() (time.Duration, error) { return t.node.engineTime(c, t.Least) })
		if err == nil {
			t.rows = append(t.rows, searchRow(c.Case, t.node.name(), times[0], times[1]))
			err = t.print(t.rows[len(t.rows)-1])
		}
		if err != nil {
			return fmt.Errorf("%s: %w", c.Case, err)
		}
	}
	return nil
}

func (t *requestTable) check(ours *inProcess, c requestCase) error {
	request, err := search.Parse(c.Body)
	if err != nil {
		return err
	}
	response, err := ours.index.Search(t.ctx, request)
	if err != nil {
		return err
	}
	var got, want map[string]any
	if err := errors.Join(json.Unmarshal(response.AppendJSON(nil), &got), t.node.do("POST", indexPath+"/_search", c.Body, &want)); err != nil {
		return err
	}
	return cmp.Or(differ("hits", got["hits"], want["hits"], scoreError),
		differ("aggregations", got["aggregations"], want["aggregations"], c.Error), differ("suggest", got["suggest"], want["suggest"], scoreError))
}

// differ describes the first difference between two decoded JSON values. Beyond the given relative error,
// fractions may differ as much as the order of a sum explains.
func differ(path string, ours, theirs any, allowed float64) error {
	switch theirs := theirs.(type) {
	case map[string]any:
		if ours, ok := ours.(map[string]any); ok {
			for _, key := range slices.AppendSeq(slices.Sorted(maps.Keys(theirs)), maps.Keys(ours)) {
				if err := differ(path+"."+key, ours[key], theirs[key], allowed); err != nil {
					return err
				}
			}
			return nil
		}
	case []any:
		if ours, ok := ours.([]any); ok && len(ours) == len(theirs) {
			for i := range theirs {
				if err := differ(fmt.Sprint(path, ".", i), ours[i], theirs[i], allowed); err != nil {
					return err
				}
			}
			return nil
		}
	case float64:
		if theirs != math.Trunc(theirs) {
			allowed = max(allowed, 1e-9)
		} else if allowed <= scoreError {
			allowed = 0
		}
		if ours, ok := ours.(float64); ok && math.Abs(ours-theirs) <= allowed*math.Abs(theirs) {
			return nil
		}
	default:
		if ours == theirs {
			return nil
		}
	}
	return fmt.Errorf("at %s, ours is %.200s and theirs is %.200s", path, fmt.Sprint(ours), fmt.Sprint(theirs))
}
