package failure

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/internal/jsonscan"
)

// AppendJSON appends the error as an item of a bulk has it.
func (e *Error) AppendJSON(dst []byte) []byte {
	return append(e.appendMembers(append(dst, '{'), true), '}')
}

// MarshalJSON is [Error.AppendJSON].
func (e *Error) MarshalJSON() ([]byte, error) { return e.AppendJSON(nil), nil }

// AppendResponse appends a whole response: the error with its root cause, and the status.
func (e *Error) AppendResponse(dst []byte) []byte {
	root := e
	for root.Root != nil {
		root = root.Root
	}
	dst = root.appendMembers(append(dst, `{"error":{"root_cause":[{`...), false)
	dst = e.appendMembers(append(dst, `}],`...), true)
	dst = strconv.AppendInt(append(dst, `},"status":`...), int64(e.Status), 10)
	return append(dst, '}')
}

func (e *Error) appendMembers(dst []byte, withCause bool) []byte {
	dst = appendText(append(dst, `"type":`...), e.Type)
	dst = appendText(append(dst, `,"reason":`...), e.Reason)
	for _, key := range slices.Sorted(maps.Keys(e.Details)) {
		if value, err := json.Marshal(e.Details[key]); err == nil {
			dst = append(append(appendText(append(dst, ','), key), ':'), value...)
		}
	}
	if withCause && e.Cause != nil {
		dst = e.Cause.AppendJSON(append(dst, `,"caused_by":`...))
	}
	return dst
}

// appendText appends a string, which may quote bytes of a request that are not UTF-8.
func appendText(dst []byte, text string) []byte {
	return jsonscan.AppendQuoted(dst, strings.ToValidUTF8(text, "\uFFFD"))
}
