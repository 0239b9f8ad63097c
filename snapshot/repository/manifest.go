package repository

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
)

// Manifest says what a build read and what its snapshot holds.
// Read equals Rejected plus Superseded plus the documents of all indices. A snapshot of live
// indices counts their documents as read.
type Manifest struct {
	Snapshot   string          `json:"snapshot"`
	UUID       string          `json:"uuid"`
	Target     Target          `json:"target"`
	Began      time.Time       `json:"began,omitzero"` // zero in a server's snapshot
	Time       time.Time       `json:"time"`           // of the commit
	Read       int64           `json:"read"`
	Rejected   int64           `json:"rejected"`
	Superseded int64           `json:"superseded"`
	Indices    []IndexManifest `json:"indices"`
	// Build identifies the options and the records of a build that may be repeated.
	Build string `json:"build,omitempty"`
	// Origin is nil unless a server took the snapshot.
	Origin *Origin `json:"origin,omitempty"`
	// Attachment is any JSON that the snapshot's taker keeps with it.
	Attachment json.RawMessage `json:"attachment,omitempty"`
}

// IndexManifest describes one index of a snapshot.
type IndexManifest struct {
	Name          string          `json:"name"`
	Documents     int64           `json:"documents"`
	Shards        []ShardManifest `json:"shards"`
	RoutingShards int             `json:"routing_shards"`
	Routing       *RoutingSpec    `json:"routing,omitempty"`
	// Rules is [Elasticsearch] if the mapping follows that product's rules, and else empty.
	Rules Target `json:"rules,omitempty"`
	Lineage
	// Config is the body of a create-index request for the same index.
	Config json.RawMessage `json:"config,omitempty"`
	// Basis is what the config is read with. It is zero in a server's snapshot.
	Basis mapping.Basis `json:"basis,omitzero"`
}

// Lineage is what a promotion needs to know of how an index was built.
type Lineage struct {
	// Stream is where a stream must replay from to bring the index up to date, or nil if that is unknown.
	Stream *StreamPosition `json:"stream,omitempty"`
	// Versions is empty if the build was given neither a position nor a version field.
	Versions VersionScheme `json:"versions,omitempty"`
	// RoutingField is the field from which the documents' routing keys were taken, if any.
	RoutingField string `json:"routing_field,omitempty"`
	// Inferred has the type of each field that the config did not map, by path.
	Inferred map[string]string `json:"inferred,omitempty"`
}

// ShardManifest describes one shard of an index.
type ShardManifest struct {
	Documents int64 `json:"documents"`        // without nested ones
	Nested    int64 `json:"nested,omitempty"` // the further Lucene documents that nested fields make
	Bytes     int64 `json:"bytes"`
	// SharedBytes is the part of Bytes that earlier snapshots had written, in SharedFiles files.
	SharedBytes int64 `json:"shared_bytes,omitempty"`
	SharedFiles int   `json:"shared_files,omitempty"`
	Sequence
	// Folder is where a server keeps the shard. If it starts with a slash, its first name comes
	// before the repository's base path.
	Folder string `json:"folder,omitempty"`
	// Failure says why a shard of a server's snapshot cannot be read, and is not counted.
	Failure string `json:"failure,omitempty"`
}

// CheckDocuments fails unless the manifest counts so many roots and nested documents.
func (m ShardManifest) CheckDocuments(roots, nested int) error {
	if m.Folder != "" {
		roots, nested = roots+nested, 0 // a server counts them together
	}
	if int64(roots) != m.Documents || int64(nested) != m.Nested {
		return fmt.Errorf("the shard has %d documents and %d nested ones, but the manifest counts %d and %d", roots, nested, m.Documents, m.Nested)
	}
	return nil
}

// RoutingSpec names the strategy that placed an index's documents, for those who search it.
type RoutingSpec struct {
	Strategy     string `json:"strategy"`
	ShardsPerKey int    `json:"shards_per_key,omitempty"`
}

// Index returns the index of that name or, if name is empty, the only one.
func (m *Manifest) Index(name string) (*IndexManifest, error) {
	names := make([]string, len(m.Indices))
	for i, index := range m.Indices {
		if index.Name == name || name == "" && len(m.Indices) == 1 {
			return &m.Indices[i], nil
		}
		names[i] = index.Name
	}
	if name == "" {
		return nil, fmt.Errorf("snapshot %q holds several indices; name one of: %s", m.Snapshot, strings.Join(names, ", "))
	}
	return nil, fmt.Errorf("snapshot %q has no index %q; it holds: %s", m.Snapshot, name, strings.Join(names, ", "))
}

// Dialect returns the product whose rules the index's config follows.
func (m *IndexManifest) Dialect() mapping.Dialect {
	if m.Rules == Elasticsearch {
		return mapping.Elasticsearch
	}
	return mapping.OpenSearch
}

// Bytes returns the size of all of the index's files.
func (m *IndexManifest) Bytes() (total int64) {
	for _, shard := range m.Shards {
		total += shard.Bytes
	}
	return total
}

// Aliases returns the aliases that the index's config defines.
func (m *IndexManifest) Aliases() (map[string]mapping.Alias, error) {
	config := indexConfig{Aliases: map[string]mapping.Alias{}}
	if err := json.Unmarshal(m.Config, &config); err != nil {
		return nil, fmt.Errorf("the config of index %q: %w", m.Name, err)
	}
	return config.Aliases, nil
}

// indexConfig is the body of a create-index request.
type indexConfig struct {
	Settings map[string]any           `json:"settings"`
	Mappings json.RawMessage          `json:"mappings"`
	Aliases  map[string]mapping.Alias `json:"aliases,omitempty"`
}
