package documents

import (
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/internal/node/getting"
	"github.com/shardsmith/shardsmith/internal/node/writing"
)

// The functions here append the members of an object, and leave it open.

func statusOf(outcome index.Outcome) int {
	switch outcome {
	case index.Created:
		return http.StatusCreated
	case index.NotFound:
		return http.StatusNotFound
	}
	return http.StatusOK
}

func appendNumber(dst []byte, key string, n int64) []byte {
	return strconv.AppendInt(append(dst, key...), n, 10)
}

func appendIdentity(dst []byte, name, id string) []byte {
	dst = append(jsonscan.AppendQuoted(append(dst, `{"_index":`...), name), `,"_id":`...)
	if id == "" {
		return append(dst, "null"...)
	}
	return jsonscan.AppendQuoted(dst, id)
}

// appendResult appends the result of a write that has not failed.
func appendResult(dst []byte, it *writing.Item, forced bool) []byte {
	r := &it.Result
	exists, version := true, r.Version
	if r.Outcome == index.Unchanged && r.PrimaryTerm == 0 { // a scripted upsert has declined
		exists, version = false, -1
	}
	dst = appendNumber(appendIdentity(dst, it.Target.Name, it.ID), `,"_version":`, version)
	dst = append(append(append(dst, `,"result":"`...), r.Outcome.String()...), '"')
	if r.Outcome == index.Unchanged {
		dst = append(dst, `,"_shards":{"total":0,"successful":0,"failed":0}`...)
	} else {
		if forced {
			dst = append(dst, `,"forced_refresh":true`...)
		}
		dst = appendCopies(dst, it.Copies)
	}
	if exists {
		dst = appendRevision(append(dst, ','), r.Revision)
	}
	if r.Source != nil {
		dst = appendRevision(append(dst, `,"get":{`...), r.Revision)
		dst = append(append(append(dst, `,"found":true,"_source":`...), r.Source...), '}')
	}
	return dst
}

func appendCopies(dst []byte, c writing.Copies) []byte {
	dst = appendNumber(appendNumber(dst, `,"_shards":{"total":`, int64(c.Total)), `,"successful":`, int64(c.Successful))
	if c.Failed == nil {
		return append(dst, `,"failed":0}`...)
	}
	failures, _ := json.Marshal(c.Failed) // which holds only numbers, strings and errors
	dst = append(appendNumber(dst, `,"failed":`, int64(len(*c.Failed))), `,"failures":`...)
	return append(append(dst, failures...), '}')
}

func appendRevision(dst []byte, r index.Revision) []byte {
	return appendNumber(appendNumber(dst, `"_seq_no":`, r.SeqNo), `,"_primary_term":`, r.PrimaryTerm)
}

func appendDocument(dst []byte, doc *getting.Document) []byte {
	if dst = appendIdentity(dst, doc.Index, doc.ID); !doc.Found {
		return append(dst, `,"found":false`...)
	}
	dst = appendRevision(append(appendNumber(dst, `,"_version":`, doc.Version), ','), doc.Revision)
	if doc.Routing != "" {
		dst = jsonscan.AppendQuoted(append(dst, `,"_routing":`...), doc.Routing)
	}
	if dst = append(dst, `,"found":true`...); doc.Source != nil {
		dst = append(append(dst, `,"_source":`...), doc.Source...)
	}
	if len(doc.Fields) == 0 {
		return dst
	}
	dst = append(dst, `,"fields":{`...)
	for _, field := range doc.Fields {
		dst = append(append(append(jsonscan.AppendQuoted(dst, field.Name), ':'), field.Values...), ',')
	}
	return append(dst[:len(dst)-1], '}')
}
