package follow

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/peer"
)

// Stats describes the work of some nodes since it began there.
type Stats struct {
	// Shards has those that follow at present, in order.
	Shards []ShardStats
	Auto   AutoStats
}

// ShardStats describes the shard of a follower, in the server's words. Sequence numbers are -1 until they are known.
type ShardStats struct {
	Remote   string `json:"remote_cluster"`
	Leader   string `json:"leader_index"`
	Follower string `json:"follower_index"`
	Shard    int    `json:"shard_id"`

	LeaderCheckpoint   int64 `json:"leader_global_checkpoint"`
	LeaderMax          int64 `json:"leader_max_seq_no"`
	FollowerCheckpoint int64 `json:"follower_global_checkpoint"`
	FollowerMax        int64 `json:"follower_max_seq_no"`
	LastRequested      int64 `json:"last_requested_seq_no"`
	Version            int64 `json:"follower_mapping_version"`

	Reading        int   `json:"outstanding_read_requests"`
	ReadMillis     int64 `json:"total_read_time_millis"`
	Reads          int64 `json:"successful_read_requests"`
	FailedReads    int64 `json:"failed_read_requests"`
	OperationsRead int64 `json:"operations_read"`
	BytesRead      int64 `json:"bytes_read"`
	// SinceRead is -1 before the leader's first answer.
	SinceRead int64 `json:"time_since_last_read_millis"`

	Writing           int   `json:"outstanding_write_requests"`
	WriteMillis       int64 `json:"total_write_time_millis"`
	Writes            int64 `json:"successful_write_requests"`
	FailedWrites      int64 `json:"failed_write_requests"`
	OperationsWritten int64 `json:"operations_written"`

	// Retrying has the failure that may pass by itself, and Fatal the one that will not.
	Retrying []Retry    `json:"read_exceptions"`
	Fatal    *Exception `json:"fatal_exception,omitempty"`

	// Copies counts those of the leader's files, and Copying describes the one that is under way.
	Copies  int64     `json:"file_copies"`
	Copying *Progress `json:"file_copy,omitempty"`
}

// Retry is a failure that has come some times in a row.
type Retry struct {
	From      int64     `json:"from_seq_no"`
	Retries   int       `json:"retries"`
	Exception Exception `json:"exception"`
}

// Exception is an error.
type Exception struct {
	Type   string `json:"type"`
	Reason string `json:"reason"`
}

func exceptionOf(err error) Exception {
	e := failure.Of(err)
	return Exception{cmp.Or(e.Type, "exception"), e.Reason}
}

// Progress says how far a copy has come.
type Progress struct {
	Copied int64 `json:"copied_in_bytes"`
	Total  int64 `json:"total_in_bytes"`
}

// gauge keeps a follower's figures.
type gauge struct {
	mu                  sync.Mutex
	stats               *ShardStats
	readTime, writeTime time.Duration
	lastRead            time.Time
	sound               bool // it has taken an answer, and has not failed since
	retries             int
	failure             Exception
}

func (g *gauge) change(change func(*ShardStats)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.stats == nil {
		g.stats = &ShardStats{LeaderCheckpoint: -1, LeaderMax: -1, FollowerCheckpoint: -1, FollowerMax: -1, LastRequested: -1}
	}
	change(g.stats)
}

// read notes a request, and returns what notes its end. That may have neither an answer nor a failure.
func (g *gauge) read(r *FeedRequest) (done func(answer *feed, bytes int, failed bool)) {
	start := time.Now()
	g.change(func(s *ShardStats) {
		if s.Reading++; r.Transfer == 0 {
			s.LastRequested = r.From - 1
		}
	})
	return func(answer *feed, bytes int, failed bool) {
		g.change(func(s *ShardStats) {
			if s.Reading--; failed {
				s.FailedReads++
			} else if answer != nil {
				g.lastRead, s.LeaderCheckpoint, s.LeaderMax = time.Now(), answer.checkpoint, answer.max
				s.Reads, s.OperationsRead, s.BytesRead = s.Reads+1, s.OperationsRead+int64(len(answer.Operations)), s.BytesRead+int64(bytes)
				g.readTime += time.Since(start)
			}
		})
	}
}

// write is [gauge.read] for operations that are carried out.
func (g *gauge) write(ops []index.Operation) (done func(error)) {
	start, count, last := time.Now(), int64(len(ops)), ops[len(ops)-1].SeqNo
	g.change(func(s *ShardStats) { s.Writing++ })
	return func(err error) {
		g.change(func(s *ShardStats) {
			if s.Writing--; err != nil {
				s.FailedWrites++
				return
			}
			s.Writes, s.OperationsWritten, s.FollowerCheckpoint, s.FollowerMax = s.Writes+1, s.OperationsWritten+count, last, last
			g.writeTime += time.Since(start)
		})
	}
}

func (g *gauge) succeed() {
	g.change(func(s *ShardStats) {
		g.sound, g.retries, g.failure, s.Retrying, s.Fatal = true, 0, Exception{}, nil, nil
	})
}

func (g *gauge) isSound() (sound bool) {
	g.change(func(*ShardStats) { sound = g.sound })
	return sound
}

// fail notes a failure. It returns how many there have been in a row, whether someone has to mend it, and whether it differs from the last.
func (g *gauge) fail(err error) (retries int, stuck, isNew bool) {
	status, e := failure.Of(err).Status, exceptionOf(err)
	stuck = status <= http.StatusInternalServerError && status != http.StatusTooManyRequests
	g.change(func(s *ShardStats) {
		g.retries++
		retries, isNew = g.retries, e.Type != g.failure.Type
		if g.sound, g.failure, s.Retrying, s.Fatal = false, e, nil, &e; !stuck {
			s.Retrying, s.Fatal = []Retry{{s.FollowerCheckpoint + 1, retries, e}}, nil
		}
	})
	return retries, stuck, isNew
}

func (g *gauge) snapshot() (stats ShardStats) {
	g.change(func(s *ShardStats) {
		stats = *s
		if stats.ReadMillis, stats.WriteMillis, stats.SinceRead = g.readTime.Milliseconds(), g.writeTime.Milliseconds(), -1; !g.lastRead.IsZero() {
			stats.SinceRead = time.Since(g.lastRead).Milliseconds()
		}
	})
	return stats
}

func (s *Service) statsHere(_ context.Context, _ *peer.None, stats *Stats) error {
	state := s.node.Meta.State()
	s.mu.Lock()
	defer s.mu.Unlock()
	stats.Auto = s.auto
	for _, w := range s.workers {
		f, ok := w.job.(*follower)
		if !ok {
			continue
		}
		if x, err := f.index(state); err == nil && s.leads(state, f.id) {
			shard := f.gauge.snapshot()
			shard.Remote, shard.Leader, shard.Follower, shard.Shard, shard.Version = x.Following.Remote, x.Following.Leader, x.Name, f.id.Shard, x.Following.Version
			stats.Shards = append(stats.Shards, shard)
		}
	}
	return nil
}

// statsTimeout is for a node that hangs.
const statsTimeout = 10 * time.Second

// Stats describes all nodes that answer.
func (s *Service) Stats(ctx context.Context) (all Stats) {
	ctx, cancel := context.WithTimeout(ctx, statsTimeout)
	defer cancel()
	members := s.node.Members(s.node.Meta.State())
	answers := make([]Stats, len(members))
	_ = parallel.SideBySide(len(members), func(i int) error { return s.askStats(ctx, members[i].ID, &peer.None{}, &answers[i]) })
	all.Auto.Errors = []AutoError{}
	for _, one := range answers {
		all.Shards = append(all.Shards, one.Shards...)
		all.Auto.add(one.Auto)
	}
	slices.SortFunc(all.Shards, func(a, b ShardStats) int {
		return cmp.Or(cmp.Compare(a.Follower, b.Follower), cmp.Compare(a.Shard, b.Shard))
	})
	for i := range all.Shards {
		all.Shards[i].Retrying = append([]Retry{}, all.Shards[i].Retrying...)
	}
	return all
}
