package failure

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"syscall"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// kinds has the errors that are known by their identity. The first that matches counts.
// What may work when it is sent again is a 429 or a 503, since clients drop the documents that get a 500.
var kinds = []struct {
	err       error
	status    int
	errorType string
}{
	{index.ErrConflict, http.StatusConflict, "version_conflict_engine_exception"},
	{index.ErrNotFound, http.StatusNotFound, "document_missing_exception"},
	{syscall.ENOSPC, http.StatusTooManyRequests, "cluster_block_exception"},
	{index.ErrFailed, http.StatusServiceUnavailable, "unavailable_shards_exception"},
	{index.ErrCorrupt, http.StatusInternalServerError, "corrupt_index_exception"},
	{index.ErrClosed, http.StatusBadRequest, "index_closed_exception"},
	{index.ErrReadOnly, http.StatusForbidden, "cluster_block_exception"},
	{repository.ErrNoRepository, http.StatusNotFound, "repository_missing_exception"},
	{repository.ErrNotFound, http.StatusNotFound, "snapshot_missing_exception"},
	{repository.ErrNameTaken, http.StatusBadRequest, "invalid_snapshot_name_exception"},
	{repository.ErrShareLost, http.StatusServiceUnavailable, "concurrent_snapshot_execution_exception"},
	{context.Canceled, http.StatusServiceUnavailable, "task_cancelled_exception"},
	{context.DeadlineExceeded, http.StatusGatewayTimeout, "timeout_exception"},
}

// Of translates any error of the library, such as a conflict, a bad document or a bad search. One that it does not know is a 500.
// The result may be shared: change it only through [Error.With].
func Of(err error) *Error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	for _, kind := range kinds {
		if errors.Is(err, kind.err) {
			return &Error{Status: kind.status, Type: kind.errorType, Reason: err.Error()}
		}
	}
	if e, ok := errors.AsType[*fault.Error](err); ok && e.Thrown != nil {
		return &Error{Status: http.StatusBadRequest, Type: e.Type, Reason: "runtime error", Cause: ofRefusal(e.Thrown.Type, e.Thrown.Reason)}
	} else if ok {
		return ofRefusal(e.Type, err.Error())
	}
	if e, ok := errors.AsType[*mapping.FieldError](err); ok {
		return ofField(e)
	}
	if _, ok := errors.AsType[*mapping.SyntaxError](err); ok {
		return unparsed("failed to parse", "json_parse_exception", err)
	}
	if _, ok := errors.AsType[*repository.DamageError](err); ok {
		return New(http.StatusInternalServerError, "repository_exception", "%v", err)
	}
	return New(http.StatusInternalServerError, "exception", "%v", err)
}

func ofRefusal(errorType, reason string) *Error {
	status := http.StatusBadRequest
	switch errorType {
	case validation:
		if !strings.HasPrefix(reason, "Validation Failed") {
			return Validation(reason)
		}
	case "circuit_breaking_exception":
		status = http.StatusTooManyRequests
	case "aggregation_execution_exception":
		status = http.StatusInternalServerError // as on the server, although the request is to blame
	case fault.TooManyBuckets:
		status = http.StatusServiceUnavailable
	}
	return &Error{Status: status, Type: errorType, Reason: reason}
}

func ofField(e *mapping.FieldError) *Error {
	if strict, ok := errors.AsType[mapping.StrictError](e.Err); ok {
		mode, parent, name := "strict", "_doc", e.Field
		if strict.Templates {
			mode = "strict_allow_templates"
		}
		if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
			parent, name = name[:dot], name[dot+1:]
		}
		return New(http.StatusBadRequest, "strict_dynamic_mapping_exception",
			"mapping set to %s, dynamic introduction of [%.300s] within [%.300s] is not allowed", mode, name, parent)
	}
	what := "failed to parse field [" + e.Field + "]"
	if e.Type != "" {
		what += " of type [" + e.Type + "]"
	}
	if outside, ok := errors.AsType[mapping.NanosRangeError](e.Err); ok {
		side := "after 2262-04-11T23:47:16.854775807"
		if outside.Early {
			side = "before the epoch in 1970"
		}
		return unparsed(what, fault.IllegalArgument, Invalid("date[%.100s] is %s and cannot be stored in nanosecond resolution", outside.Date, side))
	}
	return unparsed(what, fault.IllegalArgument, e)
}

// unparsed returns the error of a bad document. Its reason repeats the cause, since many clients show no more.
func unparsed(what, causeType string, cause error) *Error {
	e := New(http.StatusBadRequest, "mapper_parsing_exception", "%.400s: %v", what, cause)
	e.Cause = New(http.StatusBadRequest, causeType, "%v", cause)
	return e
}

// OfScript gives a script's error the server's shape, whose reason is a stage such as "compile error", and whose
// cause has the details. Any other error stays as it is.
func OfScript(stage string, err error) error {
	if e, ok := errors.AsType[*fault.Error](err); ok && e.Type == fault.Script && e.Thrown == nil {
		return &Error{Status: http.StatusBadRequest, Type: e.Type, Reason: stage, Cause: Invalid("%v", err)}
	}
	return err
}
