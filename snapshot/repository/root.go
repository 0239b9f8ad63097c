package repository

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/snapshot/store"
)

// root is one generation of index-N, in plain JSON. Servers need "snapshots" before "indices" and
// refuse keys that they do not know. So a root of ours has its checksum in white space, which a server
// never writes: a first line with the CRC-32 of the rest, highest bit first, in which a space is 0 and a tab is 1.
type root struct {
	MinVersion string               `json:"min_version,omitempty"`
	Snapshots  []rootSnapshot       `json:"snapshots"` // oldest first
	Indices    map[string]rootIndex `json:"indices"`
	// MetadataIDs maps the keys in rootSnapshot.MetadataKeys to the ids of index metadata blobs.
	MetadataIDs map[string]string `json:"index_metadata_identifiers"`

	generation int64 // -1 before the first snapshot
	foreign    bool  // written by a server
}

type rootSnapshot struct {
	Name         string            `json:"name"`
	UUID         string            `json:"uuid"`
	State        int               `json:"state"`
	MetadataKeys map[string]string `json:"index_metadata_lookup"` // by index id
	Version      string            `json:"version"`
	IndexVersion int               `json:"index_version,omitempty"`
	Start        int64             `json:"start_time_millis,omitempty"`
	End          int64             `json:"end_time_millis,omitempty"`
}

const stateSuccess = 1

type rootIndex struct {
	ID        string   `json:"id"`
	Snapshots []string `json:"snapshots"`
	// Catalogs has the id of each shard's catalog, for the most shards that the index ever had.
	Catalogs []string `json:"shard_generations"`
	PathType int      `json:"shard_path_type,omitempty"`
}

func (r *root) encode() ([]byte, error) {
	data, err := json.Marshal(r)
	return append(checksumLine(data), data...), err
}

func checksumLine(body []byte) []byte {
	return []byte(strings.NewReplacer("0", " ", "1", "\t").Replace(fmt.Sprintf("%032b\n", crc32.ChecksumIEEE(body))))
}

func (r *root) decode(data []byte) error {
	if r.foreign = bytes.HasPrefix(data, []byte("{")); r.foreign {
		return json.Unmarshal(data, r)
	}
	if _, body, _ := bytes.Cut(data, []byte("\n")); !bytes.HasPrefix(data, checksumLine(body)) {
		return errors.New("it does not match its checksum")
	}
	strict := json.NewDecoder(bytes.NewReader(data))
	strict.DisallowUnknownFields() // the next root would lose them
	if err := strict.Decode(r); err != nil {
		return err
	}
	if r.Snapshots == nil || r.Indices == nil || r.MetadataIDs == nil {
		return errors.New("a part is missing")
	}
	return nil
}

func (r *root) target() Target {
	if r.MinVersion != "" {
		return Elasticsearch
	}
	if len(r.Snapshots) > 0 && r.Snapshots[0].Version == string(Native) {
		return Native
	}
	return OpenSearch
}

func (r *root) snapshot(name string) (rootSnapshot, bool) {
	i := slices.IndexFunc(r.Snapshots, func(s rootSnapshot) bool { return s.Name == name })
	if i < 0 {
		return rootSnapshot{}, false
	}
	return r.Snapshots[i], true
}

// readRoot returns the newest root and the listing of the repository's top. Both are empty if the
// store is, and the listing is nil if its folder does not exist.
func readRoot(ctx context.Context, st store.Store) (*root, []store.Entry, error) {
	// index.latest never runs ahead of the roots, provided that it is read first.
	latest, latestErr := store.ReadAll(ctx, st, latestBlob)
	top, err := st.List(ctx, "")
	for _, err := range []error{err, latestErr} {
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, fmt.Errorf("cannot read the repository %s: %w", st, err)
		}
	}
	if err == nil && top == nil {
		top = []store.Entry{}
	}
	r := &root{generation: newestGeneration(top)}
	if len(latest) == 8 {
		if stated := int64(binary.BigEndian.Uint64(latest)); stated > r.generation {
			return nil, nil, fmt.Errorf("the repository %s is damaged: %s, which %s names, is missing. "+
				"To go on from the newest root that is there, remove %[3]s", st, rootBlob(stated), latestBlob)
		}
	}
	if r.generation < 0 {
		r.Indices, r.MetadataIDs = map[string]rootIndex{}, map[string]string{}
		return r, top, nil
	}
	data, err := store.ReadAll(ctx, st, rootBlob(r.generation))
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the repository %s: %w", st, err)
	}
	if err := r.decode(data); err != nil {
		return nil, nil, fmt.Errorf("the repository %s is damaged: %s: %w", st, rootBlob(r.generation), err)
	}
	return r, top, nil
}

func newestGeneration(top []store.Entry) int64 {
	newest := int64(-1)
	for _, entry := range top {
		n, err := strconv.ParseInt(strings.TrimPrefix(entry.Name, rootPrefix), 10, 64)
		if err == nil && entry.Name == rootBlob(n) {
			newest = max(newest, n)
		}
	}
	return newest
}

// writeLatest points index.latest at generation, or at a newer one that another builder has added.
func writeLatest(ctx context.Context, st store.Store, generation int64) error {
	for {
		if err := st.Replace(ctx, latestBlob, binary.BigEndian.AppendUint64(nil, uint64(generation))); err != nil {
			return err
		}
		top, err := st.List(ctx, "")
		if err != nil || newestGeneration(top) <= generation {
			return err
		}
		generation = newestGeneration(top)
	}
}
