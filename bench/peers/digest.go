package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"os"
)

// digest stands for a set of documents, whatever their order and the way that their JSON is written.
type digest struct {
	documents int
	sum       uint64
}

var digestSeed = maphash.MakeSeed()

// digestOf reads lines that are search hits, or sources with an _id.
func digestOf(text []byte) (d digest, err error) {
	for line := range bytes.Lines(text) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var record map[string]any
		if err := json.Unmarshal(line, &record); err != nil {
			return d, fmt.Errorf("%w: %.100s", err, line)
		}
		id, source := record["_id"], record["_source"]
		if delete(record, "_id"); source == nil {
			source = record
		}
		canonical, err := json.Marshal([]any{id, source})
		if err != nil {
			return d, err
		}
		d = digest{d.documents + 1, d.sum + maphash.Bytes(digestSeed, canonical)}
	}
	return d, nil
}

// check fails unless a file has as many lines as there are documents, and if thorough, those very documents.
func (d digest) check(path string, thorough bool) error {
	text, err := os.ReadFile(path)
	got := digest{bytes.Count(text, []byte("\n")), d.sum}
	if err == nil && thorough {
		got, err = digestOf(text)
	}
	if err == nil && got != d {
		err = fmt.Errorf("the %d documents that came out are not the corpus's %d", got.documents, d.documents)
	}
	return err
}
