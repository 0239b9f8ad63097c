//go:build servers

package conformance

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"testing"

	"github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/routing"
	"github.com/shardsmith/shardsmith/snapshot"
)

const exportedShards = 3

// TestExport has the server restore a live index with replaced and deleted documents, an empty
// shard, and two primary terms.
func TestExport(t *testing.T) {
	t.Parallel()
	corpora := map[string]int{"nested": 60}
	if oracle.Full() {
		corpora = map[string]int{"nested": 2000, "logs": 3000, "movies": 3000, "places": 3000}
	}
	for name, size := range corpora {
		t.Run(name, func(t *testing.T) {
			run(t, func(t trial) {
				docs, config := corpus(t.T, name, size), oracle.CorpusConfig(t, name)
				t.checkExport(docs, func(path string) (*shardsmith.Index, error) {
					return shardsmith.Open(path, &shardsmith.Options{Config: string(config), Shards: exportedShards})
				})
				if t.server.Product == "elasticsearch" && oracle.Full() { // whose rules an index gets only from a build
					built := t.build(nil, snapshot.Options{Config: config, Shards: exportedShards})
					t.checkExport(docs, func(path string) (*shardsmith.Index, error) {
						return shardsmith.Restore(t.Context(), shardsmith.Folder(t.repo), path, &shardsmith.RestoreOptions{Snapshot: built.Snapshot})
					})
				}
			})
		})
	}
}

func (t trial) checkExport(all []document, create func(path string) (*shardsmith.Index, error)) {
	path := t.TempDir()
	ix, err := create(path)
	expect.Success(t, err)
	table, err := routing.NewTable(exportedShards, 0, 0)
	expect.Success(t, err)
	var docs []document
	var first, second shardsmith.Batch
	for i, d := range all {
		d.version = int64(2 + i%5)
		switch {
		case table.Shard([]byte(d.id), nil) == 1 || i%7 == 0 || i > len(all)-9:
			first.Put(d.id, d.source)
			second.Delete(d.id)
			continue
		case i%2 == 0:
			first.Put(d.id, d.source, shardsmith.ExternalVersion(d.version))
		default:
			first.Put(d.id, all[i-1].source)
			second.Put(d.id, d.source, shardsmith.ExternalVersion(d.version))
		}
		docs = append(docs, d)
	}
	_, err = ix.Bulk(t.Context(), &first)
	expect.Success(t, errors.Join(err, ix.Close()))
	t.promote(path, 5)
	ix, err = shardsmith.Open(path, nil)
	expect.Success(t, err)
	defer func() { expect.Success(t, ix.Close()) }()
	_, err = ix.Bulk(t.Context(), &second)
	expect.Success(t, err)

	opts := &shardsmith.ExportOptions{Snapshot: newName("export"), Target: t.target()}
	manifest, err := ix.Export(t.Context(), shardsmith.Folder(t.repo), opts)
	expect.Success(t, err)
	t.checkNumbers(ix, table, t.restore(manifest.Snapshot, manifest.Indices[0].Name), docs)
	p := t.pair(manifest, 0, docs)
	p.except = primaryTerms
	p.compareContent("exported")
	p.compareCounts()
	p.compareSearches()
	p.compareGets()
	if p.write(); oracle.Full() {
		p.compareContent("after writes and a merge")
	}
}

// noWrites stands in for the mapping of a shard that takes no documents.
type noWrites struct{ mapping *mapping.Mapping }

func (n noWrites) Current() *mapping.Mapping { return n.mapping }

func (noWrites) CompareAndSwap(context.Context, *mapping.Mapping, *mapping.Mapping) error {
	return errors.ErrUnsupported
}

// promote raises the primary term of each shard of a closed index.
func (t trial) promote(path string, term int64) {
	config, err := mapping.ParseConfig(nil, mapping.Options{})
	expect.Success(t, err)
	for number := range exportedShards {
		shard, err := index.Open(t.Context(), index.Folder(filepath.Join(path, fmt.Sprint("shard-", number))), index.Options{Mappings: noWrites{config.Mapping}})
		expect.Success(t, err)
		expect.Success(t, errors.Join(shard.Promote(t.Context(), term), shard.Close()))
	}
}

// checkNumbers checks that the server has each document's revision, and goes on from where its shard was.
func (t trial) checkNumbers(ix *shardsmith.Index, table routing.Table, restored string, docs []document) {
	type numbers struct {
		Version     int64 `json:"_version"`
		SeqNo       int64 `json:"_seq_no"`
		PrimaryTerm int64 `json:"_primary_term"`
	}
	shards, terms := ix.Stats().Shards, []int64{}
	for _, d := range spread(docs, 12) {
		ours, err := ix.Get(t.Context(), d.id)
		expect.Success(t, err)
		var before, after numbers
		path := "/" + restored + "/_doc/" + url.PathEscape(d.id)
		if t.do("GET", path, nil, &before); before != (numbers{ours.Version, ours.SeqNo, ours.PrimaryTerm}) {
			t.Errorf("%s has %+v, want version %d and %+v", d.id, before, ours.Version, ours.Revision)
		}
		path += fmt.Sprintf("?if_seq_no=%d&if_primary_term=%d", ours.SeqNo, ours.PrimaryTerm)
		t.do("PUT", path, d.source, &after)
		shard := &shards[table.Shard([]byte(d.id), nil)]
		if shard.MaxSeqNo++; after.Version != ours.Version+1 || after.SeqNo != shard.MaxSeqNo || after.PrimaryTerm < shard.PrimaryTerm {
			t.Errorf("a write to %s has %+v, in a shard at %d and term %d", d.id, after, shard.MaxSeqNo, shard.PrimaryTerm)
		}
		if status, reply := t.server.Try(t, "PUT", path, d.source); status != 409 {
			t.Errorf("a stale write gets %d: %s", status, reply)
		}
		terms = append(terms, before.PrimaryTerm)
	}
	if slices.Min(terms) == slices.Max(terms) {
		t.Errorf("want two primary terms: %v", terms)
	}
}
