package shards

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/replication"
)

// hostedIndex is the shards of one index.
type hostedIndex struct {
	host       *Host
	name, uuid string
	damage     error // of its metadata
	described  atomic.Pointer[meta.Index]
	shards     []*hostedShard

	views, openViews atomic.Int64
	untuned          atomic.Bool // its settings may have changed without its shards being told

	// The locks are taken in this order.
	gate     sync.RWMutex // shared by writes
	applying sync.RWMutex // shared while a cluster's copy opens, closes or receives
	mu       sync.Mutex   // held while shards open or close; guards what follows
	ended    bool         // it is deleted, or the host is closed

	retrying sync.Mutex // guards what follows, and is taken last of all
	retry    *time.Timer
	pause    time.Duration
}

// hostedShard is the place of a shard, open or not.
type hostedShard struct {
	number int
	open   atomic.Pointer[holding]
	err    error // why it could not be opened; guarded by the index's mu

	adoption replication.Adoption // of a lone follower
}

// openShard is a shard for the length of a call.
type openShard struct {
	*index.Shard
	*holding
}

// holding is a lone shard or a cluster's copy, and what it has done since it was opened.
type holding struct {
	lone  *index.Shard
	copy  *heldCopy
	since time.Time
	fresh bool

	indexed, indexFailed, removed, unchanged, gets, getsMissing, refreshes, commits, writeNanos atomic.Int64
}

// current has no shard if there is no holding, or that is a copy without data.
func (h *holding) current() openShard {
	switch {
	case h == nil:
		return openShard{}
	case h.copy != nil:
		return openShard{h.copy.Shard(), h}
	}
	return openShard{h.lone, h}
}

func (h *Host) newIndex(described *meta.Index, damage error) *hostedIndex {
	x := &hostedIndex{host: h, name: described.Name, uuid: described.UUID, damage: damage}
	x.described.Store(described)
	for number := range described.Shards() {
		x.shards = append(x.shards, &hostedShard{number: number, err: damage})
	}
	if damage != nil {
		h.opts.Log.Error("an index's metadata is damaged", "index", x.name, "error", damage)
	}
	return x
}

func (x *hostedIndex) settings() index.Settings {
	return index.Settings{BufferBytes: x.host.opts.BufferBytes}.Or(x.described.Load().Config)
}

func (x *hostedIndex) folder(s *hostedShard) vfs.Dir {
	return x.host.indices.Sub(x.uuid).Sub(strconv.Itoa(s.number))
}

func (x *hostedIndex) options(number int, failed func(error)) index.Options {
	return index.Options{
		Index: x.name, Mappings: x, Settings: x.settings(), Cache: x.host.cache, Postpone: x.host.commits.book,
		Wanted: func() int64 { return x.described.Load().Wanted(number) },
		Failed: func(err error) {
			x.host.opts.Log.Error("a shard has failed", "index", x.name, "shard", number, "error", err)
			failed(err)
		},
		MergeFailed: func(err error) {
			x.host.opts.Log.Error("a merge has failed", "index", x.name, "shard", number, "error", err)
		},
	}
}

// open opens a shard, which replays and commits its translog.
func (x *hostedIndex) open(s *hostedShard, fresh bool) error {
	if x.damage != nil {
		return x.damage
	}
	if x.described.Load().Following != nil {
		if s.err = s.adoption.Recover(x.host.indices.Sub(x.uuid), strconv.Itoa(s.number)); s.err != nil {
			return s.err
		}
	}
	shard, err := index.Open(x.host.ctx, x.folder(s), x.options(s.number, func(error) { x.retryLater() }))
	if s.err = err; err == nil {
		s.open.Store(&holding{lone: shard, since: time.Now(), fresh: fresh})
	}
	return err
}

// openAside opens a shard that is not to serve.
func (x *hostedIndex) openAside(s *hostedShard) (*index.Shard, error) {
	opts := x.options(s.number, func(error) {})
	opts.Replicated, opts.Mappings = x.host.clustered(), fixedMapping{x}
	return index.Open(x.host.ctx, x.folder(s), opts)
}

// openFirst opens all shards of a new index.
func (x *hostedIndex) openFirst(fresh bool) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	return sideBySide(x.shards, func(s *hostedShard) error { return x.open(s, fresh) })
}

// ending says whether a shard is committed as it closes.
type ending bool

const committing, abandoning ending = true, false

// close ends a shard, if it is open.
func (s *hostedShard) close(how ending) error {
	held := s.open.Swap(nil)
	if held == nil {
		return nil
	}
	var shard interface {
		Close() error
		Abandon() error
	} = held.lone
	if held.copy != nil {
		shard = held.copy
	}
	if how == committing {
		return shard.Close()
	}
	return shard.Abandon()
}

// follow opens, tunes or closes the shards, as the state has the index now.
func (x *hostedIndex) follow() {
	if x.described.Load().Allows(meta.Write) != nil {
		// A block is acknowledged only after the writes that came before it.
		x.gate.Lock()
		defer x.gate.Unlock()
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.host.clustered() {
		x.tuneCopies()
		return
	}
	if x.ended || x.damage != nil {
		return
	}
	closed, settings := x.described.Load().Closed, x.settings()
	err := sideBySide(x.shards, func(s *hostedShard) error {
		shard := s.open.Load().current().Shard
		switch {
		case closed:
			s.err = nil
			return s.close(committing)
		case shard == nil:
			return x.open(s, false)
		}
		if shard.SetSettings(settings); shard.Failure() != nil {
			return x.reopen(s)
		}
		return nil
	})
	if err != nil {
		x.host.opts.Log.Error("an index's shards cannot follow its state", "index", x.name, "closed", closed, "error", err)
	}
	if err != nil && !closed {
		x.retryLater()
		return
	}
	x.retrying.Lock()
	defer x.retrying.Unlock()
	x.pause = 0
}

// reopen replaces a shard that has failed. That goes on serving searches until the disk takes writes again.
func (x *hostedIndex) reopen(s *hostedShard) error {
	if err := x.host.checkSpace(x.name); err != nil {
		return err
	}
	const probeFile, probeBytes = "probe", 64 << 10
	dir := x.folder(s)
	if err := dir.Remove(probeFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := vfs.WriteFile(dir, probeFile, vfs.Bytes(make([]byte, probeBytes))); err != nil {
		return err
	}
	if err := dir.Remove(probeFile); err != nil {
		return err
	}
	_ = s.close(abandoning) // its failure is known
	if err := x.open(s, false); err != nil {
		return err
	}
	x.host.opts.Log.Info("a failed shard works again", "index", x.name, "shard", s.number)
	return nil
}

// The pause before another try to open a shard doubles between these.
const firstPause, longestPause = 250 * time.Millisecond, 30 * time.Second

func (x *hostedIndex) retryLater() {
	x.retrying.Lock()
	defer x.retrying.Unlock()
	if x.retry != nil {
		return
	}
	x.pause = min(max(2*x.pause, firstPause), longestPause)
	x.retry = time.AfterFunc(x.pause, func() {
		x.retrying.Lock()
		x.retry = nil
		x.retrying.Unlock()
		x.follow()
	})
}

// commit leaves nothing in the translogs of a paused index, open or closed, before it takes on its next version.
func (x *hostedIndex) commit(next *meta.Index) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.ended {
		return nil
	}
	return sideBySide(x.shards, func(s *hostedShard) (err error) {
		if x.host.clustered() {
			err = x.commitCopy(s, next)
		} else if shard := s.open.Load().current().Shard; shard != nil {
			err = shard.Commit(x.host.ctx)
		} else if err = x.open(s, false); err == nil && x.described.Load().Closed {
			err = s.close(committing)
		}
		if err != nil {
			return x.unavailable(s.number, fmt.Errorf("it must be committed before its mapping changes: %w", err))
		}
		return nil
	})
}

// end closes the shards for good.
func (x *hostedIndex) end(how ending) error {
	x.applying.Lock()
	defer x.applying.Unlock()
	x.mu.Lock()
	defer x.mu.Unlock()
	x.ended = true
	err := sideBySide(x.shards, func(s *hostedShard) error { return s.close(how) })
	x.retrying.Lock()
	defer x.retrying.Unlock()
	if x.retry != nil {
		x.retry.Stop()
	}
	return err
}

func (x *hostedIndex) shutDown() error { return x.end(committing) }

// remove ends an index that no durable state has.
func (x *hostedIndex) remove() {
	_ = x.end(abandoning) // its files go anyway
	x.host.removeFolder(x.uuid)
}

// discard ends an index that could not be added. Its folder stays if the disk may have it even so, or a cluster does. It needs saving.
func (x *hostedIndex) discard() {
	if x.host.lock == nil || x.host.disk.InDoubt() || x.host.clustered() {
		_ = x.end(abandoning) // it has had no write
	} else {
		x.remove()
	}
}
