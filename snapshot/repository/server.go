package repository

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/shardsmith/shardsmith/snapshot/store"
)

// Origin describes a snapshot that a server took. Its [Manifest] is made from the server's own
// metadata, in which an index's Documents include the nested ones.
type Origin struct {
	// Version is that of OpenSearch, or Elasticsearch's number for the format.
	Version   string `json:"version"`
	VersionID int    `json:"version_id"`
	// State is SUCCESS, PARTIAL or FAILED.
	State       string    `json:"state"`
	Reason      string    `json:"reason,omitempty"`
	Started     time.Time `json:"started"`
	GlobalState bool      `json:"global_state,omitempty"`
	// Metadata is the user's.
	Metadata json.RawMessage `json:"metadata,omitempty"`
}

// serverSnapshot is snap-SNAPSHOT.dat at the top, with what only servers write.
type serverSnapshot struct {
	Snapshot struct {
		snapshotInfo
		Reason   string          `json:"reason"`
		Shallow  bool            `json:"remote_store_index_shallow_copy"`
		Metadata json.RawMessage `json:"metadata"`
		Failures []struct {
			Index  string `json:"index"`
			Shard  int    `json:"shard_id"`
			Reason string `json:"reason"`
		} `json:"failures"`
	} `json:"snapshot"`
}

// failure says why the snapshot lacks a shard, if it does.
func (s *serverSnapshot) failure(index string, shard int) string {
	if s.Snapshot.Shallow {
		return "it is a shallow copy, whose files lie in the server's remote store"
	}
	for _, f := range s.Snapshot.Failures {
		if f.Index == index && f.Shard == shard {
			return "the server failed to save it: " + f.Reason
		}
	}
	return ""
}

// outline describes a server's snapshot with all of its indices, or with only one. It does not read the shards.
func (r *reader) outline(ctx context.Context, s rootSnapshot, only string) (*Manifest, error) {
	var body serverSnapshot
	if _, err := snapshotFormat.read(ctx, r.store, snapshotBlob(s.UUID), &body); err != nil {
		return nil, fmt.Errorf("%s is %w", snapshotBlob(s.UUID), err)
	}
	info := &body.Snapshot
	m := &Manifest{Snapshot: s.Name, UUID: s.UUID, Target: r.target(), Time: time.UnixMilli(info.End).UTC(), Origin: &Origin{
		Version: s.Version, VersionID: info.VersionID, State: info.State, Reason: info.Reason, Started: time.UnixMilli(info.Start).UTC(), GlobalState: info.GlobalState,
	}}
	if s.IndexVersion != 0 {
		m.Origin.Version = strconv.Itoa(s.IndexVersion)
	}
	if string(info.Metadata) != "null" {
		m.Origin.Metadata = info.Metadata
	}
	for _, name := range slices.Sorted(maps.Keys(r.Indices)) {
		if slices.Contains(r.Indices[name].Snapshots, s.UUID) && cmp.Or(only, name) == name {
			m.Indices = append(m.Indices, IndexManifest{Name: name})
		}
	}
	return m, eachAtOnce(ctx, len(m.Indices), func(ctx context.Context, i int) (err error) {
		x := &m.Indices[i]
		if *x, err = r.serverIndex(ctx, s, x.Name); err != nil {
			return err
		}
		x.Shards = slices.Clone(x.Shards)
		for number := range x.Shards {
			x.Shards[number].Failure = body.failure(x.Name, number)
		}
		return nil
	})
}

func eachAtOnce(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentCalls)
	for i := range n {
		group.Go(func() error { return do(ctx, i) })
	}
	return group.Wait()
}

// metadataOf names the blob with the metadata that an index has in a server's snapshot.
func (r *reader) metadataOf(s rootSnapshot, index string) string {
	id := r.Indices[index].ID
	return indicesDir + "/" + id + "/" + metadataBlob(cmp.Or(r.MetadataIDs[s.MetadataKeys[id]], s.UUID))
}

// serverIndex reads each blob once, since most snapshots share theirs. The result is read-only.
func (r *reader) serverIndex(ctx context.Context, s rootSnapshot, name string) (x IndexManifest, err error) {
	blob := r.metadataOf(s, name)
	if known, ok := r.serverIndices.Load(blob); ok {
		return known.(IndexManifest), nil
	}
	var body map[string]*serverIndex
	if _, err = indexFormat.read(ctx, r.store, blob, &body); err == nil {
		x, err = body[name].manifest(name, r.target())
	}
	for number := 0; err == nil && number < len(x.Shards); number++ {
		x.Shards[number].Folder, err = r.shardFolder(r.Indices[name], number)
	}
	if err != nil {
		return x, fmt.Errorf("%s (the metadata of index %q) is %w", blob, name, err)
	}
	r.serverIndices.Store(blob, x)
	return x, nil
}

// The values of shard_path_type. The two that are hashed differ only in a repository with a base path.
const (
	fixedPath = iota
	hashedPrefix
	hashedInfix
)

// shardFolder returns where a server keeps a shard. To spread the load on an object store, it may put a
// folder in front, named by the first 20 bits of a hash: 6 as a digit of base64url, and 14 in binary.
func (r *reader) shardFolder(index rootIndex, shard int) (string, error) {
	folder := indicesDir + "/" + index.ID + "/" + strconv.Itoa(shard)
	switch index.PathType {
	case fixedPath:
		return folder, nil
	case hashedPrefix, hashedInfix:
	default:
		return "", fmt.Errorf("that of an index with the unknown shard_path_type %d", index.PathType)
	}
	hash := fnv.New64a()
	_, _ = fmt.Fprint(hash, strconv.Itoa(shard), index.ID) // never fails
	sum := hash.Sum(nil)
	name := fmt.Sprintf("%.1s%014b", base64.RawURLEncoding.EncodeToString(sum), binary.BigEndian.Uint32(sum)>>12&(1<<14-1))
	// The setting cluster.snapshot.shard.path.prefix lengthens the name.
	if at := slices.IndexFunc(r.top, func(e store.Entry) bool { return e.Dir && strings.HasSuffix(e.Name, name) }); at >= 0 {
		return r.top[at].Name + "/" + folder, nil
	}
	if index.PathType == hashedPrefix {
		return "/" + name + "/" + folder, nil
	}
	return name + "/" + folder, nil
}

// locate returns the store and the folder that hold a shard.
func locate(st store.Store, x *IndexManifest, shard int) (store.Store, shardDir) {
	folder := x.Shards[shard].Folder
	if folder == "" {
		return st, dirOf(x.Name, shard)
	}
	folder, beforeBase := strings.CutPrefix(folder, "/")
	if based, ok := st.(store.Based); ok && beforeBase {
		hash, rest, _ := strings.Cut(folder, "/")
		return based.Under(hash), shardDir(rest)
	}
	return st, shardDir(folder)
}

// measure completes an outline from the file lists and commits of its shards. What is wrong with
// a shard becomes its failure, so that the others can still be read.
func (r *reader) measure(ctx context.Context, m *Manifest) error {
	type position struct{ index, shard int }
	var all []position
	for i, x := range m.Indices {
		for number, shard := range x.Shards {
			if shard.Failure == "" {
				all = append(all, position{i, number})
			}
		}
	}
	err := eachAtOnce(ctx, len(all), func(ctx context.Context, i int) error {
		x := &m.Indices[all[i].index]
		shard := &x.Shards[all[i].shard]
		files, err := openShard(ctx, r.store, m.UUID, x, all[i].shard)
		if err == nil {
			err = files.measure(ctx, shard)
		}
		if !isDamage(err) || ctx.Err() != nil {
			return err
		}
		shard.Failure = err.Error()
		return nil
	})
	for i := range m.Indices {
		for _, shard := range m.Indices[i].Shards {
			m.Indices[i].Documents += shard.Documents
			m.Read += shard.Documents
		}
	}
	return err
}

func (r *ShardReader) measure(ctx context.Context, shard *ShardManifest) error {
	shard.Bytes = totalLength(r.files)
	shard.SharedFiles, shard.SharedBytes = max(len(r.files)-r.newFiles, 0), max(shard.Bytes-r.newBytes, 0)
	commit, err := r.Commit(ctx)
	if err != nil {
		return err
	}
	shard.Operations = commit.MaxSeqNo + 1
	for _, segment := range commit.Segments {
		shard.Documents += int64(segment.Live())
	}
	return nil
}
