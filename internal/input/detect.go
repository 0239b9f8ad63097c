package input

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/shardsmith/shardsmith/snapshot"
)

type format uint8

const (
	formatUnknown format = iota
	formatJSON           // one of the next four
	formatLines          // documents one after another
	formatMixed          // the same, but an unmistakable bulk action is heeded
	formatBulk
	formatArray
	formatCSV
	formatTSV
	formatParquet
	formatCount
)

var extensionFormats = map[string]format{
	".ndjson": formatLines, ".jsonl": formatLines, ".ldjson": formatLines, ".json": formatJSON,
	".csv": formatCSV, ".tsv": formatTSV, ".tab": formatTSV,
}

// head returns the start of the text, without passing it.
func (w *window) head() []byte {
	w.has(headBytes)
	return w.data[:min(len(w.data), headBytes)]
}

// sample returns a window on text that is already in memory.
func sample(text []byte) *window {
	return &window{data: text, limit: maxRecordBytes, err: io.EOF, place: snapshot.Place{Line: 1}}
}

// detect tells the format of a text from the options, its name and its head.
func detect(text *window, hasColumns bool, opts *settings) (format, error) {
	head := trimStart(text.head())
	if err := text.failure(); err != nil {
		return formatUnknown, err
	}
	firstLine, _, _ := bytes.Cut(head, []byte{'\n'})
	if bytes.IndexByte(firstLine, 0) >= 0 && !hasPrefix(head, `{"`) && !hasObjectLine(head) {
		return formatUnknown, errors.New("this is binary data, not JSON or CSV; if it is UTF-16 text, pass --encoding utf-16le or utf-16be")
	}
	if opts.format > formatJSON && opts.format != formatParquet {
		return opts.format, nil
	}
	_, ext := splitExtension(text.place.Input)
	named := extensionFormats[ext]
	if opts.format == formatJSON {
		named = formatJSON
	} else if hasColumns && named == formatUnknown {
		named = formatTSV
	}
	switch {
	case (named == formatCSV || named == formatTSV) && !hasObjectLine(firstLine):
		return named, nil
	case isArray(head, named):
		return formatArray, nil
	case named == formatUnknown && len(head) > 0 && head[0] != '{' && !hasObjectLine(head):
		if opts.delimiter != 0 || opts.HeaderRow != 0 {
			return formatCSV, nil
		}
		return formatCSV, detectLayout(wholeLines(text), false, opts).checkIsTable()
	case isBulk(head):
		return formatBulk, nil
	}
	return formatMixed, nil
}

// hasObjectLine reports whether a line of text is a JSON object with members.
func hasObjectLine(text []byte) bool {
	for line := range bytes.Lines(text) {
		if c := cursor(line); line[0] == '{' && c.skip('{') && c.skip('"') && json.Valid(line) {
			return true
		}
	}
	return false
}

// isArray tells a JSON array from NDJSON whose first line is a bad record that starts with "[".
func isArray(head []byte, named format) bool {
	c := cursor(head)
	if !c.skip('[') {
		return false
	}
	first, rest, _ := bytes.Cut(head, []byte{'\n'})
	first = trimEnd(first)
	if hasPrefix(trimStart(rest), "{") && strings.IndexByte("[,:", first[len(first)-1]) < 0 {
		return false
	}
	if c.skip('{') || c.skip(']') {
		return true
	}
	// An array may start with something else than a document, if it is well-formed that far.
	sound := json.Valid(c.value()) && (c.skip(',') || c.skip(']'))
	return sound && (named == formatJSON || named == formatUnknown && (len(first) == 1 || bytes.Contains(first, []byte(`{"`))))
}

// isBulk tells a bulk request from documents, which may have a field named like an action.
func isBulk(head []byte) bool {
	objects := objectSplitter{text: sample(head)}
	var pairs, strays int
	var a action
	var rec snapshot.Record
	for first := true; objects.next(&rec) == nil; first = false {
		if !a.parse(rec.Source) || a.foreign && !a.named {
			strays++
			continue
		}
		if a.verb == "delete" {
			continue
		}
		sound, named := a.fault == nil, a.named
		if objects.next(&rec) != nil || !named && a.parse(rec.Source) && !a.foreign {
			strays++
			continue
		}
		if sound && first {
			return true
		}
		if sound || !named {
			pairs++
		}
	}
	return pairs > 0 && pairs >= strays
}
