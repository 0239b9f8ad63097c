package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"
)

// loadForSearch leaves a corpus in one segment, in its own order, to be searched on one thread without caches.
func (s *openSearch) loadForSearch(c *corpus) error {
	config, err := loadingConfig(c.settled, map[string]any{
		"number_of_shards": 1, "merge.policy": "log_byte_size", "search.concurrent_segment_search.mode": "none",
		"queries.cache.enabled": false, "requests.cache.enable": false,
	})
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

// queryTime repeats a search, one at a time, and returns the mean of its query phase by the node's own
// statistics. As those are in milliseconds, it goes on until they have counted a third of least.
func (s *openSearch) queryTime(body []byte, least time.Duration) (time.Duration, error) {
	const largestBatch = 256
	before, searchesBefore, err := s.queryStatistics()
	search := fmt.Appendf(nil, "{}\n%s\n", body)
	for start, n := time.Now(), 1; err == nil; n = min(2*n, largestBatch) {
		var reply struct{ Responses []json.RawMessage }
		if err := s.do("POST", indexPath+"/_msearch?max_concurrent_searches=1&filter_path=responses.error", bytes.Repeat(search, n), &reply); err != nil {
			return 0, err
		}
		if len(reply.Responses) > 0 {
			return 0, fmt.Errorf("a search failed: %s", reply.Responses[0])
		}
		var total time.Duration
		var searches int64
		if total, searches, err = s.queryStatistics(); total-before >= least/3 && time.Since(start) >= least {
			return (total - before) / time.Duration(searches-searchesBefore), err
		}
	}
	return 0, err
}

func (s *openSearch) queryStatistics() (total time.Duration, searches int64, err error) {
	var reply struct {
		All struct {
			Total struct {
				Search struct {
					Searches     int64 `json:"query_total"`
					Milliseconds int64 `json:"query_time_in_millis"`
					// The query phase of a request that only suggests is counted apart.
					Suggests            int64 `json:"suggest_total"`
					SuggestMilliseconds int64 `json:"suggest_time_in_millis"`
				}
			}
		} `json:"_all"`
	}
	err = s.do("GET", indexPath+"/_stats/search?filter_path=_all.total.search", nil, &reply)
	n := reply.All.Total.Search
	return time.Duration(n.Milliseconds+n.SuggestMilliseconds) * time.Millisecond, n.Searches + n.Suggests, err
}
