package repository

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/names"
)

// Summary is all that a commit needs to know of a build.
type Summary struct {
	Read, Rejected, Superseded int64
	Indices                    []IndexSpec
	Build                      string // as in [Manifest]
	// Attachment is as in [Manifest]. A snapshot that has one needs no index.
	Attachment json.RawMessage
}

// IndexSpec is one finished index.
type IndexSpec struct {
	Name string
	// Settings has flat keys that start with "index.". A value is a string or a []string.
	Settings map[string]any
	Mappings json.RawMessage
	Aliases  map[string]mapping.Alias
	Basis    mapping.Basis
	// RoutingShards is the number_of_routing_shards with which the documents were placed.
	RoutingShards int
	Routing       *RoutingSpec
	// Rules is as in [IndexManifest].
	Rules Target
	Lineage
	// Shards has the receipt of every shard, in order.
	Shards []Receipt
}

const (
	shardsSetting   = "index.number_of_shards"
	replicasSetting = "index.number_of_replicas"
)

// fill checks the summary and puts it into m.
func (s Summary) fill(m *Manifest) error {
	if len(s.Indices) == 0 && s.Attachment == nil {
		return errors.New("a snapshot needs at least one index")
	}
	m.Read, m.Rejected, m.Superseded, m.Attachment = s.Read, s.Rejected, s.Superseded, s.Attachment
	m.Build = s.Build
	seen := map[string]bool{}
	for _, spec := range s.Indices {
		if err := names.CheckIndex(spec.Name); err != nil {
			return err
		}
		if seen[spec.Name] {
			return fmt.Errorf("index %q is given twice", spec.Name)
		}
		seen[spec.Name] = true
		index, err := spec.manifest()
		if err != nil {
			return fmt.Errorf("index %q: %w", spec.Name, err)
		}
		m.Indices = append(m.Indices, index)
	}
	return errors.Join(m.checkCounts(), s.checkAliases())
}

// checkAliases checks the aliases of all indices together, as a server that restores them will.
func (s Summary) checkAliases() error {
	writeIndex := map[string]string{}
	for _, spec := range s.Indices {
		for name, alias := range spec.Aliases {
			if !alias.Writes() {
				continue
			}
			if other, taken := writeIndex[name]; taken {
				return fmt.Errorf("alias %q can have one write index, but has %q and %q", name, other, spec.Name)
			}
			writeIndex[name] = spec.Name
		}
	}
	return nil
}

// checkCounts checks that the manifest accounts for every record.
func (m *Manifest) checkCounts() error {
	var documents int64
	for _, index := range m.Indices {
		documents += index.Documents
	}
	if m.Read != documents+m.Superseded+m.Rejected {
		return fmt.Errorf("%d records were read, but there are %d documents, %d superseded records and %d rejected ones",
			m.Read, documents, m.Superseded, m.Rejected)
	}
	return nil
}

func (spec IndexSpec) manifest() (m IndexManifest, err error) {
	shards := len(spec.Shards)
	if stated, ok := spec.Settings[shardsSetting]; ok && fmt.Sprint(stated) != strconv.Itoa(shards) {
		return m, fmt.Errorf("%s is %v, but there are receipts of %d shards", shardsSetting, stated, shards)
	}
	if shards == 0 || spec.RoutingShards < shards || spec.RoutingShards%shards != 0 {
		return m, fmt.Errorf("%d routing shards cannot be divided among %d shards", spec.RoutingShards, shards)
	}
	m = IndexManifest{Name: spec.Name, RoutingShards: spec.RoutingShards, Routing: spec.Routing, Rules: spec.Rules, Lineage: spec.Lineage, Basis: spec.Basis}
	for shard, r := range spec.Shards {
		if r.Index != spec.Name || r.Shard != shard {
			return m, fmt.Errorf("the receipt for shard %d is that of index %q, shard %d", shard, r.Index, r.Shard)
		}
		if err := r.validate(); err != nil {
			return m, err
		}
		m.Documents += r.Documents
		m.Shards = append(m.Shards, ShardManifest{
			Documents: r.Documents, Nested: r.Nested, Bytes: totalLength(r.Files), Sequence: r.Sequence,
			SharedBytes: r.sharedBytes(), SharedFiles: len(r.Shared),
		})
	}
	m.Config, err = json.Marshal(spec.config())
	return m, err
}

func (spec IndexSpec) config() indexConfig {
	config := indexConfig{Settings: map[string]any{}, Mappings: spec.Mappings, Aliases: spec.Aliases}
	maps.Copy(config.Settings, spec.Settings)
	config.Settings[shardsSetting] = strconv.Itoa(len(spec.Shards))
	if len(config.Mappings) == 0 {
		config.Mappings = json.RawMessage("{}")
	}
	return config
}
