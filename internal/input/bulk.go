package input

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/snapshot"
)

var (
	errNoAction   = errors.New(`expected a bulk action such as {"index":{}}; if the input is plain documents, pass --format ndjson`)
	errNoDocument = errors.New("the bulk action has no document after it")
)

// bulkSplitter joins the actions of a bulk request with their documents.
type bulkSplitter struct {
	objects objectSplitter
	// strict demands an action before each document. Without it, only an unmistakable line is an
	// action, so that a file of rejected records may hold both kinds.
	strict bool

	ahead      []snapshot.Record // read too early, the next one last
	actionLine []byte
	names      scratch.Strings
}

func (s *bulkSplitter) next(rec *snapshot.Record) error {
	if err := s.pull(rec); err != nil || rec.Err != nil {
		return err
	}
	var a action
	if !a.parse(rec.Source) || !s.strict && !a.named {
		if s.strict {
			rec.Err = errNoAction
		}
		return nil
	}
	if a.verb == "delete" {
		rec.Err = a.fault
		return nil
	}
	actionPlace := rec.Place
	s.actionLine = append(s.actionLine[:0], rec.Source...)
	id, index, routing, kind := s.names.Keep(a.id), s.names.Keep(a.index), s.names.Keep(a.routing), s.names.Keep(a.kind)

	switch found, err := s.pullDocument(rec); {
	case err != nil:
		return err
	case !found:
		*rec = snapshot.Record{Source: refusedPair(s.actionLine, []byte("null")), Place: actionPlace, Err: errNoDocument}
	case a.fault != nil:
		*rec = snapshot.Record{Source: refusedPair(s.actionLine, rec.Source), Place: actionPlace, Err: a.fault}
	default:
		rec.ID, rec.Index, rec.Routing, rec.Type, rec.Version = id, index, routing, kind, a.version
	}
	return nil
}

// refusedPair joins an action and its document with a comma. So in a file of rejected records they stay
// one bad record: the action neither passes for a document, nor gives its id to the next line.
func refusedPair(action, document []byte) []byte {
	return slices.Concat(action, []byte(", "), document)
}

// pullDocument reads the document of an action. A line that looks like another action is the
// document only if no document follows it.
func (s *bulkSplitter) pullDocument(rec *snapshot.Record) (found bool, err error) {
	if err := s.pull(rec); err != nil {
		return false, ignoreEOF(err)
	}
	var a action
	if !a.parse(rec.Source) || !a.named {
		return true, nil
	}
	rec.Source = bytes.Clone(rec.Source)
	isDelete := a.verb == "delete"
	var after snapshot.Record
	switch err := s.pull(&after); {
	case errors.Is(err, io.EOF):
		found = !isDelete
	case err != nil:
		return false, err
	default:
		found = !isDelete && a.parse(after.Source)
		s.ahead = append(s.ahead, after)
	}
	if !found {
		s.ahead = append(s.ahead, *rec)
	}
	return found, nil
}

func (s *bulkSplitter) pull(rec *snapshot.Record) error {
	if last := len(s.ahead) - 1; last >= 0 {
		*rec, s.ahead = s.ahead[last], s.ahead[:last]
		return nil
	}
	rec.Err = nil
	return s.objects.next(rec)
}

func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
