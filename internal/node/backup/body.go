package backup

import (
	"strings"

	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/meta"
)

// ReadList reads an array of names, or a string with commas.
func ReadList(v dsl.Value) (list []string) {
	for element := range v.Elements() {
		for name := range strings.SplitSeq(element.Text(), ",") {
			if name = strings.TrimSpace(name); name != "" {
				list = append(list, name)
			}
		}
	}
	return list
}

// ReadShared reads a member that a snapshot and a restore have in common.
func ReadShared(key string, v dsl.Value, sel *meta.Selection) {
	switch key {
	case "ignore_unavailable":
		sel.IgnoreUnavailable = v.Bool()
	case "allow_no_indices":
		sel.AllowNoIndices = v.Bool()
	case "expand_wildcards":
		sel.Open, sel.Closed, sel.Hidden = false, false, false
		for _, kind := range ReadList(v) {
			switch kind {
			case "all":
				sel.Open, sel.Closed, sel.Hidden = true, true, true
			case "open":
				sel.Open = true
			case "closed":
				sel.Closed = true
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
		if list := ReadList(v); len(list) > 1 || len(list) == 1 && list[0] != "none" {
			v.Fail("is not supported, as there are no features with a state")
		}
	default:
		v.Unknown()
	}
}

// ReadTake reads the body of a request for a snapshot. It raises what is wrong with it, as the others here do.
func ReadTake(body dsl.Value) TakeRequest {
	r := TakeRequest{GlobalState: true, Selection: meta.Selection{Open: true, Closed: true, Hidden: true, AllowNoIndices: true}}
	for key, v := range body.Members() {
		switch key {
		case "indices":
			r.Indices = ReadList(v)
		case "include_global_state":
			r.GlobalState = v.Bool()
		case "metadata":
			if v.IsObject() {
				r.Metadata = v.Raw()
			} else if !v.IsNull() {
				v.Fail("must be an object")
			}
		default:
			ReadShared(key, v, &r.Selection)
		}
	}
	return r
}
