// Package consensus answers: how does etcd keep a cluster's state, inside its nodes or apart from them?
package consensus

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	etcd "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/meta/shared"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/wire"
)

// The keys lie under /shardsmith/CLUSTER/, and VERSION has 20 digits.
//
//	head                      the last version
//	log/VERSION               whether it is whole, a random name, how many chunks it has, and its data if it has none
//	chunk/VERSION/NAME/N      the data of a large record, written before the entry that names it
const (
	// chunkBytes is below the size of request that etcd takes by default.
	chunkBytes = 1 << 20
	// An entry has at most entryBytes of data, since every poll reads the last one.
	entryBytes = 8 << 10
	// So many records stay before a whole one, for a writer that has to find out whether its own was added.
	// The chunks of fewer do, for a reader that is under way.
	keptRecords, keptChunks = 64, 8
)

// log is a [shared.Log] in etcd.
type log struct {
	prefix string
	client atomic.Pointer[etcd.Client]
	// compacts says that the etcd is the cluster's own, whose history nobody needs.
	compacts bool
	// failure is gRPC's last error, which says why a request has timed out.
	failure atomic.Pointer[error]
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
		if parallel.Sleep(ctx, 20*time.Millisecond); ctx.Err() != nil {
			return answer, fmt.Errorf("%w: etcd: %v", context.Cause(ctx), l.explain(err)) //nolint:errorlint // its own deadline means nothing to the caller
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
	if len(rest) > entryBytes {
		for chunk := range slices.Chunk(r.Data, chunkBytes) {
			if _, err := l.do(ctx, etcd.OpPut(l.chunkKey(r.Version, name, chunks), string(chunk))); err != nil {
				return false, err
			}
			chunks, rest = chunks+1, nil
		}
	}
	head, key := l.prefix+"head", l.key("log", r.Version)
	value := append(wire.Append(wire.AppendSized(wire.Append(nil, wire.Flag(r.Whole)), name), int64(chunks)), rest...)
	follows := etcd.Compare(etcd.Value(head), "=", strconv.FormatInt(r.Version-1, 10))
	if r.Version == 1 {
		follows = etcd.Compare(etcd.CreateRevision(head), "=", 0)
	}
	changes := []etcd.Op{etcd.OpPut(head, strconv.FormatInt(r.Version, 10)), etcd.OpPut(key, string(value))}
	for kind, kept := range map[string]int64{"log": keptRecords, "chunk": keptChunks} {
		if r.Whole && r.Version > kept {
			changes = append(changes, etcd.OpDelete(l.key(kind, 0), etcd.WithRange(l.key(kind, r.Version-kept))))
		}
	}
	tries := 0
	answer, err := persist(ctx, l, func(ctx context.Context, c *etcd.Client) (*etcd.TxnResponse, error) {
		tries++
		return c.Txn(ctx).If(follows).Then(changes...).Else(etcd.OpGet(key)).Commit()
	})
	if err == nil && answer.Succeeded && r.Whole && l.compacts {
		l.compact(ctx, answer.Header.Revision)
	}
	if err != nil || answer.Succeeded {
		return err == nil, err
	}
	found := answer.Responses[0].GetResponseRange().Kvs
	if len(found) == 0 && tries > 1 {
		return false, errors.New("it is not known whether etcd has stored the change")
	}
	return len(found) > 0 && bytes.Equal(found[0].Value, value), nil
}

// compact frees the room of what has been deleted. etcd's timer alone would let large records reach its quota in between.
func (l *log) compact(ctx context.Context, revision int64) {
	ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	if client := l.client.Load(); client != nil {
		_, _ = client.Compact(ctx, revision) // or else the next one does
	}
}

// note is gRPC's interceptor.
func (l *log) note(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
	err := invoke(ctx, method, request, reply, conn, opts...)
	if err == nil || strings.Contains(err.Error(), "connection error") {
		l.failure.Store(&err)
	}
	return err
}

// explain gives a timeout its cause, such as a certificate that is not trusted, which etcd's client drops.
func (l *log) explain(err error) error {
	if cause := l.failure.Load(); errors.Is(err, context.DeadlineExceeded) && cause != nil && *cause != nil {
		return *cause
	}
	return err
}
