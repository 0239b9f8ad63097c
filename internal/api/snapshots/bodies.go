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

// readList reads an array of names, or a string with commas.
func readList(v dsl.Value) (list []string) {
	for element := range v.Elements() {
		for name := range strings.SplitSeq(element.Text(), ",") {
			if name = strings.TrimSpace(name); name != "" {
				list = append(list, name)
			}
		}
	}
	return list
}

// readShared reads a member that a snapshot and a restore have in common.
func readShared(key string, v dsl.Value, sel *meta.Selection) {
	switch key {
	case "ignore_unavailable":
		sel.IgnoreUnavailable = v.Bool()
	case "allow_no_indices":
		sel.AllowNoIndices = v.Bool()
	case "expand_wildcards":
		sel.Open, sel.Closed, sel.Hidden = false, false, false
		for _, kind := range readList(v) {
			switch kind {
			case "open", "all":
				sel.Open, sel.Hidden = true, sel.Hidden || kind == "all"
			case "hidden":
				sel.Hidden = true
			case "none":
			default:
				v.Fail("has [%s], which is not supported", kind)
			}
		}
	case "partial": // no snapshot is partial, so an index that is red fails it either way
		v.Bool()
	case "feature_states":
		if list := readList(v); len(list) > 1 || len(list) == 1 && list[0] != "none" {
			v.Fail("is not supported, as there are no features with a state")
		}
	default:
		v.Unknown()
	}
}

func readTake(body dsl.Value) backup.TakeRequest {
	r := backup.TakeRequest{GlobalState: true, Selection: meta.Selection{Open: true, Hidden: true, AllowNoIndices: true, ForbidClosed: true}}
	for key, v := range body.Members() {
		switch key {
		case "indices":
			r.Indices = readList(v)
		case "include_global_state":
			r.GlobalState = v.Bool()
		case "metadata":
			if v.IsObject() {
				r.Metadata = v.Raw()
			} else if !v.IsNull() {
				v.Fail("must be an object")
			}
		default:
			readShared(key, v, &r.Selection)
		}
	}
	return r
}

func readClone(body dsl.Value) (indices []string) {
	for key, v := range body.Members() {
		if key != "indices" {
			v.Unknown()
		}
		indices = readList(v)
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
			r.Indices = readList(v)
		case "include_global_state":
			r.GlobalState = v.Bool()
		case "include_aliases":
			r.WithoutAliases = !v.Bool()
		case "index_settings":
			readSettings("", v, r.Settings)
		case "ignore_index_settings":
			r.IgnoreSettings = readList(v)
		case "storage_type":
			v.OneOf("local")
		case "rename_pattern", "rename_replacement", "rename_alias_pattern", "rename_alias_replacement":
		case "allow_no_indices", "expand_wildcards":
			v.Unknown()
		default:
			readShared(key, v, &sel)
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
