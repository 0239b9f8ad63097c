package protocol

import (
	"slices"

	"github.com/shardsmith/shardsmith/index"
)

// Primary is one reign of a primary. Its driver tells it what happens, and after that asks it for [Primary.Next] tasks
// and for a [Primary.Proposal]. It serves one goroutine at a time.
type Primary struct {
	group Group
	// It shares the history of the term previous up to shared.
	previous, shared int64

	last       int64 // the highest sequence number
	settled    int64 // of its own copy
	checkpoint int64 // the global one
	keepFrom   int64
	// A round starts with each call. A replica that answers a message of that round still follows the primary.
	round, wantedRound int64
	calls              int
	attempts           int64

	followers []*follower
	handing   bool // the handover has been proposed
	deposed   bool
}

// NewPrimary starts the reign of a copy that has come from one standing to another by taking on the group's term.
func NewPrimary(g Group, before, now Standing) *Primary {
	p := &Primary{
		previous: before.Term, shared: before.Settled,
		last: now.Max, settled: now.Settled, checkpoint: before.Acknowledged,
	}
	p.adopt(g)
	return p
}

// Observe takes a group that has been stored.
func (p *Primary) Observe(g Group) {
	if g.Version <= p.group.Version {
		return
	}
	if p.deposed = p.deposed || g.Term != p.group.Term; !p.deposed {
		p.adopt(g)
	}
}

func (p *Primary) adopt(g Group) {
	was := p.followers
	p.group, p.followers, p.handing = g, nil, false
	for _, id := range g.Copies {
		if id == g.Primary {
			continue
		}
		f := &follower{id: id, settled: -1}
		if at := slices.IndexFunc(was, func(f *follower) bool { return f.id == id }); at >= 0 {
			f = was[at]
		}
		if f.inSync, f.proposed = g.IsInSync(id), false; f.phase == unaligned && !f.inSync {
			f.phase = toGreet
		}
		p.followers = append(p.followers, f)
	}
	p.advance()
}

// Group returns the latest group of the reign.
func (p *Primary) Group() Group { return p.group }

// Deposed reports whether the reign is known to be over.
func (p *Primary) Deposed() bool { return p.deposed }

// Barrier is what the answer to a call rests on.
type Barrier struct{ seqNo, round int64 }

// Begin starts a read or a write, unless it has to wait for a handover, or for a replica that lags too far.
// Each call that begins must end.
func (p *Primary) Begin() (b Barrier, ok bool) {
	if p.deposed || p.leaving() || slices.ContainsFunc(p.followers, (*follower).lags) {
		return b, false
	}
	p.calls++
	p.round++
	return Barrier{round: p.round}, true
}

// Streams reports whether [Primary.Append] would keep operations.
func (p *Primary) Streams() bool {
	return slices.ContainsFunc(p.followers, func(f *follower) bool { return f.phase == streaming })
}

// Append takes the next operations, which must not change afterwards.
func (p *Primary) Append(ops []index.Operation) {
	p.last = ops[len(ops)-1].SeqNo
	for _, f := range p.followers {
		if f.phase == streaming {
			f.enqueue(ops)
		}
	}
}

// Settle says that the primary's own copy has the operations up to a sequence number durably.
func (p *Primary) Settle(seqNo int64) {
	p.settled = max(p.settled, seqNo)
	p.advance()
}

// Seen completes the barrier of a call that has read or written the shard.
func (p *Primary) Seen(b Barrier) Barrier {
	p.wantedRound = max(p.wantedRound, b.round)
	return Barrier{p.last, b.round}
}

// Passed reports whether a call may be answered: all that it has seen is on every copy that could be promoted,
// and none had been when it began.
func (p *Primary) Passed(b Barrier) bool {
	return p.checkpoint >= b.seqNo && !slices.ContainsFunc(p.followers, func(f *follower) bool { return f.mayLead() && f.round < b.round })
}

// End ends a call, answered or not.
func (p *Primary) End() { p.calls-- }

// Retention returns the global checkpoint, and the first operation that a copy may still need.
func (p *Primary) Retention() (checkpoint, keepFrom int64) { return p.checkpoint, p.keepFrom }

// LetGo stops keeping history for the replicas that are out of reach.
func (p *Primary) LetGo() {
	for _, f := range p.followers {
		f.forsaken = f.lost
	}
	p.advance()
}

func (p *Primary) advance() {
	checkpoint, needed := p.settled, p.settled
	for _, f := range p.followers {
		if f.mayLead() || f.joins() {
			checkpoint = min(checkpoint, f.settled)
		}
		if !f.forsaken {
			needed = min(needed, f.settled)
		}
	}
	p.checkpoint = max(p.checkpoint, checkpoint)
	p.keepFrom = max(p.keepFrom, min(needed, p.checkpoint)+1)
}

// successor returns the one that is ready to take over, if any.
func (p *Primary) successor() *follower {
	if f := p.follower(p.group.Successor); f != nil && f.inSync && f.joins() {
		return f
	}
	return nil
}

func (p *Primary) leaving() bool { return p.handing || p.successor() != nil }

func (p *Primary) follower(id ID) *follower {
	for _, f := range p.followers {
		if f.id == id {
			return f
		}
	}
	return nil
}

// Proposal returns the group that should follow the present one. Until another version is observed,
// any proposal may yet be stored, so a driver that does not know what became of one asks again.
func (p *Primary) Proposal() (next Group, wanted bool) {
	if p.deposed {
		return next, false
	}
	if f := p.successor(); f != nil && p.calls == 0 && p.checkpoint == p.last {
		p.handing = true
		return p.group.ledBy(f.id), true
	}
	next, wanted = p.group, p.handing
	for _, f := range p.followers {
		switch holdsBack := f.settled < p.last || f.round < p.wantedRound; {
		case f.inSync && (f.unfit() || f.lost && holdsBack):
			next.InSync, wanted = without(next.InSync, f.id), true
		case !f.inSync && f.joins() && f.settled >= p.checkpoint:
			next.InSync, f.proposed, wanted = append(slices.Clone(next.InSync), f.id), true, true
		case f.proposed: // any new version takes that back
			wanted = true
		}
	}
	next.Version++
	return next, wanted
}
