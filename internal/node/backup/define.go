package backup

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/javaregex"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// Renaming changes names. Its zero value leaves them alone.
type Renaming struct{ replacement *javaregex.Replacement }

// NewRenaming reads one of Java's regular expressions, and a replacement in which $1 is a group and a backslash escapes.
func NewRenaming(pattern, replacement string) (r Renaming, err error) {
	if len(pattern) > 1000 || len(replacement) > 1000 {
		return r, failure.Invalid("a rename pattern and its replacement have at most 1000 bytes each")
	}
	re, err := javaregex.Compile(pattern, 0)
	if err == nil {
		r.replacement, err = re.Replacement(replacement)
	}
	if err != nil {
		return r, failure.Invalid("the rename pattern or its replacement is wrong: %v", err)
	}
	return r, nil
}

func (r Renaming) apply(name string) (string, error) {
	if r.replacement == nil {
		return name, nil
	}
	renamed, err := r.replacement.ReplaceAll(name)
	if err != nil {
		return "", failure.Invalid("[%s] cannot be renamed: %v", name, err)
	}
	return renamed, nil
}

// fixedSettings say where the documents are.
var fixedSettings = []string{"index.number_of_shards", "index.number_of_routing_shards", "index.routing_partition_size"}

// define returns the index that one of the snapshot becomes.
func (r *restoration) define(source *repository.IndexManifest) (*meta.Index, error) {
	var body struct {
		Settings map[string]any           `json:"settings"`
		Mappings json.RawMessage          `json:"mappings"`
		Aliases  map[string]mapping.Alias `json:"aliases"`
	}
	if err := json.Unmarshal(source.Config, &body); err != nil {
		return nil, r.restoreError("the config of index [%s] cannot be read: %v", source.Name, err)
	}
	for _, key := range fixedSettings {
		if _, given := r.request.Settings[key]; given || slices.Contains(r.request.IgnoreSettings, key) {
			return nil, r.restoreError("cannot modify setting [%s] on restore", key)
		}
	}
	maps.DeleteFunc(body.Settings, func(key string, _ any) bool {
		return !slices.Contains(fixedSettings, key) && slices.ContainsFunc(r.request.IgnoreSettings, func(pattern string) bool { return names.Fits(pattern, key) })
	})
	body.Settings = merged(body.Settings, r.request.Settings)

	if _, backs := r.from.Backing[source.Name]; !backs && strings.HasPrefix(source.Name, meta.BackingPrefix) {
		body.Aliases = nil // which are its stream's
	}
	aliases := map[string]mapping.Alias{}
	for _, name := range slices.Sorted(maps.Keys(body.Aliases)) {
		// An alias that a build names like one of its indices is meant for a promotion.
		if !r.request.WithoutAliases && name != source.Name && !slices.Contains(r.from.IndexNames(), name) {
			renamed, err := r.request.RenameAlias.apply(name)
			if err != nil {
				return nil, err
			}
			aliases[renamed] = body.Aliases[name]
		}
	}
	body.Aliases = aliases

	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	x := &meta.Index{UUID: meta.NewUUID(), Created: r.service.node.Now(), Version: 1}
	if err := r.name(x, source.Name); err != nil {
		return nil, err
	}
	if source.Routing != nil {
		x.Strategy, x.ShardsPerKey = source.Routing.Strategy, source.Routing.ShardsPerKey
	}
	opts := mapping.Options{Dialect: source.Dialect(), Basis: source.Basis, ReadFile: r.service.node.ReadFile}
	if x.Config, err = meta.ParseConfig(encoded, opts); err == nil {
		err = checkPassed(source.Config, opts, x.Config)
	}
	if err != nil {
		return nil, failure.Invalid("index [%s] of snapshot [%s] cannot have this config: %v", source.Name, r.from.Snapshot, err)
	}
	if r.from.Origin != nil {
		source.Config, source.Basis = encoded, x.Config.Basis // so that a setting which is not supported can be ignored, also while it is indexed again
	}
	return x, nil
}

// checkPassed lets a restored index keep what its build has left to a server, and gain nothing of that kind.
func checkPassed(built []byte, opts mapping.Options, restored *mapping.Config) error {
	if len(restored.Passed) == 0 {
		return nil
	}
	original, err := meta.ParseConfig(built, opts)
	if err != nil {
		return err
	}
	return original.CheckPassed(restored)
}
