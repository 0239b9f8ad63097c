package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"time"
)

// plainSearches are the settings of an index that is searched on one thread, without caches.
var plainSearches = map[string]any{"search.concurrent_segment_search.mode": "none", "queries.cache.enabled": false, "requests.cache.enable": false, "refresh_interval": -1}

// loadForSearch leaves a corpus in one segment, in its own order, with [plainSearches].
func (s *openSearch) loadForSearch(c *corpus) error {
	settings := map[string]any{"number_of_shards": 1, "merge.policy": "log_byte_size"}
	maps.Copy(settings, plainSearches)
	config, err := loadingConfig(c.settled, settings)
	if err != nil {
		return err
	}
	bulk, err := newBulk(c)
	if err == nil {
		err = s.reset(config)
	}
	if err == nil {
		err = s.load(bulk.bodies(8<<20), 1)
	}
	for _, step := range []string{"/_refresh", "/_forcemerge?max_num_segments=1", "/_refresh"} {
		if err == nil {
			err = s.do("POST", indexPath+step, nil, nil)
		}
	}
	return err
}

// engineTime returns the time of a case's query phase, and of its rewriting if that does real work.
func (s *openSearch) engineTime(c requestCase, least time.Duration) (time.Duration, error) {
	took, err := s.queryTime(c.Body, least)
	if err != nil || !c.Rewrite {
		return took, err
	}
	const samples = 9
	rewrite, err := alternate(samples, func() (time.Duration, error) { return s.rewriteTime(c.Body) })
	if err != nil {
		return 0, err
	}
	return took + rewrite[0], nil
}

// rewriteTime returns how long a search's profile says that its query took to rewrite.
func (s *openSearch) rewriteTime(body []byte) (total time.Duration, err error) {
	var reply struct {
		Profile struct {
			Shards []struct {
				Searches []struct {
					Rewrite time.Duration `json:"rewrite_time"`
				}
			}
		}
	}
	err = s.do("POST", indexPath+"/_search", append([]byte(`{"profile":true,`), body[1:]...), &reply)
	for _, shard := range reply.Profile.Shards {
		for _, search := range shard.Searches {
			total += search.Rewrite
		}
	}
	return total, err
}

func (s *openSearch) queryTime(body []byte, least time.Duration) (time.Duration, error) {
	return s.phaseTime(indexPath, [][]byte{body}, false, least)
}

// phaseTime repeats searches, one at a time, and returns the mean of their query phase, and maybe their fetch phase, by the
// node's own statistics. As those are in milliseconds, it goes on until they have counted a third of least.
func (s *openSearch) phaseTime(index string, bodies [][]byte, fetch bool, least time.Duration) (time.Duration, error) {
	largestBatch := max(256/len(bodies), 1)
	before, searchesBefore, err := s.statistics(index, fetch)
	var search []byte
	for _, body := range bodies {
		search = fmt.Appendf(search, "{}\n%s\n", body)
	}
	for start, n := time.Now(), 1; err == nil; n = min(2*n, largestBatch) {
		var reply struct{ Responses []json.RawMessage }
		if err := s.do("POST", index+"/_msearch?max_concurrent_searches=1&filter_path=responses.error", bytes.Repeat(search, n), &reply); err != nil {
			return 0, err
		}
		if len(reply.Responses) > 0 {
			return 0, fmt.Errorf("a search failed: %s", reply.Responses[0])
		}
		var total time.Duration
		var searches int64
		if total, searches, err = s.statistics(index, fetch); total-before >= least/3 && time.Since(start) >= least {
			return (total - before) / time.Duration(searches-searchesBefore), err
		}
	}
	return 0, err
}

func (s *openSearch) statistics(index string, fetch bool) (total time.Duration, searches int64, err error) {
	var reply struct {
		All struct {
			Total struct {
				Search struct {
					Searches          int64 `json:"query_total"`
					Milliseconds      int64 `json:"query_time_in_millis"`
					FetchMilliseconds int64 `json:"fetch_time_in_millis"`
					// The query phase of a request that only suggests is counted apart.
					Suggests            int64 `json:"suggest_total"`
					SuggestMilliseconds int64 `json:"suggest_time_in_millis"`
				}
			}
		} `json:"_all"`
	}
	err = s.do("GET", index+"/_stats/search?filter_path=_all.total.search", nil, &reply)
	n := reply.All.Total.Search
	if fetch {
		n.Milliseconds += n.FetchMilliseconds
	}
	return time.Duration(n.Milliseconds+n.SuggestMilliseconds) * time.Millisecond, n.Searches + n.Suggests, err
}
