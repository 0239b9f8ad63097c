package update

import (
	"strconv"

	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/hits"
)

// Body is what the JSON of an update says. Each of its pointers is nil unless it was given.
type Body struct {
	Request
	// IfSeqNo and IfPrimaryTerm are the revision that the document must have. The URL can give either too,
	// so it is for the caller to see that they come together.
	IfSeqNo, IfPrimaryTerm *int64
	// Source says what to return of the updated document.
	Source *hits.SourceFilter
}

// Parse reads and validates the body of the server's _update request, of which it keeps no bytes.
// The error is a *search.Error.
func Parse(body []byte) (b *Body, err error) {
	defer fault.Catch(&err)
	read := Read(dsl.Root(body), func(_ string, v dsl.Value) { v.Unknown() })
	fault.Check(read.Validate())
	return read, nil
}

// Read is [Parse] for the engine's own packages. It does not validate, and leaves other keys to unknown.
func Read(body dsl.Value, unknown func(key string, v dsl.Value)) *Body {
	b := new(Body)
	for key, v := range body.Members() {
		switch key {
		case "doc":
			b.Doc = v.Raw()
		case "upsert":
			b.Upsert = v.Raw()
		case "script":
			b.Script = new(query.ReadScript(v))
		case "doc_as_upsert":
			b.DocAsUpsert = v.Bool()
		case "scripted_upsert":
			b.ScriptedUpsert = v.Bool()
		case "detect_noop":
			b.AlwaysWrite = !v.Bool()
		case "if_seq_no":
			b.IfSeqNo = readCounter(v)
		case "if_primary_term":
			b.IfPrimaryTerm = readCounter(v)
		case "_source":
			b.Source = hits.ReadSourceFilter(v)
		default:
			unknown(key, v)
		}
	}
	return b
}

func readCounter(v dsl.Value) *int64 {
	n, err := strconv.ParseInt(v.Text(), 10, 64)
	if err != nil || n < 0 {
		v.Fail("must be an integer of 64 bits that is not negative, not %.60s", v.Raw())
	}
	return &n
}
