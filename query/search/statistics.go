package search

import (
	"context"
	"sync"

	"github.com/shardsmith/shardsmith/internal/plan"
)

// Shards in several processes cannot read each other's statistics. So a shard notes those that it wants and does not know.
// All shards count these, and the step is done again.

// Statistics has those of some fields and terms.
type Statistics map[Subject]Tally

// Subject is a term of a field, or else the whole field.
type Subject struct {
	Field, Term string
	Whole       bool
}

// Tally is how many documents have a [Subject], and how many tokens they have in a whole field.
type Tally struct {
	Docs   int
	Tokens int64
}

func (s *Statistics) add(more Statistics) {
	if *s == nil && len(more) > 0 {
		*s = make(Statistics, len(more))
	}
	for subject, tally := range more {
		sum := (*s)[subject]
		(*s)[subject] = Tally{sum.Docs + tally.Docs, sum.Tokens + tally.Tokens}
	}
}

// counted returns the statistics that some shards have of the same subjects.
func (s Statistics) counted(ctx context.Context, shards plan.Shards) Statistics {
	asker, counts := plan.NewShard(ctx, nil, nil), make(Statistics, len(s))
	defer asker.Close()
	for subject := range s {
		var tally Tally
		if subject.Whole {
			tally.Docs, tally.Tokens = shards.Field(asker, subject.Field)
		} else {
			tally.Docs = shards.Term(asker, subject.Field, []byte(subject.Term))
		}
		counts[subject] = tally
	}
	return counts
}

// hearsay is a [plan.Corpus] of what has been counted so far. For the rest it gives figures that let a search go on.
type hearsay struct {
	known Statistics

	mu     sync.Mutex
	wanted Statistics
}

func (h *hearsay) tally(subject Subject) Tally {
	tally, known := h.known[subject]
	if known {
		return tally
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.wanted == nil {
		h.wanted = Statistics{}
	}
	h.wanted[subject] = Tally{}
	return Tally{1, 1}
}

func (h *hearsay) Field(_ *plan.Shard, name string) (docs int, tokens int64) {
	tally := h.tally(Subject{Field: name, Whole: true})
	return tally.Docs, tally.Tokens
}

func (h *hearsay) Term(asker *plan.Shard, field string, term []byte) int {
	if docs, _ := h.Field(asker, field); docs == 0 {
		return 0
	}
	return h.tally(Subject{Field: field, Term: string(term)}).Docs
}

// lacks reports whether a corpus, which may be nil, has had to make figures up.
func lacks(corpus plan.Corpus) bool {
	h, isHearsay := corpus.(*hearsay)
	if !isHearsay {
		return false
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.wanted) > 0
}
