package load

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/feed"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/routing"
	"github.com/shardsmith/shardsmith/snapshot"
)

// target is an index, or an alias, that records name.
type target struct {
	Index
	strategy routing.Strategy
	built    feed.Routing // as the cluster has it on record
	pauses   []pause
	fields   *fields // nil if they are not known

	used, versioned bool // some record went to it; some record that had a version
}

// OwnIndices is a way with the indices that records name.
type OwnIndices uint8

const (
	// KeepOwn sends each record to its own index, and IgnoreOwn all to the load's.
	KeepOwn OwnIndices = iota
	IgnoreOwn
	// DoubtOwn is KeepOwn, but fails with [ErrOwnIndex] at a search hit of another index. That is where it has
	// come from, and it would replace a newer document there.
	DoubtOwn
)

// ErrOwnIndex is the cause when [DoubtOwn] ends a load.
var ErrOwnIndex = errors.New("the search hit is of another index than the one to load into")

// badName is the fault of a record, not of the load.
type badName struct{ error }

// targetOf returns that of a record, whose own index is given.
func (l *loader) targetOf(ctx context.Context, r *snapshot.Record, own []byte) (*target, error) {
	switch {
	case l.OwnIndices == IgnoreOwn:
		own = []byte(l.Index)
	case l.OwnIndices == DoubtOwn && r.Hit && string(own) != l.Index:
		if l.meant == nil {
			l.meant, _ = l.client.Indices(ctx, l.Index) // it may be missing
		}
		if _, isMeant := l.meant[string(own)]; !isMeant {
			return nil, fmt.Errorf("%s: %w: %s", r.Place, ErrOwnIndex, own)
		}
	}
	return l.target(ctx, own)
}

// target returns the one of that name, and first opens it if need be.
func (l *loader) target(ctx context.Context, name []byte) (*target, error) {
	if t := l.targets[string(name)]; t != nil {
		return t, nil
	}
	if len(name) == 0 {
		return nil, snapshot.ErrNoIndex
	}
	t := &target{Index: Index{Name: string(name)}}
	if err := names.CheckIndex(t.Name); err != nil {
		return nil, badName{err}
	}
	if err := l.open(ctx, t); err != nil {
		return nil, fmt.Errorf("index %q: %w", t.Name, err)
	}
	l.targets[t.Name] = t
	return t, nil
}

func (l *loader) open(ctx context.Context, t *target) error {
	indices, err := l.client.Indices(ctx, t.Name)
	if cluster.HasStatus(err, http.StatusNotFound) {
		if t.Created, err = l.client.CreateIndex(ctx, t.Name, l.config); err == nil {
			indices, err = l.client.Indices(ctx, t.Name)
		}
	}
	if cluster.HasStatus(err, http.StatusForbidden) && l.RoutingStrategy == "" && len(l.Config) == 0 {
		indices, err = nil, nil // a user who may only write can still do that
	}
	if err != nil {
		return err
	}
	for _, x := range indices {
		if x.DataStream != "" {
			return errors.New("data streams are not supported: they take neither versions nor a record twice")
		}
	}
	if t.built, err = l.checkRouting(ctx, indices); err != nil {
		return err
	}
	t.fields, t.pauses, l.opened = l.fieldsOf(ctx, t.Name, indices), pausesOf(indices), append(l.opened, t)
	if t.strategy, err = l.strategyFor(ctx, t.Name, indices); err != nil || l.Task {
		return err
	}
	if !t.Created {
		if len(t.pauses) == 0 && (len(l.Config) > 0 || l.Shards > 0) {
			l.Note(fmt.Sprintf("Index %s exists, and keeps its own config.", t.Name))
		}
		return nil
	}
	t.pauses = []pause{newPause(t.Name, indices[t.Name])}
	// Cut short, the change might take effect after the settings have been put back.
	if err = t.pauses[0].begin(context.WithoutCancel(ctx), l.client); cluster.HasStatus(err, http.StatusBadRequest, http.StatusForbidden) {
		l.Note(fmt.Sprintf("Index %s keeps its replicas and refresh during the load: %v", t.Name, err))
		return nil
	}
	return err
}

// finish makes the documents searchable, and puts the settings back.
func (t *target) finish(ctx context.Context, client *cluster.Client) error {
	for _, p := range t.pauses {
		if err := p.end(ctx, client); err != nil {
			return fmt.Errorf("index %q may still have its replicas and refresh turned off, until the next load or one with --finish: %w", p.index, err)
		}
	}
	err := client.Do(ctx, http.MethodPost, cluster.Path(t.Name, "_refresh"), nil, nil)
	if cluster.HasStatus(err, http.StatusForbidden) {
		return nil // the index's own interval will do it
	}
	return err
}

func sortedNames(indices map[string]cluster.Index) []string { return slices.Sorted(maps.Keys(indices)) }
