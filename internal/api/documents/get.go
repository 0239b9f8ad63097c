package documents

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/shardsmith/shardsmith/internal/api/params"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/getting"
	"github.com/shardsmith/shardsmith/internal/node/searching"
	"github.com/shardsmith/shardsmith/internal/rest"
	"github.com/shardsmith/shardsmith/query/hits"
)

func (h *handlers) readGet(r *rest.Request) getting.Request {
	preference, err := searching.ReadPreference(r.Text("preference"), h.node)
	fault.Check(err)
	return getting.Request{
		Name: r.Text("index"), ID: r.Text("id"), Routing: r.Text("routing"), Reach: new(searching.NewReach(h.node, preference)),
		Realtime: r.Bool("realtime", true), Refresh: r.Bool("refresh", false),
		Version: wantedVersion(r.Int("version", anyVersion), r.Text("version_type")),
		Source:  params.Source(r, nil), StoredFields: r.List("stored_fields"),
	}
}

// wantedVersion returns the version that a get asks for, which means the same for each type.
func wantedVersion(version int64, versionType string) *int64 {
	versioning := parseVersioning(versionType)
	if version == anyVersion {
		return nil
	}
	if version < 0 {
		reject("illegal version value [%d] for version type [%s]", version, versionTypes[versioning])
	}
	return new(version)
}

type document struct{ getting.Document }

func (d *document) AppendJSON(dst []byte) []byte {
	return append(appendDocument(dst, &d.Document), '}')
}

func (h *handlers) get(r *rest.Request) (any, error) {
	wanted := h.readGet(r)
	doc, err := getting.Get(r.Context, h.node, &wanted)
	switch {
	case err != nil:
		return nil, err
	case !doc.Found:
		return rest.Reply{Status: http.StatusNotFound, Body: &document{doc}}, nil
	}
	return &document{doc}, nil
}

func (h *handlers) getSource(r *rest.Request) (any, error) {
	wanted := h.readGet(r)
	if wanted.Source != nil && wanted.Source.Disabled {
		reject("fetching source can not be disabled")
	}
	doc, err := getting.Get(r.Context, h.node, &wanted)
	switch {
	case err != nil:
		return nil, err
	case !doc.Found:
		return nil, notFound("Document not found [%s]/[%s]", doc.Index, doc.ID)
	case doc.Source == nil:
		return nil, notFound("Source not found [%s]/[%s]", doc.Index, doc.ID)
	}
	return json.RawMessage(doc.Source), nil
}

func notFound(format string, args ...any) error {
	return failure.New(http.StatusNotFound, "resource_not_found_exception", format, args...)
}

func (h *handlers) mget(r *rest.Request) (any, error) {
	if err := r.Reserve(min(bytes.Count(r.Body, []byte{','}), maxGets) * bytesPerGet); err != nil {
		return nil, err
	}
	requests := readGets(dsl.Root(r.Body), h.readGet(r))
	out, meter := pieces{last: append(make([]byte, 0, 256*min(len(requests), 1024)), `{"docs":[`...)}, node.MeterOf(r.Context)
	done := 0
	fault.Check(getting.Each(r.Context, h.node, requests, func(doc *getting.Document, err error) {
		before := out.size()
		if out.makeRoom(); err == nil {
			out.last = appendDocument(out.last, doc)
		} else {
			out.last = appendRootedError(appendIdentity(out.last, doc.Index, doc.ID), failure.Of(err))
		}
		if out.last, done = append(out.last, '}', ','), done+1; int64(out.size()) > h.node.Limits.RequestBytes {
			refuse("the first %d documents take more than the %d bytes that a response may have", done, h.node.Limits.RequestBytes)
		}
		fault.Check(meter.Charge(out.size() - before))
	}))
	out.last = append(out.last[:len(out.last)-1], ']', '}')
	return &out, nil
}

// pieces is a response that grows without being copied.
type pieces struct {
	full      [][]byte
	fullBytes int
	last      []byte
}

func (p *pieces) size() int { return p.fullBytes + len(p.last) }

func (p *pieces) makeRoom() {
	const pieceBytes = 1 << 20
	if len(p.last) >= pieceBytes {
		p.full, p.fullBytes, p.last = append(p.full, p.last), p.size(), make([]byte, 0, pieceBytes+pieceBytes/8)
	}
}

func (p *pieces) AppendJSON(dst []byte) []byte {
	for _, piece := range p.full {
		dst = append(dst, piece...)
	}
	return append(dst, p.last...)
}

// appendRootedError appends the member "error", with its root cause.
func appendRootedError(dst []byte, e *failure.Error) []byte {
	dst = append(cmp.Or(e.Root, e).AppendJSON(append(dst, `,"error":{"root_cause":[`...)), ']')
	brace := len(dst)
	dst = e.AppendJSON(dst)
	dst[brace] = ','
	return dst
}

// maxGets limits the documents of an mget.
const maxGets = 500_000

// bytesPerGet is about the memory of asking for one document, in a list that grows.
const bytesPerGet = 256

func readGets(body dsl.Value, defaults getting.Request) (requests []getting.Request) {
	for key, list := range body.Members() {
		if key != "docs" && key != "ids" {
			list.Fail("is unknown: expected [docs] or [ids]")
		} else if !list.IsArray() {
			list.Fail("must be an array")
		}
		for v := range list.Elements() {
			r := defaults
			if key == "ids" {
				r.ID = v.Text()
			} else {
				readGetOf(v, &r)
			}
			switch {
			case r.Name == "":
				reject("index is missing for doc %d", len(requests))
			case r.ID == "":
				reject("id is missing for doc %d", len(requests))
			case len(requests) == maxGets:
				refuse("an mget may ask for at most %d documents", maxGets)
			}
			requests = append(requests, r)
		}
	}
	if len(requests) == 0 {
		reject("no documents to get")
	}
	return requests
}

func readGetOf(doc dsl.Value, r *getting.Request) {
	version, versionType := int64(anyVersion), ""
	for key, v := range doc.Members() {
		if v.IsNull() {
			continue
		}
		switch key {
		case "_index":
			r.Name = v.Text()
		case "_id":
			r.ID = v.Text()
		case "routing":
			r.Routing = v.Text()
		case "stored_fields":
			r.StoredFields = append([]string{}, dsl.List(v, dsl.Value.Text)...)
		case "_source":
			r.Source = hits.ReadSourceFilter(v)
		case "version":
			var err error
			if version, err = strconv.ParseInt(v.Text(), 10, 64); err != nil {
				v.Fail("must be an integer of 64 bits")
			}
		case "version_type":
			versionType = v.Text()
		default:
			v.Unknown()
		}
	}
	r.Version = wantedVersion(version, versionType)
}
