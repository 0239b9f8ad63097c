// Package consensus answers: how does etcd keep a cluster's state, inside its nodes or apart from them?
package consensus

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	etcd "go.etcd.io/etcd/client/v3"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/meta/shared"
	"github.com/shardsmith/shardsmith/internal/peer"
	"github.com/shardsmith/shardsmith/internal/wire"
)

// The keys lie under /shardsmith/CLUSTER/, and VERSION has 20 digits.
//
//	head                      the last version
//	log/VERSION               whether it is whole, a random name, how many chunks it has, and the rest of its data
//	chunk/VERSION/NAME/N      the start of a large record, written before the entry that names it
const (
	// chunkBytes is below the size of request that etcd takes by default.
	chunkBytes = 1 << 20
	// So many records stay before a whole one, for a writer that has to find out whether its own was added.
	keptRecords = 64
)

// log is a [shared.Log] in etcd.
type log struct {
	prefix string
	client atomic.Pointer[etcd.Client]
}

func (l *log) key(kind string, version int64) string {
	return fmt.Sprintf("%s%s/%020d", l.prefix, kind, version)
}

func (l *log) chunkKey(version int64, name string, n int) string {
	return fmt.Sprintf("%s/%s/%d", l.key("chunk", version), name, n)
}

// persist repeats a request that does no harm twice, since etcd never answers one that was on its way to a leader that has gone.
func persist[T any](ctx context.Context, l *log, request func(context.Context, *etcd.Client) (T, error)) (answer T, err error) {
	for patience := 500 * time.Millisecond; ; patience = min(patience*3/2, 5*time.Second) {
		if client := l.client.Load(); client == nil {
			err = errors.New("no node of the cluster has been found yet")
		} else {
			bounded, cancel := context.WithTimeout(ctx, patience)
			answer, err = request(bounded, client)
			cancel()
		}
		if err == nil {
			return answer, nil
		}
		if peer.Sleep(ctx, 20*time.Millisecond); ctx.Err() != nil {
			return answer, fmt.Errorf("%w: etcd: %v", context.Cause(ctx), err) //nolint:errorlint // its own deadline means nothing to the caller
		}
	}
}

func (l *log) do(ctx context.Context, op etcd.Op) (etcd.OpResponse, error) {
	return persist(ctx, l, func(ctx context.Context, c *etcd.Client) (etcd.OpResponse, error) { return c.Do(ctx, op) })
}

// Read implements [shared.Log].
func (l *log) Read(ctx context.Context, after int64) ([]shared.Record, error) {
	answer, err := l.do(ctx, etcd.OpGet(l.key("log", max(after, 1)), etcd.WithRange(l.prefix+"log0")))
	if err != nil {
		return nil, err
	}
	found := answer.Get().Kvs
	if len(found) == 0 && after > 0 {
		return nil, fmt.Errorf("etcd has lost the cluster's state, which had come to the version %d", after)
	}
	var records []shared.Record
	for _, kv := range slices.Backward(found) {
		version, _ := strconv.ParseInt(string(kv.Key[len(l.prefix+"log/"):]), 10, 64)
		if version <= after {
			break
		}
		r := wire.Reader{Rest: kv.Value}
		record, name, chunks := shared.Record{Version: version, Whole: r.Flag()}, r.Text(), int(r.Number())
		for n := range chunks {
			chunk, err := l.do(ctx, etcd.OpGet(l.chunkKey(version, name, n)))
			if err != nil {
				return nil, err
			} else if len(chunk.Get().Kvs) == 0 {
				return nil, fmt.Errorf("the version %d of the cluster's state is no longer in etcd", version)
			}
			record.Data = append(record.Data, chunk.Get().Kvs[0].Value...)
		}
		record.Data = append(record.Data, r.Rest...)
		if records = append(records, record); record.Whole {
			break
		}
	}
	slices.Reverse(records)
	return records, nil
}

// Append implements [shared.Log].
func (l *log) Append(ctx context.Context, r shared.Record) (added bool, err error) {
	name, chunks, rest := meta.NewUUID(), 0, r.Data
	for ; len(rest) > chunkBytes; chunks, rest = chunks+1, rest[chunkBytes:] {
		if _, err := l.do(ctx, etcd.OpPut(l.chunkKey(r.Version, name, chunks), string(rest[:chunkBytes]))); err != nil {
			return false, err
		}
	}
	head, key := l.prefix+"head", l.key("log", r.Version)
	value := append(wire.Append(wire.AppendSized(wire.Append(nil, wire.Flag(r.Whole)), name), int64(chunks)), rest...)
	follows := etcd.Compare(etcd.Value(head), "=", strconv.FormatInt(r.Version-1, 10))
	if r.Version == 1 {
		follows = etcd.Compare(etcd.CreateRevision(head), "=", 0)
	}
	changes := []etcd.Op{etcd.OpPut(head, strconv.FormatInt(r.Version, 10)), etcd.OpPut(key, string(value))}
	for _, kind := range []string{"log", "chunk"} {
		if r.Whole && r.Version > keptRecords {
			changes = append(changes, etcd.OpDelete(l.key(kind, 0), etcd.WithRange(l.key(kind, r.Version-keptRecords))))
		}
	}
	tries := 0
	answer, err := persist(ctx, l, func(ctx context.Context, c *etcd.Client) (*etcd.TxnResponse, error) {
		tries++
		return c.Txn(ctx).If(follows).Then(changes...).Else(etcd.OpGet(key)).Commit()
	})
	if err != nil || answer.Succeeded {
		return err == nil, err
	}
	found := answer.Responses[0].GetResponseRange().Kvs
	if len(found) == 0 && tries > 1 {
		return false, errors.New("it is not known whether etcd has stored the change")
	}
	return len(found) > 0 && bytes.Equal(found[0].Value, value), nil
}
