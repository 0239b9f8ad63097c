package shards

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/meta/disk"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/query/search"
)

// Options tunes a [Host]. A zero stands for the default.
type Options struct {
	// BufferBytes bounds the memory of all shards' writes that are in no segment yet: 128 MiB.
	BufferBytes int
	// FilterCacheBytes bounds the one filter cache: 64 MiB, or none if it is negative.
	FilterCacheBytes int
	// Space measures the disk. Nil takes it to have room. See [SpaceOf].
	Space func() (Space, error)
	// Attributes are those that an index's rules for allocation may ask about, besides "_id".
	Attributes map[string]string
	// Grow makes the host one of a cluster's: see [Host.Mirror]. It gives an index a mapping with more fields,
	// unless that has changed meanwhile, and either way returns the index as the cluster has it then.
	Grow func(ctx context.Context, was *meta.Index, next *mapping.Mapping) (*meta.Index, error)
	// Admit, unless nil, may refuse a write to an index as the host has it.
	Admit func(*meta.Index) error
	Log   *slog.Logger
}

// Host is the [Service] of the shards in one data folder. It keeps the state too, which the shards follow.
//
// The shards of a new index are durable and open before the state names them, and those of a deleted one go only
// after the state is durable without them. So a folder that the state does not name is always safe to remove.
type Host struct {
	opts    Options
	nodeID  string
	indices vfs.Dir
	lock    io.Closer
	cache   *search.FilterCache
	space   spaceGauge
	buffers bufferBudget
	commits commitCalendar

	watchers sync.Map // of *func(), see [meta.Store.OnRemoval]

	ctx    context.Context // ends at Close
	cancel context.CancelFunc

	state    atomic.Pointer[meta.State]
	outdated atomic.Pointer[chan struct{}]           // see [Host.Watch]
	hosted   atomic.Pointer[map[string]*hostedIndex] // by UUID; never changes
	inDoubt  atomic.Bool                             // see [disk.Folder.InDoubt]

	// The locks are taken in this order, with those of an index between pausing and saving.
	running  sync.RWMutex // shared by changes of the state, and taken for good by Close
	pausing  sync.Mutex   // held by whoever pauses indices
	saving   sync.Mutex   // guards what follows
	disk     *disk.Folder
	prepared map[string]*hostedIndex // by UUID

	deleted deletedNames
	// unnamed has the UUIDs of the folders that a cluster's host has no index for. It is [Host.Mirror]'s own.
	unnamed map[string]bool
}

// OpenHost locks a data folder, which exists, and opens its indices. One that cannot be opened is red.
func OpenHost(dir vfs.Dir, opts Options) (*Host, error) {
	opts.BufferBytes, opts.Log = cmp.Or(opts.BufferBytes, 128<<20), cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	lock, err := lockFolder(dir)
	if err != nil {
		return nil, err
	}
	h := &Host{opts: opts, indices: dir.Sub(indicesFolder), lock: lock, prepared: map[string]*hostedIndex{}, unnamed: map[string]bool{}}
	if h.disk, err = openState(dir); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	if h.nodeID = h.disk.NodeID(); opts.FilterCacheBytes >= 0 {
		h.cache = search.NewFilterCache(cmp.Or(opts.FilterCacheBytes, 64<<20))
	}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	state, hosted := h.disk.State(), map[string]*hostedIndex{}
	for _, x := range state.Indices {
		hosted[x.UUID] = h.newIndex(x, h.disk.Damage(x.UUID))
	}
	state.Freeze()
	h.state.Store(state)
	h.outdated.Store(new(make(chan struct{})))
	h.hosted.Store(&hosted)
	h.removeStrays(hosted)
	h.disk.Reserve()
	_ = sideBySide(h.all(), func(x *hostedIndex) error { x.follow(); return nil })
	return h, nil
}

// removeStrays removes the folders of indices that were deleted, or never added. A cluster may be restoring into one, which its state will tell.
func (h *Host) removeStrays(hosted map[string]*hostedIndex) {
	names, err := h.indices.List()
	if err != nil {
		h.opts.Log.Warn("the folders of the indices cannot be listed", "error", err)
	}
	for _, uuid := range names {
		switch {
		case hosted[uuid] != nil || !isUUID(uuid):
		case h.clustered():
			h.unnamed[uuid] = true
		default:
			h.removeFolder(uuid)
		}
	}
}

func (h *Host) removeFolder(uuid string) {
	if err := vfs.RemoveAll(h.indices, uuid); err != nil {
		h.opts.Log.Warn("the folder of a deleted index stays until the next start", "error", err)
	}
}

func (h *Host) all() []*hostedIndex { return slices.Collect(maps.Values(*h.hosted.Load())) }

// Meta returns the store of the state.
func (h *Host) Meta() meta.Store { return stateStore{h} }

// Watch returns the state, and a channel that is closed once an update has changed it.
func (h *Host) Watch() (*meta.State, <-chan struct{}) {
	outdated := *h.outdated.Load()
	return h.state.Load(), outdated
}

// NodeID returns the id that the node got with its data folder.
func (h *Host) NodeID() string { return h.nodeID }

// Close waits for the calls under way, commits every shard, and gives up the lock. Views stay valid until they are closed.
func (h *Host) Close() error {
	h.cancel()
	h.running.Lock()
	defer h.running.Unlock()
	if h.lock == nil {
		return nil
	}
	err := sideBySide(h.all(), (*hostedIndex).shutDown)
	h.saving.Lock()
	defer h.saving.Unlock()
	err, h.lock = errors.Join(err, h.lock.Close()), nil
	return err
}

// sideBySide does the work for each item, and returns the error of the first that fails.
func sideBySide[T any](items []T, work func(T) error) error {
	return parallel.SideBySide(len(items), func(i int) error { return work(items[i]) })
}
