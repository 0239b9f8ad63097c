package shardsmith

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/merge"
)

// This file has what the tests of faults share: writes, and a ledger of what they may have left.

const ledgerShards = 2

func ledgerOptions(async bool) *Options {
	return &Options{
		Shards: ledgerShards, Async: async, MergePolicy: merge.Tiered{SegmentsPerTier: 3},
		RememberDeletes: 1000 * time.Hour, // thousands of runs share one simulated clock
		Config:          `{"mappings": {"properties": {"parts": {"type": "nested"}, "blob": {"type": "binary"}}}}`,
	}
}

// ledgerDoc is a document, or none if it is zero.
type ledgerDoc struct {
	// Tick is unique to the put that has made the document, and Patch to the last update.
	Tick, Patch int
	// Large makes a segment that goes straight to a file.
	Large bool
}

var ledgerBlob = func() string {
	noise := make([]byte, 270<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	return base64.StdEncoding.EncodeToString(noise)
}()

// field is one that the mapping gains as the ticks go by.
func (d ledgerDoc) field() string { return fmt.Sprint("field", d.Tick/12%10) }

func (d ledgerDoc) source() string {
	blob := ""
	if d.Large {
		blob = ledgerBlob
	}
	return fmt.Sprintf(`{"%s":"word w%d","parts":[{"n":%[2]d},{"n":-%[2]d}],"patch":%d,"blob":"%s"}`, d.field(), d.Tick, d.Patch, blob)
}

// ledgerWrite is a write. Version is external, unless it is 0.
type ledgerWrite struct {
	Verb    index.Verb
	ID      string
	Doc     ledgerDoc
	Version int64
}

func randomLedgerWrite(random *rand.Rand, id string, tick int) ledgerWrite {
	w := ledgerWrite{ID: id, Doc: ledgerDoc{Tick: tick}}
	w.Verb = []index.Verb{index.Put, index.Put, index.Put, index.Create, index.Update, index.Update, index.Delete, index.Delete}[random.IntN(8)]
	if (w.Verb == index.Put || w.Verb == index.Delete) && random.IntN(3) == 0 {
		w.Version = 1 + random.Int64N(int64(tick))
	}
	return w
}

// ledgerAnswer is what an index has said of a write. If it is zero, the write may or may not have happened.
type ledgerAnswer struct {
	Refused, Done  bool
	Version, SeqNo int64
}

// performLedgerWrites carries out writes, alone or in a bulk. The error is that of any whose answer is zero.
func performLedgerWrites(ix *Index, writes []ledgerWrite) (answers []ledgerAnswer, err error) {
	var batch Batch
	ctx, results := context.Background(), make([]Result, 1)
	for _, w := range writes {
		var doc any = w.Doc.source()
		var version Option
		if w.Version > 0 {
			version = ExternalVersion(w.Version)
		}
		alone, add := ix.Put, batch.Put
		switch w.Verb {
		case index.Create:
			alone, add = ix.Create, batch.Create
		case index.Update:
			alone, add, doc = ix.Update, batch.Update, map[string]int{"patch": w.Doc.Tick}
		case index.Delete:
			alone = func(ctx context.Context, id string, _ any, opts ...Option) (Result, error) {
				return ix.Delete(ctx, id, opts...)
			}
			add = func(id string, _ any, opts ...Option) { batch.Delete(id, opts...) }
		}
		if len(writes) > 1 {
			add(w.ID, doc, version)
		} else if results[0], err = alone(ctx, w.ID, doc, version); err != nil {
			results[0].Err = err
		}
	}
	if answers = make([]ledgerAnswer, len(writes)); len(writes) > 1 {
		if results, err = ix.Bulk(ctx, &batch); results == nil {
			return answers, err
		}
	}
	err = nil
	for i, r := range results {
		switch {
		case r.Err == nil:
			answers[i] = ledgerAnswer{Done: true, Version: r.Version, SeqNo: r.Revision.SeqNo}
		case errors.Is(r.Err, ErrConflict) || errors.Is(r.Err, ErrNotFound):
			answers[i].Refused = true
		default:
			err = r.Err
		}
	}
	return answers, err
}

// ledgerState is what an index knows of an id. A deleted document has only a version, and an unknown one not even that.
type ledgerState struct {
	doc            ledgerDoc
	version, seqNo int64 // which is -1 if it was never told
}

// after returns the state that a write leaves, unless it is refused.
func (s ledgerState) after(w ledgerWrite) (next ledgerState, done bool) {
	next = ledgerState{w.Doc, max(s.version+1, w.Version), -1}
	switch w.Verb {
	case index.Create:
		return next, s.doc.Tick == 0
	case index.Update:
		next.doc = ledgerDoc{s.doc.Tick, w.Doc.Tick, s.doc.Large}
		return next, s.doc.Tick != 0
	case index.Delete:
		next.doc = ledgerDoc{}
	}
	return next, w.Version == 0 || w.Version > s.version
}

// ledgerEntry is the story of an id since the last recovery.
type ledgerEntry struct {
	// acknowledged starts with the state that was recovered. A power cut may undo those from durable on.
	acknowledged []ledgerState
	durable      int
	// uncertain has the states that later writes without an answer may have left.
	uncertain []ledgerState
}

func (e ledgerEntry) possible() []ledgerState {
	return append([]ledgerState{e.acknowledged[len(e.acknowledged)-1]}, e.uncertain...)
}

type shardSeqNo struct {
	shard int
	seqNo int64
}

// ledger knows every state that an index may be in.
type ledger struct {
	async     bool
	entries   map[string]ledgerEntry
	used      map[shardSeqNo]bool // since the last recovery
	recovered [ledgerShards]int64 // the highest sequence numbers then
	powerCut  bool                // since then
	shardOf   func(id string) int
}

func newLedger(async bool) *ledger {
	c, _ := defineCatalog(ledgerOptions(async), "")
	table := c.config.Load().Routing
	shardOf := func(id string) int { return table.Shard([]byte(id), nil) }
	return &ledger{async, map[string]ledgerEntry{}, map[shardSeqNo]bool{}, [...]int64{-1, -1}, false, shardOf}
}

func (l ledger) clone() *ledger {
	l.entries, l.used = maps.Clone(l.entries), maps.Clone(l.used)
	return &l
}

// record takes note of a write, unless no possible state explains its answer.
func (l *ledger) record(w ledgerWrite, a ledgerAnswer) error {
	e, known := l.entries[w.ID]
	if !known {
		e = ledgerEntry{acknowledged: []ledgerState{{seqNo: -1}}, durable: 1}
	}
	explained := !a.Done && !a.Refused
	for _, s := range e.possible() {
		switch next, done := s.after(w); {
		case a.Refused:
			explained = explained || !done
		case !a.Done && done:
			e.uncertain = append(slices.Clip(e.uncertain), next)
		case done && !explained && next.version == a.Version:
			next.seqNo, explained = a.SeqNo, true
			e.acknowledged, e.uncertain = append(slices.Clip(e.acknowledged), next), nil
		}
	}
	if !explained {
		return fmt.Errorf("%+v got the answer %+v, in one of the states %+v", w, a, e.possible())
	}
	if number := (shardSeqNo{l.shardOf(w.ID), a.SeqNo}); a.Done {
		if l.used[number] || a.SeqNo <= l.recovered[number.shard] {
			return fmt.Errorf("%+v got the sequence number %d, which was taken", w, a.SeqNo)
		}
		l.used[number] = true
	}
	if !l.async {
		e.durable = len(e.acknowledged)
	}
	l.entries[w.ID] = e
	return nil
}

// synced notes that all acknowledged writes are durable.
func (l *ledger) synced() {
	for id, e := range l.entries {
		e.durable = len(e.acknowledged)
		l.entries[id] = e
	}
}

// check compares an index that has just been opened with the ledger, which from then on expects just that.
func (l *ledger) check(ix *Index) error {
	next := l.clone()
	for shard, stats := range ix.Stats().Shards {
		if next.recovered[shard] = stats.MaxSeqNo; stats.LocalCheckpoint != stats.MaxSeqNo || stats.MaxSeqNo < l.recovered[shard] {
			return fmt.Errorf("shard %d has lost sequence numbers since it had %d: %+v", shard, l.recovered[shard], stats)
		}
	}
	live := map[string]ledgerState{}
	for id, e := range l.entries {
		// What a power cut takes is the end of a shard's history.
		highest := next.recovered[l.shardOf(id)]
		for last := len(e.acknowledged) - 1; e.acknowledged[last].seqNo > highest; last-- {
			if !l.powerCut || last < e.durable {
				return fmt.Errorf("%s has lost %+v, as its shard ends at %d", id, e.acknowledged[last], highest)
			}
			e.acknowledged, e.uncertain = e.acknowledged[:last], nil
		}
		found, err := findAmong(ix, id, e.possible())
		if err != nil {
			return err
		}
		if next.entries[id] = (ledgerEntry{acknowledged: []ledgerState{found}, durable: 1}); found.doc.Tick != 0 {
			live[id] = found
		}
	}
	if err := checkSearches(ix, live); err != nil {
		return err
	}
	next.used, next.powerCut = map[shardSeqNo]bool{}, false
	*l = *next
	return nil
}

// findAmong returns the state of an id, if it is a possible one.
func findAmong(ix *Index, id string, possible []ledgerState) (ledgerState, error) {
	doc, err := ix.Get(context.Background(), id)
	if errors.Is(err, ErrNotFound) { // A conflict tells of a remembered delete.
		_, err = ix.Delete(context.Background(), id, IfRevision(Revision{SeqNo: math.MaxInt64, PrimaryTerm: 1}))
		if conflict, ok := errors.AsType[*ConflictError](err); ok {
			doc, err = Document{Version: conflict.Version, Revision: conflict.Revision}, nil
		}
	}
	if err != nil {
		return ledgerState{}, err
	}
	for _, s := range possible {
		if s.version == doc.Version && (s.seqNo < 0 || s.seqNo == doc.SeqNo) &&
			(s.doc.Tick == 0 && doc.Source == nil || s.doc.Tick != 0 && s.doc.source() == string(doc.Source)) {
			if s.version > 0 {
				s.seqNo = doc.SeqNo
			}
			return s, nil
		}
	}
	return ledgerState{}, fmt.Errorf("%s has version %d, %+v and the source %.100q, want one of %+v", id, doc.Version, doc.Revision, doc.Source, possible)
}

// checkSearches checks that there are just these documents, each with its terms, numbers and nested documents.
func checkSearches(ix *Index, live map[string]ledgerState) error {
	const nested = `{"nested": {"path": "parts", "query": {"term": {"parts.n": %d}}}}`
	clauses := []string{`{"match_none": {}}`}
	for _, s := range live {
		clauses = append(clauses, fmt.Sprintf(`{"bool": {"filter": [{"match": {"%s": "w%d"}}, {"term": {"patch": %d}}, `+nested+`, `+nested+`]}}`,
			s.doc.field(), s.doc.Tick, s.doc.Patch, s.doc.Tick, -s.doc.Tick))
	}
	for _, query := range []string{`{"match_all": {}}`, `{"bool": {"should": [` + strings.Join(clauses, ",") + `]}}`} {
		results, err := Search[JSON](context.Background(), ix, JSON(`{"size": 1000, "_source": ["patch"], "query": `+query+`}`))
		if err != nil {
			return err
		}
		missing := maps.Clone(live)
		for _, hit := range results.Hits {
			if s, wanted := missing[hit.ID]; !wanted || hit.Revision.SeqNo != s.seqNo || string(hit.Doc) != fmt.Sprintf(`{"patch":%d}`, s.doc.Patch) {
				return fmt.Errorf("%.20s finds %s at %+v as %s, want %+v", query, hit.ID, hit.Revision, hit.Doc, s)
			}
			delete(missing, hit.ID)
		}
		if len(missing) > 0 {
			return fmt.Errorf("%.20s does not find %+v", query, missing)
		}
	}
	return nil
}
