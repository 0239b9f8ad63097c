package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"
)

// openSearch is a single node, tuned for loading.
type openSearch struct {
	*bench
	*process
	url    string
	client *http.Client
	used   bool // it has an index and a repository
}

func startOpenSearch(b *bench) (*openSearch, error) {
	p := b.openSearchProcess(b.Port, b.heapSize(), "", "")
	if err := p.start(); err != nil {
		return nil, errors.Join(err, p.stop())
	}
	return &openSearch{
		bench: b, process: p, url: "http://" + p.address,
		client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1024, DisableCompression: true}},
	}, nil
}

func (*openSearch) name() string   { return "opensearch-" + openSearchVersion }
func (*openSearch) warmsUp() bool  { return true }
func (s *openSearch) close() error { return s.stop() }

// do sends a request and decodes its reply, unless that is nil.
func (s *openSearch) do(method, path string, body []byte, reply any) error {
	request, err := http.NewRequestWithContext(s.ctx, method, s.url+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	text, err := io.ReadAll(response.Body)
	switch err := errors.Join(err, response.Body.Close()); {
	case err != nil:
		return err
	case response.StatusCode >= 300:
		return fmt.Errorf("%s %s: %s: %.1000s", method, path, response.Status, text)
	case reply == nil:
		return nil
	}
	return json.Unmarshal(text, reply)
}

func (s *openSearch) plans(c *corpus) ([]plan, error) {
	config, err := loadingConfig(c.settled, nil)
	if err != nil {
		return nil, err
	}
	bulk, err := newBulk(c)
	if err != nil {
		return nil, err
	}
	var plans []plan
	for _, p := range bulkPlans(s.threads) {
		bodies := bulk.bodies(p.size)
		plans = append(plans, plan{p.String(), func() (built, error) {
			return s.build(config, bodies, p.clients)
		}})
	}
	return plans, nil
}

// bulkPlan is a way to send a corpus to a server.
type bulkPlan struct{ size, clients int }

func bulkPlans(threads int) []bulkPlan {
	return []bulkPlan{{1 << 20, 2 * threads}, {8 << 20, 2 * threads}, {4 << 20, threads}}
}

func (p bulkPlan) String() string {
	return fmt.Sprintf("bulks of %d MiB, %d clients", p.size>>20, p.clients)
}

// loadingConfig adds the settings for a bulk load, and any more, to a create-index body.
func loadingConfig(config []byte, more map[string]any) ([]byte, error) {
	return withSettings(config, map[string]any{
		"number_of_replicas": 0, "refresh_interval": -1, "use_compound_file": false, "compound_format": false,
		"merge.scheduler.auto_throttle": false, "merge_on_flush.enabled": false,
		"translog": map[string]any{"durability": "async", "sync_interval": "1h", "flush_threshold_size": "64gb"},
	}, more)
}

// withSettings adds settings to a create-index body. Later ones win.
func withSettings(config []byte, layers ...map[string]any) ([]byte, error) {
	var body struct {
		Settings map[string]any  `json:"settings"`
		Mappings json.RawMessage `json:"mappings,omitempty"`
	}
	if err := json.Unmarshal(config, &body); err != nil {
		return nil, err
	}
	settings := map[string]any{}
	var flatten func(key string, value any)
	flatten = func(key string, value any) {
		object, ok := value.(map[string]any)
		if !ok {
			settings[strings.TrimPrefix(key[1:], "index.")] = value
		}
		for name, inner := range object {
			flatten(key+"."+name, inner)
		}
	}
	flatten("", body.Settings)
	for _, layer := range layers {
		flatten("", layer)
	}
	body.Settings = settings
	return json.Marshal(body)
}

const (
	indexPath      = "/" + indexName
	repositoryPath = "/_snapshot/" + indexName
)

func (s *openSearch) repo() string { return filepath.Join(s.repos, indexName) }

// reset leaves an empty index and an empty repository.
func (s *openSearch) reset(config []byte) error {
	repo := s.repo()
	if s.used {
		if err := errors.Join(s.do("DELETE", indexPath, nil, nil), s.do("DELETE", repositoryPath, nil, nil)); err != nil {
			return err
		}
	}
	s.used = true
	if err := os.RemoveAll(repo); err != nil {
		return err
	}
	body, err := json.Marshal(map[string]any{"type": "fs", "settings": map[string]any{"location": repo, "max_snapshot_bytes_per_sec": "0"}})
	if err == nil {
		err = s.do("PUT", repositoryPath, body, nil)
	}
	if err != nil {
		return err
	}
	return s.do("PUT", indexPath, config, nil)
}

func (s *openSearch) build(config []byte, bodies [][]byte, clients int) (result built, err error) {
	if err := s.reset(config); err != nil {
		return result, err
	}
	result.cost, err = timeWork(s.pid, func() error {
		if err := s.load(bodies, clients); err != nil {
			return err
		}
		if err := s.do("POST", indexPath+"/_forcemerge?max_num_segments=1", nil, nil); err != nil {
			return err
		}
		var reply struct{ Snapshot struct{ State string } }
		err := s.do("PUT", repositoryPath+"/one?wait_for_completion=true", nil, &reply)
		if err == nil && reply.Snapshot.State != "SUCCESS" {
			err = fmt.Errorf("the snapshot ended in the state %s", reply.Snapshot.State)
		}
		return err
	})
	if err == nil {
		err = s.do("POST", indexPath+"/_refresh", nil, nil)
	}
	var reply struct{ Count int64 }
	if err == nil {
		err = s.do("GET", indexPath+"/_count", nil, &reply)
	}
	if err == nil {
		result.bytes, err = dirSize(s.repo())
	}
	result.documents, result.luceneDir = reply.Count, s.shardDir
	return result, err
}

func (s *openSearch) load(bodies [][]byte, clients int) error {
	var group errgroup.Group
	group.SetLimit(clients)
	for _, body := range bodies {
		group.Go(func() error {
			var reply struct{ Items []json.RawMessage }
			err := s.do("POST", indexPath+"/_bulk?filter_path=items.*.error", body, &reply)
			if err == nil && len(reply.Items) > 0 {
				err = fmt.Errorf("a document was rejected: %s", reply.Items[0])
			}
			return err
		})
	}
	return group.Wait()
}

func (s *openSearch) shardDir() (string, error) {
	var reply []struct{ UUID string }
	if err := s.do("GET", "/_cat/indices"+indexPath+"?format=json", nil, &reply); err != nil {
		return "", err
	}
	return filepath.Join(s.dir, "data", "nodes", "0", "indices", reply[0].UUID, "0", "index"), nil
}
