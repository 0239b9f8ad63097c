package backup

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// Renaming changes names. Its zero value leaves them alone.
type Renaming struct {
	pattern  *regexp.Regexp
	template string
}

// javaReference matches, in one of Java's replacements, an escape, a reference to a group, or a stray sign.
var javaReference = regexp.MustCompile(`(?s)\\.|\$\d|\$\{\w+\}|[$\\]`)

// NewRenaming reads a regular expression, and a replacement in which, as in Java, $1 is a group and a backslash escapes.
func NewRenaming(pattern, replacement string) (r Renaming, err error) {
	if len(pattern) > 1000 || len(replacement) > 1000 {
		return r, failure.Invalid("a rename pattern and its replacement have at most 1000 bytes each")
	}
	if r.pattern, err = regexp.Compile(pattern); err != nil {
		return r, failure.Invalid("the rename pattern [%s] is wrong or not supported: %v", pattern, err)
	}
	r.template = javaReference.ReplaceAllStringFunc(replacement, func(found string) string {
		switch group := strings.Trim(found[1:], "{}"); {
		case len(found) > 1 && found[0] == '\\':
			return strings.ReplaceAll(found[1:], "$", "$$")
		case len(found) == 2 && int(found[1]-'0') <= r.pattern.NumSubexp(), len(found) > 2 && r.pattern.SubexpIndex(group) >= 0:
			return "${" + group + "}"
		}
		err = failure.Invalid("[%s] in the replacement [%s] is no group of the rename pattern [%s]", found, replacement, pattern)
		return ""
	})
	return r, err
}

func (r Renaming) apply(name string) string {
	if r.pattern == nil {
		return name
	}
	return r.pattern.ReplaceAllString(name, r.template)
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

	aliases := map[string]mapping.Alias{}
	for _, name := range slices.Sorted(maps.Keys(body.Aliases)) {
		// An alias that a build names like one of its indices is meant for a promotion.
		if !r.request.WithoutAliases && name != source.Name && !slices.Contains(r.from.IndexNames(), name) {
			aliases[r.request.RenameAlias.apply(name)] = body.Aliases[name]
		}
	}
	body.Aliases = aliases

	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	name := r.request.RenameIndex.apply(source.Name)
	x := &meta.Index{Name: name, ProvidedName: name, UUID: meta.NewUUID(), Created: time.Now().Truncate(time.Millisecond), Version: 1}
	if source.Routing != nil {
		x.Strategy, x.ShardsPerKey = source.Routing.Strategy, source.Routing.ShardsPerKey
	}
	if x.Config, err = meta.ParseConfig(encoded, source.Dialect()); err != nil {
		return nil, failure.Invalid("index [%s] of snapshot [%s] cannot have this config: %v", source.Name, r.from.Snapshot, err)
	}
	if r.from.Origin != nil {
		source.Config = encoded // so that a setting which is not supported can be ignored, also while it is indexed again
	}
	return x, nil
}
