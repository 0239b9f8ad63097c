package documents

import (
	"strings"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/node/rewriting"
	"github.com/shardsmith/shardsmith/internal/node/searching"
	"github.com/shardsmith/shardsmith/internal/rest"
)

func (h *handlers) reindex(r *rest.Request) (any, error) {
	job := &rewriting.Request{Kind: rewriting.Reindex, BatchSize: defaultBatch}
	job.Where.Selection, job.Dest.RequireAlias = searching.Defaults, r.Bool("require_alias", false)
	for key, v := range dsl.Root(r.Body).Members() {
		switch {
		case key == "source":
			readSource(job, v)
		case key == "dest":
			readDest(&job.Dest, v)
		case !readJobMember(r, job, key, v):
			v.Unknown()
		}
	}
	switch filter := job.Search.Source; {
	case len(job.Where.Indices) == 0:
		reject("use _all if you really want to copy from all existing indexes")
	case filter != nil && filter.Disabled:
		reject("_source:false is not supported in this context")
	case job.Dest.Name == "":
		reject("index must be specified")
	case job.Dest.Verb == index.Create && job.Dest.Versioning != index.Internal:
		reject("create operations only support internal versioning. use index instead")
	}
	return h.run(r, job, "indices:data/write/reindex", "reindex from "+bracketed(job.Where.Indices)+" to ["+job.Dest.Name+"]")
}

func readSource(job *rewriting.Request, source dsl.Value) {
	for key, v := range source.Members() {
		switch key {
		case "index":
			for element := range v.Elements() {
				job.Where.Indices = append(job.Where.Indices, strings.FieldsFunc(element.Text(), func(c rune) bool { return c == ',' })...)
			}
		case "size":
			job.BatchSize = v.Int()
		case "remote":
			refuse("[source.remote] asks for a reindex from a remote cluster, which is not supported")
		default:
			readSourceMember(job, key, v)
		}
	}
}

func readDest(dest *rewriting.Dest, body dsl.Value) {
	for key, v := range body.Members() {
		switch key {
		case "index":
			dest.Name = v.Text()
		case "op_type":
			dest.Verb = parseOpType(v.Text())
		case "version_type":
			dest.Versioning = parseVersioning(v.Text())
		case "pipeline":
			fault.Check(checkPipeline(v.Text()))
		case "routing":
			dest.Routing = parseDestRouting(v.Text())
		default:
			v.Unknown()
		}
	}
}

func parseDestRouting(text string) *string {
	switch value, isGiven := strings.CutPrefix(text, "="); {
	case isGiven:
		return &value
	case text == "discard":
		return new("")
	case text != "keep":
		reject("routing must be unset, [keep], [discard] or [=<some new value>]")
	}
	return nil
}
