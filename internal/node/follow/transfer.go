package follow

import (
	"context"
	"errors"
	"iter"
	"net/http"
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/replication"
)

const (
	// pieceBytes is the most of a file that one answer has.
	pieceBytes = 4 << 20
	// maxTransfers is how many shards a node sends the files of at once, and abandonedAfter how long each waits for its follower.
	maxTransfers, abandonedAfter = 64, 2 * time.Minute
)

// transfers is the sets of files that a leader's node is sending. Each shard of a follower has one at most.
type transfers struct {
	mu     sync.Mutex
	all    map[recipient]*transfer
	closed bool
}

type recipient struct {
	Link
	shard int
}

// transfer is a reader that is being sent. It makes each piece when that is asked for.
type transfer struct {
	number int64
	timer  *time.Timer

	mu     sync.Mutex
	reader *index.Reader // nil once it has ended
	next   func() (encodedFeed, error, bool)
	stop   func()
	piece  int64 // the number of last
	last   encodedFeed
}

var errNoTransfer = failure.New(http.StatusServiceUnavailable, "recovery_failed_exception",
	"the leader's primary has moved or restarted, or has waited too long, and so the copy starts again")

func (s *Service) piece(ctx context.Context, r *FeedRequest) (encodedFeed, error) {
	// The lease comes first, so that the operations after the files are kept.
	if err := s.hold(ctx, r, 0); err != nil {
		return nil, err
	}
	to := recipient{r.Link, r.Shard}
	t := s.transfers.find(to, r.Transfer)
	if t == nil && r.Piece != 0 {
		return nil, errNoTransfer
	} else if t == nil {
		var err error
		if t, err = s.beginTransfer(ctx, r); err == nil {
			err = s.transfers.add(to, t)
		}
		if err != nil {
			return nil, err
		}
	}
	piece, done, err := t.take(r.Piece)
	if done {
		s.transfers.remove(to, t)
	}
	return piece, err
}

func (s *Service) beginTransfer(ctx context.Context, r *FeedRequest) (*transfer, error) {
	before, err := s.history(r, 0)
	if err != nil {
		return nil, err
	}
	reader, err := s.node.Host().Lasting(ctx, r.id())
	if err != nil {
		return nil, err
	}
	f := &feed{checkpoint: reader.MaxSeqNo(), max: reader.MaxSeqNo()}
	f.history, err = s.history(r, reader.PrimaryTerm())
	if after, _ := s.history(r, 0); err == nil && after != before {
		err = errNoTransfer
	}
	if err == nil {
		f.definition, err = s.definition(r)
	}
	if err != nil {
		reader.Close()
		return nil, err
	}
	t := &transfer{number: r.Transfer, reader: reader, piece: -1}
	t.next, t.stop = iter.Pull2(func(yield func(encodedFeed, error) bool) {
		err := replication.SendFiles(reader, &f.Message, pieceBytes, func() error {
			piece, err := f.encode()
			if f.definition = nil; f.Kind == replication.Install {
				err = errors.Join(err, errLast)
			}
			if !yield(piece, err) {
				return errLast
			}
			return nil
		})
		if !errors.Is(err, errLast) {
			yield(nil, err)
		}
	})
	return t, nil
}

var errLast = errors.New("the transfer has no further piece")

// take returns a piece, and whether the transfer is over.
func (t *transfer) take(number int64) (piece encodedFeed, done bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.reader == nil || number != t.piece && number != t.piece+1:
		return nil, false, errNoTransfer
	case number != t.piece:
		t.piece = number
		t.last, err, _ = t.next()
	}
	t.timer.Reset(abandonedAfter)
	if errors.Is(err, errLast) {
		return t.last, true, nil
	}
	return t.last, err != nil, err
}

func (t *transfer) end() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.reader != nil {
		t.stop()
		t.reader.Close()
		t.reader, t.last = nil, nil
	}
	if t.timer != nil {
		t.timer.Stop()
	}
}

func (ts *transfers) find(to recipient, number int64) *transfer {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if t := ts.all[to]; t != nil && t.number == number {
		return t
	}
	return nil
}

// add puts a transfer in the place of its recipient's last, or else ends it.
func (ts *transfers) add(to recipient, t *transfer) error {
	ts.mu.Lock()
	old := ts.all[to]
	if ts.closed || old == nil && len(ts.all) >= maxTransfers {
		ts.mu.Unlock()
		t.end()
		return failure.Busy("the node sends the files of at most %d shards to followers at once", maxTransfers)
	}
	if ts.all == nil {
		ts.all = map[recipient]*transfer{}
	}
	ts.all[to], t.timer = t, time.AfterFunc(abandonedAfter, func() { ts.remove(to, t) })
	ts.mu.Unlock()
	if old != nil {
		old.end()
	}
	return nil
}

func (ts *transfers) remove(to recipient, t *transfer) {
	ts.mu.Lock()
	if ts.all[to] == t {
		delete(ts.all, to)
	}
	ts.mu.Unlock()
	t.end()
}

func (ts *transfers) close() {
	ts.mu.Lock()
	all := ts.all
	ts.all, ts.closed = nil, true
	ts.mu.Unlock()
	for _, t := range all {
		t.end()
	}
}
