package documents

import (
	"fmt"
	"strings"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
)

// conditions is what a request says about versions. Each pointer is nil unless it was given.
type conditions struct {
	versioning                  index.Versioning
	version, seqNo, primaryTerm *int64
}

// The numbers that clients send for "any version" and "no sequence number".
const anyVersion, noSeqNo = -3, -2

// apply gives an action its conditions, and raises what is wrong with it, whatever the index holds.
func (c *conditions) apply(a *index.Action) {
	version, seqNo, term := dsl.Or(c.version, anyVersion), dsl.Or(c.seqNo, noSeqNo), dsl.Or(c.primaryTerm, 0)
	versioned, compared := c.versioning != index.Internal || version != anyVersion, seqNo != noSeqNo || term != 0
	switch creates := a.Verb == index.Create; {
	case seqNo < 0 && seqNo != noSeqNo:
		refuse("sequence numbers must be non negative. got [%d].", seqNo)
	case term < 0:
		refuse("primary term must be non negative. got [%d]", term)
	case a.ID == "" && a.Verb >= index.Update:
		reject("id is missing")
	case len(a.ID) > mapping.MaxIDBytes:
		reject("id [%.600s] is too long, must be no longer than %d bytes but was: %d", a.ID, mapping.MaxIDBytes, len(a.ID))
	case !versioned && !compared:
	case creates && c.versioning != index.Internal:
		reject("create operations only support internal versioning. use index instead")
	case creates && versioned:
		reject("create operations do not support explicit versions. use index instead")
	case creates:
		reject("create operations do not support compare and set. use index instead")
	case a.ID == "":
		reject("an id must be provided if version type or value are set")
	case versioned && (c.versioning == index.Internal || a.Verb == index.Update):
		reject("internal versioning can not be used for optimistic concurrency control. Please use `if_seq_no` and `if_primary_term` instead")
	case versioned && version < 0:
		reject("illegal version value [%d] for version type [%s]", version, strings.ToUpper(versionTypes[c.versioning]))
	case versioned && compared:
		reject("compare and write operations can not use versioning")
	case versioned:
		a.Versioning, a.Version = c.versioning, version
	case term == 0:
		reject("ifSeqNo is set, but primary term is [0]")
	case seqNo == noSeqNo:
		reject("ifSeqNo is unassigned, but primary term is [%d]", term)
	default:
		a.If = &index.Revision{SeqNo: seqNo, PrimaryTerm: term}
	}
	if a.Change == nil {
		return
	}
	switch {
	case a.Retries < 0:
		reject("retry_on_conflict must not be negative")
	case a.If == nil:
	case a.Retries > 0:
		reject("compare and write operations can not be retried")
	case a.Change.DocAsUpsert:
		reject("compare and write operations can not be used with upsert")
	case a.Change.Upsert != nil:
		reject("upsert requests don't support `if_seq_no` and `if_primary_term`")
	}
}

var versionTypes = [...]string{index.Internal: "internal", index.External: "external", index.ExternalGTE: "external_gte"}

func parseVersioning(name string) index.Versioning {
	switch name {
	case "", "internal":
		return index.Internal
	case "external", "external_gt":
		return index.External
	case "external_gte":
	default:
		refuse("No version type match [%s]", strings.Clone(name))
	}
	return index.ExternalGTE
}

func parseOpType(name string) index.Verb {
	if strings.EqualFold(name, "create") {
		return index.Create
	}
	if !strings.EqualFold(name, "index") {
		refuse("opType must be 'create' or 'index', found: [%s]", name)
	}
	return index.Put
}

// checkPipeline returns the error of any pipeline but none.
func checkPipeline(name string) error {
	if name == "" || name == "_none" {
		return nil
	}
	return failure.Invalid("[pipeline] names [%s], and ingest pipelines are not supported", name)
}

// refuse raises an illegal_argument_exception.
func refuse(format string, args ...any) { fault.Raise(failure.Invalid(format, args...)) }

// reject raises an action_request_validation_exception.
func reject(format string, args ...any) {
	fault.Raise(failure.Validation(fmt.Sprintf(format, args...)))
}
