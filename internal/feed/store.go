package feed

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/parallel"
)

// StateIndex is the hidden index that holds the feeds and cursors.
const StateIndex = ".shardsmith-feeds"

const (
	stateConfig = `{"settings":{"index.hidden":true,"number_of_shards":1,"auto_expand_replicas":"0-1"},"mappings":{"dynamic":false}}`
	// A state index that has just been made, or whose node has just started, cannot be read at once.
	readAttempts = 50
	readPause    = 100 * time.Millisecond
)

// ErrConflict says that another has written a document since it was read.
var ErrConflict = errors.New("another process has changed the stream's state")

// Store reads and changes the state in one cluster. It is safe for concurrent use.
type Store struct{ client *cluster.Client }

// New returns the store of a cluster. It sends nothing.
func New(client *cluster.Client) *Store { return &Store{client} }

// stamp identifies one write of a document. Its zero value stands for a missing document.
type stamp struct {
	SeqNo int64 `json:"_seq_no"`
	Term  int64 `json:"_primary_term"`
}

// get returns a zero value for each document that is missing.
func get[T any](ctx context.Context, s *Store, ids []string) ([]T, []stamp, error) {
	values, stamps := make([]T, len(ids)), make([]stamp, len(ids))
	for attempt := 1; len(ids) > 0; attempt++ {
		var reply struct {
			Docs []struct {
				stamp
				Source T `json:"_source"`
				Error  *struct{ Type, Reason string }
			}
		}
		err := s.client.Do(ctx, http.MethodPost, cluster.Path(StateIndex, "_mget"), map[string]any{"ids": ids}, &reply)
		if err == nil && len(reply.Docs) != len(ids) {
			err = fmt.Errorf("%s answered with %d documents for %d ids", s.client, len(reply.Docs), len(ids))
		}
		if err != nil {
			return nil, nil, err
		}
		for i, doc := range reply.Docs {
			if values[i], stamps[i] = doc.Source, doc.stamp; doc.Error != nil && doc.Error.Type != "index_not_found_exception" {
				refusal := &cluster.Error{Status: http.StatusServiceUnavailable, Type: doc.Error.Type, Reason: doc.Error.Reason}
				if refusal.Type == "security_exception" {
					refusal.Status = http.StatusForbidden
				}
				err = fmt.Errorf("read %s: %w", StateIndex, refusal)
			}
		}
		if err == nil {
			break
		}
		if attempt == readAttempts || !cluster.IsPassing(err) || parallel.Sleep(ctx, readPause) != nil {
			return nil, nil, err
		}
	}
	return values, stamps, nil
}

// change is the compare-and-set of one document. A nil value deletes it.
type change struct {
	id    string
	stamp *stamp // what it must have, and then what it has
	value any
}

// write makes each change that it can, and returns an error if there was one that it could not.
func (s *Store) write(ctx context.Context, changes ...change) error {
	if len(changes) == 0 {
		return nil
	}
	var body bytes.Buffer
	lines, creates := json.NewEncoder(&body), false
	for _, c := range changes {
		verb, action := "index", map[string]any{"_id": c.id, "if_seq_no": c.stamp.SeqNo, "if_primary_term": c.stamp.Term}
		if c.value == nil {
			verb = "delete"
		} else if *c.stamp == (stamp{}) {
			verb, action, creates = "create", map[string]any{"_id": c.id}, true
		}
		err := lines.Encode(map[string]any{verb: action})
		if err == nil && c.value != nil {
			err = lines.Encode(c.value)
		}
		if err != nil {
			return err
		}
	}
	if creates {
		if err := s.Create(ctx, StateIndex, []byte(stateConfig)); err != nil {
			return err
		}
	}
	answer, err := s.client.Raw(ctx, http.MethodPost, cluster.Path(StateIndex, "_bulk"), cluster.NDJSON, body.Bytes(), nil)
	if err != nil {
		return err
	}
	var reply struct{ Items []map[string]json.RawMessage }
	if json.Unmarshal(answer, &reply) != nil || len(reply.Items) != len(changes) {
		return fmt.Errorf("%s did not answer each of %d writes", s.client, len(changes))
	}
	for i, verbs := range reply.Items {
		for _, raw := range verbs {
			var item struct {
				stamp
				Status int
			}
			switch _ = json.Unmarshal(raw, &item); {
			case item.Status/100 == 2:
				*changes[i].stamp = item.stamp
			case item.Status == http.StatusConflict:
				err = ErrConflict
			case err == nil:
				err = fmt.Errorf("write to %s: %w", StateIndex, s.client.NewError(item.Status, raw))
			}
		}
	}
	return err
}

// update applies edit to a document until the write succeeds. It writes nothing if edit changes nothing.
func update[T any](ctx context.Context, s *Store, id string, edit func(*T) error) error {
	for {
		values, stamps, err := get[T](ctx, s, []string{id})
		if err != nil {
			return err
		}
		before, _ := json.Marshal(values[0])
		if err := edit(&values[0]); err != nil {
			return err
		}
		if after, _ := json.Marshal(values[0]); bytes.Equal(before, after) {
			return nil
		}
		if err := s.write(ctx, change{id, &stamps[0], values[0]}); !errors.Is(err, ErrConflict) {
			return err
		}
	}
}
