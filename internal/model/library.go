package model

import (
	"context"
	"errors"

	"github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/index"
)

// Write carries out actions through the library: one by its own method, and several as a batch.
func Write(ctx context.Context, ix *shardsmith.Index, actions []index.Action, refresh shardsmith.Option) ([]index.Result, error) {
	if len(actions) == 1 {
		return []index.Result{writeOne(ctx, ix, actions[0], refresh)}, nil
	}
	var batch shardsmith.Batch
	for _, a := range actions {
		switch body, opts := arguments(a); a.Verb {
		case index.Put:
			batch.Put(a.ID, body, opts...)
		case index.Create:
			batch.Create(a.ID, body, opts...)
		case index.Update:
			batch.Update(a.ID, body, opts...)
		case index.Delete:
			batch.Delete(a.ID, opts...)
		}
	}
	written, err := ix.Bulk(ctx, &batch, refresh)
	if _, some := errors.AsType[*shardsmith.BulkError](err); err != nil && !some {
		return nil, err
	}
	results := make([]index.Result, len(written))
	for i, r := range written {
		results[i] = resultOf(r, r.Err)
	}
	return results, nil
}

func writeOne(ctx context.Context, ix *shardsmith.Index, a index.Action, refresh shardsmith.Option) index.Result {
	body, opts := arguments(a)
	switch opts = append(opts, refresh); a.Verb {
	case index.Put:
		return resultOf(ix.Put(ctx, a.ID, body, opts...))
	case index.Create:
		return resultOf(ix.Create(ctx, a.ID, body, opts...))
	case index.Update:
		return resultOf(ix.Update(ctx, a.ID, body, opts...))
	}
	return resultOf(ix.Delete(ctx, a.ID, opts...))
}

func resultOf(r shardsmith.Result, err error) index.Result {
	return index.Result{Outcome: r.Outcome, Version: r.Version, Revision: r.Revision, Source: r.Source, Err: err}
}

// arguments returns an action's document or change, and its options.
func arguments(a index.Action) (body any, opts []shardsmith.Option) {
	add := func(applies bool, option shardsmith.Option) {
		if applies {
			opts = append(opts, option)
		}
	}
	add(a.Routing != "", shardsmith.Routing(a.Routing))
	add(a.Retries > 0, shardsmith.RetryOnConflict(a.Retries))
	add(a.Versioning == index.External, shardsmith.ExternalVersion(a.Version))
	add(a.Versioning == index.ExternalGTE, shardsmith.ExternalVersionGTE(a.Version))
	if a.If != nil {
		add(true, shardsmith.IfRevision(*a.If))
	}
	c := a.Change
	if c == nil {
		return a.Source, opts
	}
	add(c.AlwaysWrite, shardsmith.AlwaysWrite())
	add(c.DocAsUpsert, shardsmith.DocAsUpsert())
	add(c.ScriptedUpsert, shardsmith.ScriptedUpsert(c.Upsert))
	add(c.Upsert != nil && !c.ScriptedUpsert && !c.DocAsUpsert, shardsmith.Upsert(c.Upsert))
	if c.Script != nil {
		return *c.Script, opts
	}
	return c.Doc, opts
}
