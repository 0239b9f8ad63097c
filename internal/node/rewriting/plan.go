package rewriting

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/node/writing"
	"github.com/shardsmith/shardsmith/internal/script"
	"github.com/shardsmith/shardsmith/query/hits"
)

// plan returns the writes for some matches.
func (j *Job) plan(ctx context.Context, page []hits.Hit) (items []writing.Item, err error) {
	defer fault.Catch(&err)
	var program *script.Program
	if j.request.Script != nil {
		if err := fault.Try(func() { program = script.Compile(j.request.Script.Source, script.Update) }); err != nil {
			return nil, failure.OfScript("compile error", err)
		}
	}
	items, revisions := make([]writing.Item, 0, len(page)), make([]index.Revision, len(page))
	for i, hit := range page {
		revisions[i] = index.Revision{SeqNo: hit.SeqNo, PrimaryTerm: hit.PrimaryTerm}
		it := j.itemOf(hit.Content, &revisions[i])
		if program == nil || j.edit(ctx, program, hit.Content, &it) {
			items = append(items, it)
		}
	}
	return items, nil
}

// itemOf returns the write for a match, as it is without a script.
func (j *Job) itemOf(hit *hits.Content, revision *index.Revision) writing.Item {
	it := writing.Item{Name: hit.Index, Action: index.Action{ID: hit.ID, Routing: hit.Routing, Source: hit.Source, If: revision}}
	switch dest := &j.request.Dest; {
	case j.request.Kind == DeleteByQuery:
		it.Verb, it.Source = index.Delete, nil
	case hit.Source == nil:
		fault.Raise(failure.Invalid("[%s][%s] didn't store _source", hit.Index, hit.ID))
	case j.request.Kind == Reindex:
		it.Name, it.RequireAlias, it.Verb, it.If = dest.Name, dest.RequireAlias, dest.Verb, nil
		if it.Versioning = dest.Versioning; it.Versioning != index.Internal {
			it.Version = hit.Version
		}
		if dest.Routing != nil {
			it.Routing = *dest.Routing
		}
	}
	return it
}

// edit has the script change a write, and reports whether that is to happen.
func (j *Job) edit(ctx context.Context, program *script.Program, hit *hits.Content, it *writing.Item) bool {
	check := func() { fault.Check(context.Cause(ctx)) }
	check()
	given := map[string]any{"_index": hit.Index, "_id": hit.ID, "_version": hit.Version, "_routing": nil, "_now": time.Now().UnixMilli()}
	if hit.Routing != "" {
		given["_routing"] = hit.Routing
	}
	edit := script.Edit{Op: "index", Source: hit.Source}
	var members map[string]string
	if err := fault.Try(func() { edit, members = program.Rewrite(edit, j.request.Script.Params, given, check) }); err != nil {
		fault.Raise(failure.OfScript("runtime error", err))
	}
	for _, m := range [...]struct{ key, old string }{
		{"_index", hit.Index}, {"_id", hit.ID}, {"_version", strconv.FormatInt(hit.Version, 10)}, {"_routing", hit.Routing},
	} {
		if value := members[m.key]; value != m.old {
			j.redirect(it, m.key, value)
		}
		delete(members, m.key)
	}
	if delete(members, "_now"); len(members) > 0 {
		fault.Raise(failure.Invalid("Invalid fields added to context [%s]", strings.Join(slices.Sorted(maps.Keys(members)), ",")))
	}
	switch strings.ToLower(edit.Op) {
	case "noop":
		return false
	case "index":
		it.Source = edit.Source
	case "delete":
		it.Verb, it.Source = index.Delete, nil
	default:
		fault.Raise(failure.Invalid("Operation type [%s] not allowed, only [noop, index, delete] are allowed", edit.Op))
	}
	if it.ID == "" && (it.Verb == index.Delete || it.Versioning != index.Internal) {
		fault.Raise(failure.Validation("a script has removed the id, which a delete or an external version needs"))
	}
	return true
}

// redirect takes a member of ctx that a script has changed. The value of a null is empty.
func (j *Job) redirect(it *writing.Item, key, value string) {
	switch {
	case j.request.Kind != Reindex:
		fault.Raise(failure.Invalid("Modifying [%s] not allowed", key))
	case key == "_index" && value == "":
		fault.Raise(failure.Invalid("Can't reindex without a destination index!"))
	case key == "_index":
		it.Name = value
	case key == "_id":
		it.ID = value
	case key == "_routing":
		it.Routing = value
	case value == "":
		it.Versioning, it.Version = index.Internal, 0
	default:
		var err error
		if it.Version, err = strconv.ParseInt(value, 10, 64); err != nil {
			fault.Raise(failure.Invalid("ctx._version must be an integer of 64 bits, not [%.100s]", value))
		}
	}
}
