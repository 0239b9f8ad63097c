package shards

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/meta"
)

// stateStore is a host as a [meta.Store].
type stateStore struct{ *Host }

func (s stateStore) State() *meta.State { return s.state.Load() }

func (s stateStore) OnRemoval(notify func()) { s.watchers.Store(&notify, nil) }

func (s stateStore) Update(ctx context.Context, change func(*meta.State) error) (*meta.State, error) {
	s.running.RLock()
	defer s.running.RUnlock()
	u := update{Host: s.Host}
	if err := u.run(ctx, change); err != nil {
		return nil, err
	}
	_ = sideBySide(u.changed, func(x *hostedIndex) error { x.follow(); return nil })
	if len(u.removed) > 0 || slices.ContainsFunc(u.changed, func(x *hostedIndex) bool { return x.described.Load().Closed }) {
		for notify := range s.watchers.Range {
			(*notify.(*func()))()
		}
	}
	_ = sideBySide(u.removed, func(x *hostedIndex) error { x.remove(); return nil })
	if len(u.added)+len(u.removed) > 0 {
		s.saving.Lock()
		defer s.saving.Unlock()
		s.disk.Reserve()
	}
	return u.next, nil
}

// update is one change of the state on its way.
type update struct {
	*Host
	paused []*hostedIndex

	next                    *meta.State
	added, changed, removed []*hostedIndex
}

// run stores the change. If that alters how an index reads documents, the index is first paused and committed,
// or else a recovery might refuse a document in the translog. Writers need saving to grow a mapping, so
// they are awaited without it, and the change is then made anew.
func (u *update) run(ctx context.Context, change func(*meta.State) error) error {
	toPause, err := u.attempt(ctx, change)
	if len(toPause) == 0 {
		return err
	}
	u.pausing.Lock()
	defer u.pausing.Unlock()
	defer func() {
		for _, x := range u.paused {
			x.applying.Unlock()
			x.gate.Unlock()
		}
	}()
	for len(toPause) > 0 {
		for _, x := range toPause {
			x.gate.Lock()
		}
		for _, x := range toPause { // only now, since writers elsewhere wait for the replicas here
			x.applying.Lock()
		}
		u.paused = append(u.paused, toPause...)
		if err := sideBySide(toPause, func(x *hostedIndex) error { return x.commit(u.next.Indices[x.name]) }); err != nil {
			return err
		}
		toPause, err = u.attempt(ctx, change)
	}
	return err
}

// attempt stores the change, unless it returns indices that have to be paused for that.
func (u *update) attempt(ctx context.Context, change func(*meta.State) error) (toPause []*hostedIndex, err error) {
	u.saving.Lock()
	defer u.saving.Unlock()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if u.ctx.Err() != nil {
		return nil, errNodeClosed
	}
	old, hosted := u.state.Load(), *u.hosted.Load()
	u.next, u.changed, u.removed = old.Clone(), nil, nil
	if raised := fault.Try(func() { err = change(u.next) }); raised != nil {
		return nil, raised
	} else if err != nil {
		return nil, err
	}
	if !u.clustered() {
		u.next.CountRules(old)
	}
	var fresh []*meta.Index
	for name, x := range u.next.Indices {
		switch was := old.Indices[name]; {
		case was == x:
		case was == nil || was.UUID != x.UUID:
			fresh = append(fresh, x)
		default:
			u.changed = append(u.changed, hosted[x.UUID])
			if (x.EndsWritesOf(was) || was.Rules != x.Rules) && !slices.Contains(u.paused, hosted[x.UUID]) {
				toPause = append(toPause, hosted[x.UUID])
			}
		}
	}
	for name, was := range old.Indices {
		if x := u.next.Indices[name]; x == nil || x.UUID != was.UUID {
			u.removed = append(u.removed, hosted[was.UUID])
		}
	}
	if len(toPause) > 0 {
		return toPause, nil
	}
	if len(fresh)+len(u.changed)+len(u.removed) == 0 && reflect.DeepEqual(old.Clone(), u.next) {
		u.next = old
		return nil, nil
	}
	return nil, u.apply(fresh)
}

// apply makes the shards of the new indices, and stores the state. It needs saving.
func (u *update) apply(fresh []*meta.Index) (err error) {
	var made []*hostedIndex
	defer func() {
		for i := 0; err != nil && i < len(made); i++ {
			made[i].discard()
		}
	}()
	for _, x := range fresh {
		hosted := u.prepared[x.UUID]
		if hosted == nil {
			if hosted, err = u.create(x, nil); err != nil {
				return err
			}
			made = append(made, hosted)
		}
		u.added = append(u.added, hosted)
	}
	if err := u.save(u.next); err != nil {
		return err
	}
	hosted := *u.hosted.Load()
	if len(u.added)+len(u.removed) > 0 {
		hosted = maps.Clone(hosted)
	}
	for _, x := range u.removed {
		u.deleted.add(x.described.Load())
		delete(hosted, x.uuid)
	}
	for _, x := range u.added {
		hosted[x.uuid] = x
		delete(u.prepared, x.uuid)
	}
	// Whoever sees the state finds shards that know at least as much.
	u.changed = append(u.changed, u.added...)
	for _, x := range u.changed {
		x.described.Store(u.next.Indices[x.name])
	}
	u.hosted.Store(&hosted)
	u.state.Store(u.next)
	close(*u.outdated.Swap(new(make(chan struct{}))))
	return nil
}

// save numbers a state and makes it durable. It needs saving.
func (h *Host) save(next *meta.State) error {
	if h.lock == nil {
		return errNodeClosed
	}
	next.Version = h.state.Load().Version + 1
	next.Freeze()
	err := h.disk.Save(next)
	h.inDoubt.Store(h.disk.InDoubt())
	return err
}

// settle fails while the disk may have another state than the one that writes go by.
func (h *Host) settle() error {
	if !h.inDoubt.Load() {
		return nil
	}
	h.saving.Lock()
	defer h.saving.Unlock()
	if h.lock == nil {
		return errNodeClosed
	}
	err := h.disk.Settle()
	h.inDoubt.Store(err != nil)
	return err
}

// create makes and opens the shards of an index that is not in the state. Without fill, they are empty.
func (h *Host) create(described *meta.Index, fill func([]index.Dir) error) (_ *hostedIndex, err error) {
	if !isUUID(described.UUID) || (*h.hosted.Load())[described.UUID] != nil {
		return nil, fmt.Errorf("index %q cannot have the UUID %q", described.Name, described.UUID)
	}
	if h.clustered() { // its copies come when they are placed here
		return h.newIndex(described, nil), makeFolder(h.indices, described.UUID)
	}
	if err := h.admit(described); err != nil {
		return nil, err
	}
	x := h.newIndex(described, nil)
	defer func() {
		if err != nil {
			x.remove()
		}
	}()
	defer fault.Contain(&err, "making the shards")
	dirs, err := makeShardFolders(h.indices, x.uuid, len(x.shards))
	switch {
	case err != nil:
	case fill == nil:
		err = sideBySide(dirs, func(dir index.Dir) error { return index.Init(dir) })
	default:
		err = fill(dirs)
	}
	if err != nil {
		return nil, err
	}
	return x, x.openFirst(fill == nil)
}

// Prepare has fill make a lone node's shards of an index that is not yet in the state, and then calls add, which is to put it there.
// If either fails, or the process ends before that, the shards are removed.
func (h *Host) Prepare(ctx context.Context, described *meta.Index, fill func([]index.Dir) error, add func() error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	x, err := h.prepare(described, fill)
	if err != nil {
		return err
	}
	defer func() {
		h.saving.Lock()
		defer h.saving.Unlock()
		if h.prepared[x.uuid] != nil {
			delete(h.prepared, x.uuid)
			x.discard()
		}
	}()
	return add()
}

func (h *Host) prepare(described *meta.Index, fill func([]index.Dir) error) (*hostedIndex, error) {
	h.running.RLock()
	defer h.running.RUnlock()
	if h.ctx.Err() != nil {
		return nil, errNodeClosed
	}
	x, err := h.create(described, fill)
	if err != nil {
		return nil, err
	}
	h.saving.Lock()
	defer h.saving.Unlock()
	h.prepared[x.uuid] = x
	return x, nil
}
