package mapping

import (
	"math/bits"
	"slices"

	"github.com/shardsmith/shardsmith/segment"
)

// Arrival is a document on its way into a live index.
type Arrival struct {
	Source  []byte
	Meta    Meta
	Numbers NumberTypes
}

// GrownFor returns in one step the mapping that [Parser.ParseAlone] would make of some documents in turn. It stops
// before a document whose fate might depend on their order. If fewer than two before that add a field, it returns nil.
// With [Options.ExactNumbers], a fraction also makes a double of the field that an earlier integer adds.
func (m *Mapping) GrownFor(arrivals []Arrival) *Mapping {
	inference, open, adding := m.observeAlike(arrivals)
	if adding < 2 {
		return nil
	}
	if grown, err := inference.Mapping(); err == nil && grown.takes(arrivals, open) {
		return grown
	}
	return m.GrownFor(arrivals[:open[len(open)/2]])
}

// observeAlike observes documents up to the first whose fate may depend on the order. It returns
// the ranks of those that new fields could bear on, and how many of them add one.
func (m *Mapping) observeAlike(arrivals []Arrival) (inference *Inference, open []int, adding int) {
	var doc segment.Document
	inference, p := m.NewInference(), m.NewParser()
	p.settled = false
	for i, a := range arrivals {
		if p.Scan(a.Source) != nil || p.Covered() {
			continue
		}
		p.numbers = a.Numbers
		if _, err := p.Parse(a.Meta, &doc); err != nil || p.nullPending || !inference.agrees(p) || inference.Overflowed() {
			break
		}
		known, widens := len(inference.fields), slices.ContainsFunc(p.unmapped, inference.isWidenedBy)
		inference.Observe(p, Place{Ordinal: int64(i)})
		if open = append(open, i); len(inference.fields) > known || widens {
			adding++
		}
	}
	return inference, open, adding
}

// agrees reports whether observing a document would leave the type of each field that has been seen as it is.
func (in *Inference) agrees(p *Parser) bool {
	for _, g := range p.unmapped {
		if e := in.fields[g.path]; e != nil && (e.sorts != g.sorts || e.ruledOut != ^g.formats) && !in.isWidenedBy(g) {
			return false
		}
		if len(in.base.templates) > 0 && (bits.OnesCount16(uint16(g.sorts)) > 1 || g.formats == 0) {
			return false // together its values may meet another template, which copies them elsewhere
		}
	}
	return true
}

// isWidenedBy reports whether integers and fractions meet in a field, which a double is to hold.
func (in *Inference) isWidenedBy(g *guess) bool {
	e := in.fields[g.path]
	return in.base.exactNumbers && e != nil && e.sorts|g.sorts == 1<<integerSort|1<<doubleOnlySort
}

// takes reports whether the documents of some ranks are neither rejected nor need a field.
func (m *Mapping) takes(arrivals []Arrival, ranks []int) bool {
	var doc segment.Document
	p := m.NewParser()
	for _, i := range ranks {
		if p.Scan(arrivals[i].Source) != nil {
			return false
		}
		p.numbers = arrivals[i].Numbers
		if complete, err := p.Parse(arrivals[i].Meta, &doc); !complete || err != nil {
			return false
		}
	}
	return true
}
