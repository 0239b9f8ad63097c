package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/shardsmith/shardsmith/internal/bulk"
	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/feed"
)

// noteEvery is how often a lasting trouble is mentioned.
const noteEvery = 30 * time.Second

// sink is what a group's member and a bolt have in common: all from the Mapper to the cluster.
type sink struct {
	Options
	client *cluster.Client
	store  *feed.Store
	sender bulk.Sender
	graves []graveyard

	mu    sync.Mutex
	stats Stats
	noted map[string]time.Time // by format
}

func newSink(opts Options) (*sink, error) {
	client, err := cluster.New(opts.Cluster)
	if err != nil {
		return nil, err
	}
	if opts.Index, err = client.Named(opts.Index); err != nil {
		return nil, err
	}
	if err := opts.Check(); err != nil {
		return nil, err
	}
	opts.Requests, opts.BatchBytes = cmp.Or(opts.Requests, DefaultRequests), cmp.Or(opts.BatchBytes, DefaultBatchBytes)
	if opts.Config, err = opts.createBody(); err != nil {
		return nil, err
	}
	s := &sink{Options: opts, client: client, store: feed.New(client), noted: map[string]time.Time{}}
	s.sender = bulk.Sender{Client: client, Patience: -1, Retrying: func(_ int, cause error) {
		s.warnf("Sending again: %v", cause)
	}}
	if opts.DeadLetterFile != "" {
		file, err := openLetterFile(opts.DeadLetterFile)
		if err != nil {
			return nil, err
		}
		s.graves = append(s.graves, file)
	}
	return s, nil
}

func (s *sink) close() {
	for _, grave := range s.graves {
		grave.close()
	}
	s.client.Close()
}

func (s *sink) notef(format string, args ...any) {
	if s.Note != nil {
		s.Note(fmt.Sprintf(format, args...))
	}
}

// warnf is notef for what may happen again and again.
func (s *sink) warnf(format string, args ...any) {
	s.mu.Lock()
	due := time.Since(s.noted[format]) > noteEvery
	if due {
		s.noted[format] = time.Now()
	}
	s.mu.Unlock()
	if due {
		s.notef(format, args...)
	}
}

func (s *sink) counts() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stats
}

func (s *sink) count(r *round) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stats.Read += int64(len(r.writes))
	for i := range r.writes {
		switch w := &r.writes[i]; {
		case w.Err != nil:
			s.stats.Rejected++
		case w.skip:
			s.stats.Skipped++
		case w.Result == bulk.Stale:
			s.stats.Conflicts++
		case w.Result == bulk.Absent:
			s.stats.Absent++
		case w.delete:
			s.stats.Deleted++
		default:
			s.stats.Indexed++
		}
	}
}

// bury returns once bad records are durable. With no place for them, it returns the first as an error.
func (s *sink) bury(ctx context.Context, bad []BadRecord) error {
	if len(bad) == 0 {
		return nil
	}
	if len(s.graves) == 0 {
		return lasting{&bad[0]}
	}
	for _, grave := range s.graves {
		if err := grave.keep(ctx, bad); errors.Is(err, kgo.ErrRecordTimeout) { // the brokers are away
			return fmt.Errorf("keep a dead letter: %w", err)
		} else if err != nil {
			return lasting{fmt.Errorf("keep a dead letter: %w (the record: %s)", err, bad[0].Error())}
		}
	}
	s.warnf("A dead letter: %v", &bad[0])
	return nil
}
