package searching

import (
	"errors"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/member"
	"github.com/shardsmith/shardsmith/internal/peer"
	"github.com/shardsmith/shardsmith/internal/wire"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
)

// An error of these calls says that the node cannot serve. Those of the request are in the report.
var (
	visiting member.Call[wire.Plain[visit], wire.Plain[report]] = "search/visit"
	leaving  member.Call[wire.Plain[member.Lease], peer.None]   = "search/leave"
)

// visit asks a node for a step on its own copies.
type visit struct {
	Lease member.Lease
	// Open, unless nil, is what to view. Otherwise the node has the views under the lease.
	Open []portion
	// Keep has the views stay, even if no step can follow.
	Keep bool
	// Inquiry is nil if there is no step.
	Inquiry *inquiry
	Step    search.Step
}

// inquiry is all that the steps of one request have in common.
type inquiry struct {
	// Number tells it from the others on the same views.
	Number    uint64
	Request   wording
	Narrowing narrowing
	Found     found
	// Shards counts those of all nodes, and Depth is that of the [host].
	Shards, Depth int
}

// report is the answer to a [visit].
type report struct {
	search.Findings
	Failures []plainFailure
	// Error, unless nil, is that of the whole request.
	Error *plainError
	// Versions are those of views that have just been opened.
	Versions []int64
	// Kept says that the views stay, and Consulted is that of the [host].
	Kept, Consulted bool
}

type plainFailure struct {
	Origin hits.Origin
	Error  *plainError
}

func (r *report) fail(failures []search.Failure) {
	for _, f := range failures {
		r.Failures = append(r.Failures, plainFailure{f.Origin, flatten(f.Err)})
	}
}

func (r *report) failures() (failures []search.Failure) {
	for _, f := range r.Failures {
		failures = append(failures, search.Failure{Origin: f.Origin, Err: f.Error.restore()})
	}
	return failures
}

// plainError is an error that is still known to be the request's fault, if it was.
type plainError struct {
	Refusal *search.Error
	Other   []byte
}

func flatten(err error) *plainError {
	if err == nil {
		return nil
	}
	if refusal, isRequests := errors.AsType[*search.Error](err); isRequests {
		return &plainError{Refusal: &search.Error{Type: refusal.Type, Reason: err.Error(), Thrown: refusal.Thrown}}
	}
	other, _ := failure.Of(err).GobEncode() // it leaves out what is not JSON
	return &plainError{Other: other}
}

func (p *plainError) restore() error {
	if p == nil {
		return nil
	} else if p.Refusal != nil {
		return p.Refusal
	}
	e := new(failure.Error)
	if err := e.GobDecode(p.Other); err != nil {
		return err
	}
	return e
}
