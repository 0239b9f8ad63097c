package documents

import (
	"cmp"
	"net/http"
	"net/url"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/api/params"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/node/writing"
	"github.com/shardsmith/shardsmith/internal/rest"
	"github.com/shardsmith/shardsmith/internal/shards"
)

func (h *handlers) index(r *rest.Request) (any, error) {
	verb := index.Put
	if r.Has("op_type") {
		verb = parseOpType(r.Text("op_type"))
	} else if !r.Has("id") {
		verb = index.Create
	}
	return h.write(r, index.Action{Verb: verb, Source: r.Body})
}

func (h *handlers) create(r *rest.Request) (any, error) {
	if r.Has("op_type") && parseOpType(r.Text("op_type")) != index.Create {
		refuse("opType must be 'create', found: [%s]", r.Text("op_type"))
	}
	return h.write(r, index.Action{Verb: index.Create, Source: r.Body})
}

func (h *handlers) delete(r *rest.Request) (any, error) {
	return h.write(r, index.Action{Verb: index.Delete})
}

// written is the response to a single write.
type written struct {
	item   [1]writing.Item
	forced bool
}

func (w *written) AppendJSON(dst []byte) []byte {
	return append(appendResult(dst, &w.item[0], w.forced), '}')
}

func (h *handlers) write(r *rest.Request, action index.Action) (any, error) {
	fault.Check(checkPipeline(r.Text("pipeline")))
	opts := h.writeOptions(r)
	fault.Check(r.Reserve(len(r.Body) * bytesPerSourceByte))
	w := &written{forced: opts.Refresh == shards.RefreshNow}
	it := &w.item[0]
	it.Action, it.Name, it.RequireAlias = action, r.Text("index"), r.Bool("require_alias", false)
	it.ID, it.Routing, it.RequireStream = r.Text("id"), r.Text("routing"), r.Bool("require_data_stream", false)
	c := conditions{parseVersioning(r.Text("version_type")), optional(r, "version"), optional(r, "if_seq_no"), optional(r, "if_primary_term")}
	if action.Verb == index.Update {
		returns := params.Source(r, nil)
		h.readUpdate(r.Body, it, &c)
		it.Returns = cmp.Or(it.Returns, returns)
	}
	c.apply(&it.Action)
	writing.Write(r.Context, h.node, w.item[:], opts)
	switch status := statusOf(it.Result.Outcome); {
	case it.Result.Err != nil:
		return nil, it.Result.Err
	case status == http.StatusCreated:
		return rest.Reply{Status: status, Header: http.Header{"Location": {location(it)}}, Body: w}, nil
	case status != http.StatusOK:
		return rest.Reply{Status: status, Body: w}, nil
	}
	return w, nil
}

func location(it *writing.Item) string {
	path := "/" + url.PathEscape(it.Target.Name) + "/_doc/" + url.PathEscape(it.ID)
	if it.Routing != "" {
		path += "?routing=" + url.QueryEscape(it.Routing)
	}
	return path
}

func optional(r *rest.Request, name string) *int64 {
	if !r.Has(name) {
		return nil
	}
	return new(r.Int(name, 0))
}

func (h *handlers) writeOptions(r *rest.Request) writing.Options {
	opts := writing.Options{ActiveCopies: params.Copies(r)}
	if h.node.Cluster != nil {
		opts.Patience, opts.BeforeWait = params.Patience(r), r.Yield
	}
	switch value := r.Text("refresh"); {
	case value == "false" || !r.Has("refresh"):
	case value == "true" || value == "":
		opts.Refresh = shards.RefreshNow
	case value == "wait_for":
		opts.Refresh, opts.BeforeWait = shards.RefreshWait, r.Yield
	default:
		refuse("Unknown value for refresh: [%s].", value)
	}
	return opts
}
