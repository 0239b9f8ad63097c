package follow

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/meta/disk"
	"github.com/shardsmith/shardsmith/internal/node/remotes"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/replication"
)

const (
	// answerTimeout is the time that a leader has for an answer, once it has stopped waiting for a write.
	answerTimeout = time.Minute
	// The pause after a failure doubles from firstPause. If someone has to mend the cause, it goes up to at least stuckPause.
	firstPause, stuckPause = 10 * time.Millisecond, 5 * time.Second
)

// follower keeps the primary of one shard in line with its leader.
type follower struct {
	*Service
	id   shards.ID
	name string
	// behind says that operations have been found not to do.
	behind bool
	gauge  gauge
}

// errRenew ends a round that has met no fault, but has found that the shard needs the leader's files.
var errRenew = shards.Elsewhere("the leader's operations cannot bring the shard into line, so its files are copied")

func (f *follower) run(ctx context.Context) {
	var known *meta.Index
	for ctx.Err() == nil {
		x, err := f.index(f.node.Meta.State())
		if err == nil {
			known, err = x, f.round(ctx, x)
		}
		if err != nil && ctx.Err() == nil {
			f.rest(ctx, err)
		}
	}
	if known != nil && f.id.Shard == 0 && f.node.Meta.State().Find(f.name, f.id.Index) == nil {
		_ = f.release(f.node.Stopping, known) // or else the lease expires
	}
}

// rest notes a failure, and waits before the next try.
func (f *follower) rest(ctx context.Context, cause error) {
	retries, stuck, isNew := f.gauge.fail(cause)
	if isNew && !shards.IsElsewhere(cause) {
		f.node.Log.Warn("a shard cannot follow its leader", "index", f.name, "shard", f.id.Shard, "error", cause)
	}
	longest := DefaultPace.RetryDelay
	if x, err := f.index(f.node.Meta.State()); err == nil {
		longest = x.Following.Pace.RetryDelay
	}
	if stuck {
		longest = max(longest, stuckPause)
	}
	_ = parallel.Sleep(ctx, min(firstPause<<min(retries-1, 20), longest))
}

// index returns the shard's, as long as that follows.
func (f *follower) index(state *meta.State) (*meta.Index, error) {
	if x := state.Find(f.name, f.id.Index); x != nil && x.Relays() {
		return x, nil
	}
	return nil, shards.Elsewhere("the index [%s] does not follow at present", f.name)
}

// round copies the leader's files if need be, and else follows its operations until something goes wrong.
func (f *follower) round(ctx context.Context, x *meta.Index) (err error) {
	defer fault.Contain(&err, "following")
	if f.node.Host().Described(x.UUID) == nil {
		return shards.Elsewhere("the node has not yet made the index [%s]", f.name)
	}
	last, err := f.node.Host().Position(ctx, f.id)
	if err != nil {
		return err
	}
	f.gauge.change(func(s *ShardStats) { s.FollowerCheckpoint, s.FollowerMax = last, last })
	history := x.Following.Histories[f.id.Shard]
	if history == "" || f.behind {
		return f.copyFiles(ctx, x)
	}
	err = f.tail(ctx, history, last+1)
	if errors.Is(err, index.ErrUnfit) {
		f.node.Log.Info("the leader's mapping has come to refuse a write that the follower lacks", "index", f.name, "shard", f.id.Shard, "cause", err)
		f.behind, err = true, errRenew
	}
	return err
}

// tail asks for the next operations while it carries out the last. So answers grow as the follower falls behind, and share their syncs.
func (f *follower) tail(ctx context.Context, history string, from int64) error {
	var applied atomic.Int64
	applied.Store(from)
	feeds := make(chan *feed)
	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() error {
		var buffers [2][]byte // of the feed that is being carried out, and of the next
		for turn := 0; ; turn ^= 1 {
			next, err := f.ask(ctx, &FeedRequest{History: history, Applied: applied.Load(), From: from}, &buffers[turn])
			if err != nil {
				return err
			}
			if from += int64(len(next.Operations)); len(next.Operations) == 0 {
				buffers = [2][]byte{}
			}
			select {
			case feeds <- next:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
			if next.gone {
				return nil
			}
		}
	})
	both.Go(func() error {
		for {
			select {
			case next := <-feeds:
				if err := f.apply(ctx, history, next); err != nil {
					return err
				}
				applied.Add(int64(len(next.Operations)))
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
	})
	return both.Wait()
}

func (f *follower) apply(ctx context.Context, history string, next *feed) error {
	x, err := f.index(f.node.Meta.State())
	if err != nil {
		return err
	}
	if f.behind = next.gone; f.behind || x.Following.Histories[f.id.Shard] != history {
		return errRenew
	}
	if err = f.resemble(ctx, next.definition); err == nil && len(next.Operations) > 0 {
		done := f.gauge.write(next.Operations)
		err = f.node.Host().Relay(ctx, f.id, next.Operations)
		done(err)
	}
	if err == nil {
		f.gauge.succeed()
	}
	return err
}

// ask completes a request, and returns the leader's answer, which lies in a buffer.
func (f *follower) ask(ctx context.Context, r *FeedRequest, buffer *[]byte) (answer *feed, err error) {
	x, err := f.index(f.node.Meta.State())
	if err != nil {
		return nil, err
	}
	if hosted := f.node.Host().Described(x.UUID); hosted != nil && hosted.Following != nil { // which may lag, and parses the documents
		r.Version = hosted.Following.Version
	}
	pace := x.Following.Pace
	r.Link, r.Shard, r.Operations, r.Bytes = linkOf(x), f.id.Shard, pace.Operations, pace.Bytes
	if f.gauge.isSound() { // or else an answer is to show that it is again
		r.Patience = pace.Poll
	}
	body, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	done := f.gauge.read(r)
	request := remotes.Request{Method: http.MethodPost, Path: FeedPath, Body: body, Timeout: r.Patience + answerTimeout, Buffer: *buffer}
	if *buffer, err = f.Remotes.Do(ctx, x.Following.Remote, request); err == nil {
		answer, err = decodeFeed(*buffer)
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
		done(nil, 0, false)
	} else {
		done(answer, len(*buffer), err != nil)
	}
	return answer, err
}

func linkOf(x *meta.Index) Link { return Link{x.Following.Leader, x.Following.LeaderUUID, x.UUID} }

// resemble has the index, also on this node's host, take on a definition of the leader, unless that is nil.
func (f *follower) resemble(ctx context.Context, definition []byte) error {
	if definition == nil {
		return nil
	}
	leader, err := disk.DecodeIndex(definition)
	if err != nil {
		return err
	}
	has := func() bool {
		x := f.node.Host().Described(f.id.Index)
		return x != nil && x.Following != nil && x.Following.Version >= leader.Definition()
	}
	if has() {
		return nil
	}
	if err = f.edit(ctx, func(state *meta.State, x *meta.Index) error { return state.Resemble(x, leader) }); err == nil && !has() {
		err = shards.Elsewhere("the node has not yet followed a change of the index [%s]", f.name)
	}
	return err
}

func (f *follower) edit(ctx context.Context, change func(*meta.State, *meta.Index) error) error {
	return f.update(ctx, func(state *meta.State) error {
		x, err := f.index(state)
		if err != nil {
			return err
		}
		return change(state, x)
	})
}

// copyFiles replaces the shard's data by the leader's, once all of that has come.
func (f *follower) copyFiles(ctx context.Context, x *meta.Index) error {
	host, transfer := f.node.Host(), f.lastTransfer.Add(1)
	defer host.DropAdoption(f.id, transfer)
	defer f.gauge.change(func(s *ShardStats) { s.Copying = nil })
	var buffer []byte
	for piece, copied := int64(0), int64(0); ; piece++ {
		next, err := f.ask(ctx, &FeedRequest{Transfer: transfer, Piece: piece}, &buffer)
		for start := time.Now(); piece > 0 && remotes.IsUnavailable(err) && time.Since(start) < abandonedAfter; { // while the leader keeps the rest
			f.rest(ctx, err)
			next, err = f.ask(ctx, &FeedRequest{Transfer: transfer, Piece: piece}, &buffer)
		}
		if err == nil {
			err = f.resemble(ctx, next.definition)
		}
		if err != nil {
			return err
		}
		if next.Transfer = transfer; next.Kind == replication.Install {
			return f.install(ctx, next)
		}
		if err := host.Adopt(ctx, f.id, &next.Message); err != nil {
			return err
		}
		if piece == 0 && x.Following.Histories[f.id.Shard] != "" {
			f.node.Log.Info("a follower copies its leader's files again", "index", f.name, "shard", f.id.Shard, "bytes", next.Bytes)
		}
		copied += int64(len(next.Data))
		f.gauge.change(func(s *ShardStats) { s.Copying, s.Retrying, s.Fatal = &Progress{copied, next.Bytes}, nil, nil })
	}
}

// install has the state name no history for as long as it is unknown which the shard has.
func (f *follower) install(ctx context.Context, last *feed) error {
	// Each restart of a cluster's shard changes this.
	own := func(state *meta.State) string {
		if p := state.Placement(f.id.Index, f.id.Shard); p != nil {
			return p.History
		}
		return ""
	}
	record := func(history, since string) error {
		return f.edit(ctx, func(state *meta.State, x *meta.Index) error {
			if !f.leads(state, f.id) || own(state) != since {
				return shards.Elsewhere("the primary of [%s][%d] has moved", f.name, f.id.Shard)
			}
			state.SetHistory(x, f.id.Shard, history)
			return nil
		})
	}
	if err := record("", own(f.node.Meta.State())); err != nil {
		return err
	}
	if err := f.node.Host().Adopt(ctx, f.id, &last.Message); err != nil {
		return err
	}
	f.behind = false
	f.gauge.change(func(s *ShardStats) { s.Copies++ })
	return record(last.history, own(f.node.Meta.State()))
}
