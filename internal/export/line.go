// Package export answers: how do an index's documents and config become files that a build reads?
//
// Each document is one line in the shape of a search hit, so its _source keeps its bytes and cannot clash
// with its metadata. The documents come from a sliced scroll of a live cluster, or from a snapshot.
package export

import (
	"bytes"
	"errors"
	"strconv"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/snapshot"
)

// Write is given whole lines and their number, one call at a time. It may not keep them.
type Write func(lines []byte, documents int) error

// appendLine appends a document as a line. An empty index is left out.
func appendLine(out, index []byte, d *snapshot.Document) ([]byte, error) {
	source := bytes.TrimSpace(bytes.TrimPrefix(d.Source, []byte("\uFEFF")))
	if len(source) == 0 || source[0] != '{' {
		return nil, errors.New("its _source is missing, or is not JSON")
	}
	if !utf8.Valid(d.ID) || !utf8.Valid(d.Routing) {
		return nil, errors.New("its id or routing is not valid UTF-8")
	}
	if out = append(out, '{'); len(index) > 0 {
		out = append(jsonscan.AppendQuotedBytes(append(out, `"_index":`...), index), ',')
	}
	if out = jsonscan.AppendQuotedBytes(append(out, `"_id":`...), d.ID); len(d.Routing) > 0 {
		out = jsonscan.AppendQuotedBytes(append(out, `,"_routing":`...), d.Routing)
	}
	out = strconv.AppendInt(append(out, `,"_version":`...), d.Version, 10)
	return append(jsonscan.AppendOneLine(append(out, `,"_source":`...), source), "}\n"...), nil
}
