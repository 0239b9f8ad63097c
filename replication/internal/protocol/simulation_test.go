package protocol_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/shardsmith/shardsmith/index"
	. "github.com/shardsmith/shardsmith/replication/internal/protocol" //nolint:revive,staticcheck // it is all about these
)

// history has a value for each sequence number. That of a no-op is empty.
type history map[int64]string

func (h history) settled() (n int64) {
	for n = -1; ; n++ {
		if _, has := h[n+1]; !has {
			return n
		}
	}
}

func (h history) max() int64 { return slices.Max(append(slices.Collect(maps.Keys(h)), -1)) }

// disk is a [Store]. A crash may come between any two of its changes.
type disk struct {
	w                *world
	ops              history
	term             int64
	acknowledged     int64
	floor, firstKept int64 // it cannot roll back below the one, and has no history below the other
}

var errCrash = errors.New("crash")

func (d *disk) Standing() Standing {
	return Standing{Term: d.term, Settled: d.ops.settled(), Max: d.ops.max(), Acknowledged: d.acknowledged}
}

func (d *disk) change(work func()) error {
	if d.w.chance(0.01) {
		return errCrash
	}
	work()
	return nil
}

func (d *disk) RollBack(seqNo int64) error {
	if seqNo < max(d.floor, d.acknowledged) {
		return ErrUnfit
	}
	d.w.seen["rollback"]++
	return d.change(func() { maps.DeleteFunc(d.ops, func(n int64, _ string) bool { return n > seqNo }) })
}

func (d *disk) Follow(term int64) error { return d.change(func() { d.term = term }) }

func (d *disk) Apply(ops []index.Operation) error {
	for _, op := range ops {
		if _, has := d.ops[op.SeqNo]; !has {
			if err := d.change(func() { d.ops[op.SeqNo] = op.ID }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *disk) Acknowledge(checkpoint, keepFrom int64) {
	if d.w.random.IntN(2) == 0 { // as it is stored late
		d.acknowledged, d.firstKept = max(d.acknowledged, checkpoint), max(d.firstKept, min(keepFrom, checkpoint+1))
	}
}

func (d *disk) Keep(*Message) error { return nil }

func (d *disk) Install(m *Message) error {
	d.w.seen["install"]++
	return d.change(func() {
		*d = disk{w: d.w, ops: history{}, term: m.Term, acknowledged: -1, floor: m.Checkpoint, firstKept: m.Checkpoint + 1}
		for _, op := range m.Operations {
			d.ops[op.SeqNo] = op.ID
		}
	})
}

// process is a copy and its driver.
type process struct {
	id ID
	disk
	down    bool
	group   Group
	primary *Primary
	// unsynced are the operations of a primary that a crash would lose.
	unsynced []index.Operation
	calls    []*call
}

func (p *process) view() history {
	view := maps.Clone(p.ops)
	for _, op := range p.unsynced {
		view[op.SeqNo] = op.ID
	}
	return view
}

// call is a read, a write or the barrier of a transfer, which has seen some history.
type call struct {
	barrier     Barrier
	before, saw history
	then        func()
}

// flaws break one rule each.
type flaws struct{ noFencing, promoteAny, dropWithoutAsking, noRollBack bool }

type world struct {
	flaws
	random    *rand.Rand
	calm      bool
	stored    Group
	versions  []Group
	processes []*process
	// events happen in any order, and those of the network never, or twice.
	events    []func()
	committed history
	reigns    map[int64]bool
	values    int
	seen      map[string]int
}

type violation string

func (w *world) violate(format string, args ...any) { panic(violation(fmt.Sprintf(format, args...))) }
func (w *world) chance(p float64) bool              { return !w.calm && w.random.Float64() < p }
func (w *world) later(event func())                 { w.events = append(w.events, event) }

func pick[T any](w *world, from []T) T { return from[w.random.IntN(len(from))] }

func (w *world) transmit(event func()) (lost bool) {
	if w.chance(0.03) {
		return true
	}
	for w.later(event); w.chance(0.05); {
		w.later(event)
	}
	return false
}

func (w *world) process(id ID) *process {
	return w.processes[slices.IndexFunc(w.processes, func(p *process) bool { return p.id == id })]
}

func (w *world) swap(next Group) {
	if next.Version == w.stored.Version+1 {
		w.stored, w.versions = next, append(w.versions, next)
	}
}

func (w *world) crash(p *process) {
	p.down, p.primary, p.unsynced, p.calls, p.group = true, nil, nil, nil, Group{}
}

// observe gives a process a version of the group, and has it take its role.
func (w *world) observe(p *process, g Group) {
	if p.down || g.Version < p.group.Version {
		return
	}
	if p.group = g; p.primary != nil {
		p.primary.Observe(g)
		w.pump(p)
	}
	if p.primary != nil || g.Primary != p.id {
		return
	}
	before := p.Standing()
	if next, needed := g.Claim(before); needed {
		w.transmit(func() { w.swap(next) })
		return
	}
	if w.reigns[g.Term] {
		w.violate("the term %d has two reigns", g.Term)
	}
	w.reigns[g.Term], p.term = true, g.Term
	for n := range before.Max {
		p.ops[n] += ""
	}
	p.primary = NewPrimary(g, before, p.Standing())
	w.pump(p)
}

func (w *world) sync(p *process) {
	if p.primary != nil {
		p.ops, p.unsynced = p.view(), nil
		p.primary.Settle(p.ops.settled())
	}
}

func (w *world) depose(p *process) {
	w.sync(p)
	p.primary, p.calls = nil, nil
}

// pump does what a driver does after each event.
func (w *world) pump(p *process) {
	reign := p.primary
	if reign == nil {
		return
	}
	if reign.Deposed() {
		w.depose(p)
		return
	}
	for task, ok := reign.Next(); ok; task, ok = reign.Next() {
		w.run(p, reign, task)
	}
	p.Acknowledge(reign.Retention())
	p.calls = slices.DeleteFunc(p.calls, func(c *call) bool {
		if !reign.Passed(c.barrier) {
			return false
		}
		reign.End()
		w.answer(c)
		return true
	})
}

func (w *world) propose(p *process) {
	if p.primary == nil {
		return
	}
	if next, wanted := p.primary.Proposal(); wanted {
		if w.dropWithoutAsking && next.Term == p.primary.Group().Term {
			p.primary.Observe(next)
		}
		w.transmit(func() { w.swap(next) })
	}
}

// answer checks that a call has seen all that was answered before it began, and that nothing contradicts it.
func (w *world) answer(c *call) {
	for n, value := range c.before {
		if got, has := c.saw[n]; !has || got != value {
			w.violate("a call has missed the operation %d", n)
		}
	}
	for n, value := range c.saw {
		if was, has := w.committed[n]; has && was != value {
			w.violate("the operation %d was answered as %q and as %q", n, was, value)
		}
		w.committed[n] = value
	}
	if w.seen["answer"]++; c.then != nil {
		w.later(c.then)
	}
}

func (w *world) begin(p *process, writes int) *call {
	if p.primary == nil {
		return nil
	}
	barrier, ok := p.primary.Begin()
	if !ok {
		return nil
	}
	c := &call{before: maps.Clone(w.committed)}
	for range writes {
		w.values++
		op := index.Operation{SeqNo: p.view().max() + 1, ID: fmt.Sprint("v", w.values), Source: large[:w.random.IntN(2)*len(large)]}
		p.unsynced = append(p.unsynced, op)
		p.primary.Append([]index.Operation{op})
	}
	c.barrier, c.saw, p.calls = p.primary.Seen(barrier), p.view(), append(p.calls, c)
	w.later(func() { w.sync(p); w.pump(p) })
	return c
}

// large fills a message, so that several are under way at once.
var large = make([]byte, MessageBytes)

func operations(h history, from, until int64) (ops []index.Operation) {
	for n := from; n <= until; n++ {
		ops = append(ops, index.Operation{SeqNo: n, ID: h[n]})
	}
	return ops
}

func (w *world) run(p *process, reign *Primary, task Task) {
	ended := false
	end := func(reply Reply, failed bool) {
		if !ended && p.primary == reign {
			ended = true
			reign.Done(&task, reply, failed)
			w.pump(p)
		}
	}
	fail := func() { w.later(func() { end(Reply{}, true) }) }
	send := func(m Message) {
		lost := w.transmit(func() {
			if reply, err := w.deliver(w.process(task.To), m); err != nil || w.transmit(func() { end(reply, false) }) {
				fail()
			}
		})
		if lost || w.chance(0.02) { // its patience may end first
			fail()
		}
	}
	switch m := task.Message; {
	case task.Job == Send:
		send(m)
	case task.Job == Replay && task.From < p.firstKept:
		w.later(func() { end(Reply{Verdict: NeedsFiles}, false) })
	case task.Job == Replay:
		w.seen["replay"]++
		m.Operations = operations(p.view(), task.From, task.Until)
		send(m)
	default:
		c := w.begin(p, 0)
		if c == nil {
			fail()
			return
		}
		m.Kind, m.Checkpoint, m.Operations = Install, c.saw.max(), operations(c.saw, 0, c.saw.max())
		c.then = func() { send(m) }
	}
}

func (w *world) deliver(to *process, m Message) (Reply, error) {
	if to.down {
		return Reply{}, errCrash
	}
	known := to.group.Term
	if w.noFencing && m.Kind == Operations {
		m.Term = max(m.Term, known, to.term)
	}
	if w.noRollBack {
		m.Shared = 1 << 40
	}
	if to.primary != nil && m.Term > to.term {
		w.depose(to)
	}
	reply, err := Receive(&to.disk, known, &m)
	if err != nil {
		w.crash(to)
	}
	return reply, err
}

// manage changes the group as a manager might that has a stale view of it, and knows nothing of who is alive.
func (w *world) manage() {
	g := w.versions[max(0, len(w.versions)-1-w.random.IntN(2))]
	next, ok, some := g, true, pick(w, g.Copies)
	switch kind := w.random.IntN(8); {
	case kind < 4:
		if w.promoteAny {
			g.InSync = g.Copies
		}
		if next, ok = g.FailOver(some); ok && w.promoteAny {
			next.InSync = []ID{some}
		}
	case kind < 6:
		next = g.HandOver(some)
	case kind == 6 && len(g.Copies) > 2:
		next, ok = g.Without(some)
	case len(g.Copies) < 4:
		next = g.With(w.add().id)
	}
	if ok {
		w.transmit(func() { w.swap(next) })
	}
}

// add makes a copy, which may take over the data of one that has been removed.
func (w *world) add() *process {
	p := &process{id: ID(fmt.Sprint("copy-", len(w.processes))), disk: disk{w: w, ops: history{}, acknowledged: -1, floor: -1}}
	if len(w.processes) > 0 {
		if old := pick(w, w.processes); !slices.Contains(w.stored.Copies, old.id) {
			p.disk, p.ops = old.disk, maps.Clone(old.ops)
		}
	}
	w.processes = append(w.processes, p)
	return p
}

func (w *world) step() {
	p := w.process(pick(w, w.versions[max(0, len(w.versions)-1-w.random.IntN(3))].Copies))
	switch n := w.random.IntN(1000); {
	case n < 600 && len(w.events) > 0:
		at := len(w.events) - 1 - min(w.random.IntN(len(w.events)), w.random.IntN(len(w.events))) // some are very late
		event := w.events[at]
		w.events = slices.Delete(w.events, at, at+1)
		event()
	case n < 700:
		w.observe(p, w.versions[max(0, len(w.versions)-1-w.random.IntN(2))])
	case n < 790:
		w.propose(p)
	case n < 900 && !w.calm:
		w.begin(p, w.random.IntN(3))
	case n < 960 && p.primary != nil:
		if p.primary.Wake(); w.chance(0.1) {
			p.primary.LetGo()
		}
	case n < 985:
		p.down = false
	case n < 989 && !w.calm:
		w.crash(p)
	case !w.calm:
		w.manage()
	}
	w.pump(p)
}

func (w *world) check() {
	for _, id := range w.stored.InSync {
		ops := w.process(id).ops
		for n, value := range w.committed {
			if got, has := ops[n]; !has || got != value {
				w.violate("%s is in sync, and lacks the acknowledged operation %d", id, n)
			}
		}
	}
}

func (w *world) converged() bool {
	primary := w.process(w.stored.Primary)
	return len(w.stored.InSync) == len(w.stored.Copies) && primary.primary != nil && len(primary.calls)+len(primary.unsynced) == 0 &&
		!slices.ContainsFunc(w.stored.Copies, func(id ID) bool { return !maps.Equal(w.process(id).ops, primary.ops) })
}

// simulate returns the invariant that a seed breaks, if any.
func simulate(seed uint64, with flaws, seen map[string]int) (broken violation) {
	defer func() {
		if r := recover(); r != nil {
			broken = r.(violation) //nolint:errcheck,forcetypeassert // any other panic goes on
		}
	}()
	w := &world{flaws: with, random: rand.New(rand.NewPCG(seed, 7)), committed: history{}, reigns: map[int64]bool{}, seen: seen}
	first := w.add()
	first.term, w.stored = 1, NewGroup(first.id)
	for range 1 + seed%3 {
		w.stored = w.stored.With(w.add().id)
	}
	w.versions = []Group{w.stored}
	for i := range 1500 {
		if w.step(); i%8 == 0 {
			w.check()
		}
	}
	w.calm = true
	for i := 0; !w.converged(); i++ {
		if i == 20_000 {
			w.violate("the copies do not become equal and in sync: %+v", w.stored)
		}
		w.step()
	}
	w.check()
	seen["term"] += len(w.reigns)
	return ""
}

func TestSimulation(t *testing.T) {
	seeds, seen := 300, map[string]int{}
	if os.Getenv("TEST_FULL") != "" {
		seeds = 10_000
	}
	for seed := range uint64(seeds) {
		if broken := simulate(seed, flaws{}, seen); broken != "" {
			t.Fatalf("seed %d: %s", seed, broken)
		}
	}
	t.Log(seen)
	for _, event := range []string{"answer", "install", "replay", "rollback", "term"} {
		if seen[event] < seeds/4 {
			t.Errorf("only %d times in %d seeds: %s", seen[event], seeds, event)
		}
	}
}

func TestSimulationFindsEachBrokenRule(t *testing.T) {
	for name, with := range map[string]flaws{
		"an old primary is not fenced":              {noFencing: true},
		"a copy out of sync is promoted":            {promoteAny: true},
		"a primary leaves a copy out before asking": {dropWithoutAsking: true},
		"a replica keeps what its primary lacks":    {noRollBack: true},
	} {
		seed, broken := uint64(0), violation("")
		for ; broken == "" && seed < 1000; seed++ {
			broken = simulate(seed, with, map[string]int{})
		}
		if t.Logf("%s: seed %d: %s", name, seed-1, broken); broken == "" {
			t.Errorf("it goes unnoticed that %s", name)
		}
	}
}
