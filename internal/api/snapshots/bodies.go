package snapshots

import (
	"strings"

	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node/backup"
)

// parse reads a body, of which an empty one has no members.
func parse[T any](body []byte, read func(dsl.Value) T) (T, error) {
	if len(body) == 0 {
		body = []byte("{}")
	}
	return dsl.Parse(body, read)
}

func readClone(body dsl.Value) (indices []string) {
	for key, v := range body.Members() {
		if key != "indices" {
			v.Unknown()
		}
		indices = backup.ReadList(v)
	}
	if len(indices) == 0 {
		fault.Raise(failure.Validation("indices patterns are empty"))
	}
	return indices
}

func readRestore(body dsl.Value) backup.RestoreRequest {
	r := backup.RestoreRequest{Settings: map[string]any{}}
	var sel meta.Selection
	for key, v := range body.Members() {
		switch key {
		case "indices":
			r.Indices = backup.ReadList(v)
		case "include_global_state":
			r.GlobalState = v.Bool()
		case "include_aliases":
			r.WithoutAliases = !v.Bool()
		case "index_settings":
			readSettings("", v, r.Settings)
		case "ignore_index_settings":
			r.IgnoreSettings = backup.ReadList(v)
		case "storage_type":
			v.OneOf("local")
		case "rename_pattern", "rename_replacement", "rename_alias_pattern", "rename_alias_replacement":
		case "allow_no_indices", "expand_wildcards":
			v.Unknown()
		default:
			backup.ReadShared(key, v, &sel)
		}
	}
	r.IgnoreUnavailable, r.RenameIndex, r.RenameAlias = sel.IgnoreUnavailable, readRenaming(body, "rename_"), readRenaming(body, "rename_alias_")
	return r
}

func readRenaming(body dsl.Value, prefix string) backup.Renaming {
	pattern, hasPattern := body.Member(prefix + "pattern")
	replacement, hasReplacement := body.Member(prefix + "replacement")
	if hasPattern != hasReplacement {
		fault.Raise(failure.Invalid("[%spattern] and [%[1]sreplacement] need each other", prefix))
	}
	if !hasPattern {
		return backup.Renaming{}
	}
	renaming, err := backup.NewRenaming(pattern.Text(), replacement.Text())
	fault.Check(err)
	return renaming
}

// readSettings gives them flat keys that start with "index.".
func readSettings(prefix string, members dsl.Value, into map[string]any) {
	for name, v := range members.Members() {
		if v.IsObject() {
			readSettings(prefix+name+".", v, into)
		} else {
			into["index."+strings.TrimPrefix(prefix+name, "index.")] = v.Any()
		}
	}
}
