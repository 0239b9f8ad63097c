package analysis

import (
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/java"
)

// The filters here have chains of other filters.

// maxReferences limits how many filters the filters of one analyzer may refer to, and so also ends a cycle.
const maxReferences = 1024

func init() {
	builtin.Filters["multiplexer"] = func(p *Params) Filter {
		r := &branchRules{subject: p.subject}
		if p.Bool("preserve_original", true) {
			r.chains = append(r.chains, nil)
		}
		for _, list := range p.List("filters", nil) {
			var names []string
			for name := range strings.SplitSeq(list, ",") {
				if name = java.Trim(name); name != "" {
					names = append(names, name)
				}
			}
			r.chains = append(r.chains, names)
		}
		if len(r.chains) == 0 {
			p.Refuse("filters must be given")
		}
		return r
	}
	builtin.Filters["condition"] = func(p *Params) Filter {
		r := &branchRules{p.subject, [][]string{p.List("filter", nil)}, readPredicate(p)}
		if len(r.chains[0]) == 0 {
			p.Refuse("filter must name at least one")
		}
		return r
	}
}

// branchRules is the definition of a multiplexer, or of a condition if it has one.
type branchRules struct {
	subject   string
	chains    [][]string
	condition *predicate
}

// Filter is never called, since an analyzer has what bind returns.
func (*branchRules) Filter(*Tokens) {}

func (r *branchRules) bind(p *Params, before *recipe) Filter {
	if before.references == nil {
		before.references = new(int)
	}
	f := &branchFilter{condition: r.condition, own: traits{noSynonyms: r.condition == nil, readsAhead: true, stacks: true}}
	for _, names := range r.chains {
		inner := *before
		inner.filters, inner.names = slices.Clip(inner.filters), slices.Clip(inner.names)
		for _, name := range names {
			if *before.references++; *before.references > maxReferences {
				p.Refuse("%s: filters refer to each other in a cycle, or to more than %d", r.subject, maxReferences)
				return nil
			}
			filter, _ := use(p, &p.parts.filters, Part{Name: name})
			if bound, ok := filter.(boundFilter); ok {
				filter = bound.bind(p, &inner)
			}
			if filter == nil {
				return nil
			}
			own := traitsOf(filter)
			if _, limits := filter.(limitFilter); limits || own.last || own.readsAhead && len(r.chains) > 1 {
				p.Refuse("%s: the filter %q is not supported in it, where the server mixes up that one's tokens", r.subject, name)
			}
			if f.own.flatQueries = f.own.flatQueries || own.flatQueries; own.searchOnly != "" {
				f.own.searchOnly = own.searchOnly
			}
			inner.filters, inner.names = append(inner.filters, filter), append(inner.names, name)
		}
		chain := inner.filters[len(before.filters):]
		f.chains, f.needs = append(f.chains, chain), f.needs|chainOf(nil, nil, chain).needs
	}
	if r.condition != nil {
		f.needs |= r.condition.Needs()
	}
	return f
}

// branchFilter passes each token through all its chains, or else the runs of tokens that meet a condition through its only one.
type branchFilter struct {
	chains    [][]Filter
	condition *predicate
	needs     Needs
	own       traits
}

func (f *branchFilter) Needs() Needs   { return f.needs }
func (f *branchFilter) traits() traits { return f.own }

// branchRoom has the tokens that a chain works on.
type branchRoom struct {
	Tokens
	meets []bool
}

func (f *branchFilter) Filter(t *Tokens) {
	room := workspace[branchRoom](t)
	room.outer = t
	if room.meets = room.meets[:0]; f.condition != nil {
		f.condition.test(t, func(meets bool) { room.meets = append(room.meets, meets) })
	}
	in, out := t.rewriteBySteps()
	carried := 0 // the positions that the last chain has left after its tokens
	for i := 0; i < len(in) && t.err == nil; {
		step, end := stepTo(in, i)+carried, i+1
		if f.condition != nil && !room.meets[i] {
			out.emit(in[i], step)
			i, carried = end, 0
			continue
		}
		for len(f.chains) == 1 && end < len(in) && (f.condition == nil || room.meets[end]) {
			end++
		}
		if room.EndOffset = t.EndOffset; end < len(in) {
			room.EndOffset = in[end].Offsets.End
		}
		for n, chain := range f.chains {
			step = room.run(&out, chain, in[i:end], step, end == len(in) && n == len(f.chains)-1)
		}
		i, carried = end, step
	}
	if out.finish(); f.condition == nil && t.err == nil {
		uniqueFilter{perPosition: true}.Filter(t)
	}
}

// run emits what a chain makes of some tokens, of which the first takes a step. It returns how many positions it leaves after them.
func (r *branchRoom) run(out *stepper, chain []Filter, in []Token, step int, final bool) (left int) {
	if step < 0 {
		out.Fail(errBackwards)
		return 0
	}
	r.reset()
	r.WantOffsets, r.WantTypes = out.WantOffsets, out.WantTypes
	lent := max(step, 1) - step // A chain's first token cannot share a position.
	for _, token := range in {
		token.Position += uint32(step+lent-1) - in[0].Position
		r.Emit(token)
	}
	if r.apply(chain); r.err != nil {
		out.Fail(r.err)
	}
	before := -1
	for i := range r.Terms {
		token := r.Token(i)
		out.emit(token, int(token.Position)-before-lent)
		before, lent = int(token.Position), 0
	}
	if final {
		out.trailing = r.trailing()
	}
	return r.trailing() - lent
}
