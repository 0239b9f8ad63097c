package documents

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/update"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/node/searching"
	"github.com/shardsmith/shardsmith/internal/node/writing"
	"github.com/shardsmith/shardsmith/internal/rest"
)

func (h *handlers) update(r *rest.Request) (any, error) {
	r.OneOf("lang", "painless")
	return h.write(r, index.Action{Verb: index.Update, Retries: int(r.Int("retry_on_conflict", 0))})
}

// readUpdate gives an item what the body of an update says, or raises what is wrong with that.
// A stored script that is missing fails only the item.
func (h *handlers) readUpdate(text []byte, it *writing.Item, c *conditions) {
	body := update.Read(dsl.Root(text), unknownInUpdate)
	if err := searching.ResolveScript(h.node.Meta.State(), body.Script); err != nil {
		it.Result.Err, body.Script.ID = err, ""
	}
	fault.Check(body.Validate())
	it.Change, it.Returns = &body.Request, body.Source
	c.seqNo, c.primaryTerm = cmp.Or(body.IfSeqNo, c.seqNo), cmp.Or(body.IfPrimaryTerm, c.primaryTerm)
}

func unknownInUpdate(key string, _ dsl.Value) {
	likely := map[string]bool{"doc": true, "upsert": true, "script": true, "doc_as_upsert": true, "scripted_upsert": true, "detect_noop": true, "_source": true}
	fault.Raise(failure.New(http.StatusBadRequest, "x_content_parse_exception", "[UpdateRequest] unknown field [%.100s]%s",
		key, cmp.Or(strings.TrimPrefix(rest.Suggestion(key, likely), " ->"), ": the fields to change go inside [doc]")))
}
