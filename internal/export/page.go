package export

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/snapshot"
)

// pageReader turns the replies of a scroll into lines.
type pageReader struct {
	withIndex bool
	tape      jsonscan.Tape

	// These describe the last reply.
	id        string
	total     int64
	documents int

	lines []byte // that are not yet written
}

// pieceBytes of lines are written at a time, so that a page of large documents is not held twice.
const pieceBytes = 1 << 20

var errNoPage = errors.New("the answer to a scroll is not what OpenSearch or Elasticsearch would send")

// find returns the value at a path below an object, or -1.
func (p *pageReader) find(at int, path ...string) int {
	for _, key := range path {
		found := at >= 0 && p.tape.Kind(at) == jsonscan.Object
		if found {
			at, found = p.tape.Member(at, key)
		}
		if !found {
			return -1
		}
	}
	return at
}

// text returns nil if there is no such value.
func (p *pageReader) text(at int, path ...string) []byte {
	if at = p.find(at, path...); at < 0 {
		return nil
	}
	return p.tape.Text(at)
}

// number returns -1 if there is none.
func (p *pageReader) number(at int, path ...string) int64 {
	n, err := strconv.ParseInt(string(p.text(at, path...)), 10, 64)
	if err != nil {
		return -1
	}
	return n
}

func (p *pageReader) read(reply []byte, write Write) error {
	const root, sourceDepth = jsonscan.Root, 4
	p.lines, p.documents = p.lines[:0], 0
	if err := p.tape.Outline(reply, sourceDepth); err != nil {
		return fmt.Errorf("a page of documents is not strict JSON: %w", err)
	}
	p.id, p.total = string(p.text(root, "_scroll_id")), p.number(root, "hits", "total", "value")
	hits, shards := p.find(root, "hits", "hits"), p.number(root, "_shards", "total")
	switch answered := p.number(root, "_shards", "successful"); {
	case hits < 0 || p.tape.Kind(hits) != jsonscan.Array || p.total < 0 || string(p.text(root, "hits", "total", "relation")) != "eq":
		return errNoPage
	case p.number(root, "_shards", "failed") != 0 || answered < shards:
		return fmt.Errorf("only %d of %d shards have answered: %.1000s", answered, shards, p.text(root, "_shards", "failures"))
	case string(p.text(root, "timed_out")) == "true":
		return errors.New("a page has timed out in the cluster, and so is not whole")
	}
	for hit, end, written := hits+1, p.tape.Next(hits), 0; hit < end; hit = p.tape.Next(hit) {
		if err := p.add(hit); err != nil {
			return fmt.Errorf("document %q of index %q: %w", p.text(hit, "_id"), p.text(hit, "_index"), err)
		}
		if len(p.lines) >= pieceBytes || p.tape.Next(hit) == end {
			if err := write(p.lines, p.documents-written); err != nil {
				return err
			}
			p.lines, written = p.lines[:0], p.documents
		}
	}
	return nil
}

func (p *pageReader) add(hit int) (err error) {
	if p.tape.Kind(hit) != jsonscan.Object {
		return errNoPage
	}
	var index []byte
	d := snapshot.Document{Version: -1}
	for member := hit + 1; member < p.tape.Next(hit); member = p.tape.Next(member) {
		switch string(p.tape.Key(member)) {
		case "_index":
			if p.withIndex {
				index = p.tape.Text(member)
			}
		case "_id":
			d.ID = p.tape.Text(member)
		case "_routing":
			d.Routing = p.tape.Text(member)
		case "_version":
			d.Version = p.number(member)
		case "_source":
			if p.tape.Kind(member) == jsonscan.Object {
				d.Source = p.tape.Text(member)
			}
		}
	}
	if len(d.ID) == 0 || d.Version < 0 {
		return errors.New("it comes without its id or version")
	}
	p.lines, err = appendLine(p.lines, index, &d)
	p.documents++
	return err
}
