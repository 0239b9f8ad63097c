package disk

import (
	"encoding/json"
	"fmt"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/vfs"
)

// Each file holds JSON inside the magic, version and checksum of a [vfs.Format]. Only the root is ever
// replaced. It names the others, which have random names, so one rename makes a whole change count.
const (
	rootFile     = "root"     // a [root]
	globalSuffix = ".global"  // see [EncodeGlobal]
	indexSuffix  = ".index"   // a [storedIndex]
	reserveFile  = "reserved" // zeros, which make way when an index is to be deleted from a full disk
)

var format = vfs.Format{Magic: "shardsmith node", Version: 1}

type root struct {
	NodeID      string           `json:"node_id"`
	ClusterUUID string           `json:"cluster_uuid"`
	Version     int64            `json:"version"`
	Global      string           `json:"global"`
	Indices     map[string]entry `json:"indices"` // by name
}

// entry names an index's file, and has what keeps the index in its place if that is damaged.
type entry struct {
	UUID    string        `json:"uuid"`
	File    string        `json:"file"`
	Shards  int           `json:"shards"`
	Aliases []string      `json:"aliases,omitempty"`
	Backs   *meta.Backing `json:"backs,omitempty"`
}

type storedIndex struct {
	*meta.Index
	// Config, a create-index body, takes the place of the index's own.
	Config  json.RawMessage
	Dialect mapping.Dialect
	Basis   mapping.Basis `json:",omitzero"`
}

// EncodeIndex returns the JSON of an index.
func EncodeIndex(x *meta.Index) ([]byte, error) {
	config, err := json.Marshal(x.Config)
	if err != nil {
		return nil, err
	}
	return json.Marshal(storedIndex{x, config, x.Config.Mapping.Dialect(), x.Config.Basis})
}

// DecodeIndex reads what [EncodeIndex] has written.
func DecodeIndex(content []byte) (x *meta.Index, err error) {
	stored := storedIndex{Index: new(meta.Index)}
	if err := json.Unmarshal(content, &stored); err != nil {
		return nil, err
	}
	stored.Index.Config, err = meta.ParseConfig(stored.Config, mapping.Options{Dialect: stored.Dialect, Basis: stored.Basis})
	return stored.Index, err
}

// standIn returns an index that has only the entry's names and shards.
func (e entry) standIn(name string) (*meta.Index, error) {
	config, err := mapping.ParseConfig(nil, mapping.Options{Shards: e.Shards})
	if err != nil {
		return nil, err
	}
	for _, alias := range e.Aliases {
		config.Aliases[alias] = mapping.Alias{}
	}
	return &meta.Index{Name: name, ProvidedName: name, UUID: e.UUID, Config: config, Backs: e.Backs}, nil
}

// global returns the lasting part of a state that belongs to no index.
func global(s *meta.State) *meta.State {
	part := new(meta.State)
	part.SetGlobal(s)
	return part
}

// EncodeGlobal returns the JSON of a state with only its templates, scripts, repositories, builds, policies and persistent settings.
func EncodeGlobal(s *meta.State) ([]byte, error) { return json.Marshal(global(s)) }

// DecodeGlobal reads what [EncodeGlobal] has written.
func DecodeGlobal(content []byte) (*meta.State, error) {
	s := new(meta.State)
	if err := json.Unmarshal(content, s); err != nil {
		return nil, err
	}
	for key, value := range s.Persistent {
		if list, ok := value.([]any); ok {
			texts := make([]string, len(list))
			for i, element := range list {
				texts[i] = fmt.Sprint(element)
			}
			s.Persistent[key] = texts
		}
	}
	return global(s).Clone(), nil
}

// read decodes a file. Its error names that.
func read[T any](dir vfs.Dir, name string, decode func([]byte) (*T, error)) (*T, error) {
	content, err := format.Read(dir, name)
	if err != nil {
		return nil, err
	}
	v, err := decode(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %w", dir.Path(name), vfs.ErrCorrupt, err)
	}
	return v, nil
}

func decodeRoot(content []byte) (*root, error) {
	r := new(root)
	return r, json.Unmarshal(content, r)
}
