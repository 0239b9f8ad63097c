package protocol

import "slices"

// Task is work for a driver, which reports its end to [Primary.Done] exactly once.
type Task struct {
	To  ID
	Job Job
	// Message is sent as it is, or is the model of a job's messages.
	Message Message
	// From and Until bound the sequence numbers of a replay.
	From, Until int64

	attempt, round int64
}

// Job is the kind of a [Task]. Its reply is the first that does not accept, or else the last.
type Job uint8

// The jobs.
const (
	// Send sends the message.
	Send Job = iota
	// Replay sends operations from the primary's history. If that lacks some, the verdict is [NeedsFiles].
	Replay
	// Copy sends the pieces of the primary's files and, once a barrier has passed them, installs them.
	Copy
)

// Next returns a task, if there is one.
func (p *Primary) Next() (Task, bool) {
	for _, f := range p.followers {
		if t, ok := p.nextFor(f); ok && !p.deposed {
			return t, true
		}
	}
	return Task{}, false
}

func (p *Primary) nextFor(f *follower) (t Task, ok bool) {
	t = Task{To: f.id, attempt: f.number, round: p.round}
	m := &t.Message
	m.Kind, m.Term, m.Checkpoint, m.KeepFrom = Operations, p.group.Term, p.checkpoint, p.keepFrom
	retention := [2]int64{p.checkpoint, p.keepFrom}
	switch {
	case f.phase == toGreet:
		p.attempts++
		f.attempt, t.attempt = attempt{number: p.attempts, phase: greeting}, p.attempts
		m.Kind, m.Previous, m.Shared, m.InSync = Greeting, p.previous, p.shared, f.mayLead()
	case f.phase == toCopy && !f.mayLead():
		f.phase, t.Job, m.Kind, m.Transfer = copying, Copy, Piece, f.number
	case f.phase != streaming:
		return t, false
	case f.toReplay:
		f.toReplay, f.replaying = false, true
		t.Job, t.From, t.Until = Replay, f.settled+1, f.replayTo
	case f.underWay == 0 && (f.queued > 0 || f.sentRound < p.wantedRound || !f.mayBeQuiet && f.told != retention),
		f.underWay < mostMessages && f.queued >= fullBytes:
		f.underWay++
		m.Operations, f.sentRound, f.told, f.mayBeQuiet = f.dequeue(), p.round, retention, true
	default:
		return t, false
	}
	return t, true
}

// Done takes the end of a task: a reply, unless it has failed.
func (p *Primary) Done(t *Task, reply Reply, failed bool) {
	defer p.advance()
	p.deposed = p.deposed || !failed && reply.Verdict == Deposed
	f := p.follower(t.To)
	if f == nil || f.number != t.attempt || f.phase != greeting && f.phase != streaming && f.phase != copying {
		return
	}
	greeted := t.Message.Kind == Greeting
	switch {
	case failed || reply.Verdict == Deposed || t.Job == Copy && reply.Verdict != Accepted || !greeted && reply.Verdict == Unaligned:
		f.lost = true
		f.giveUp(resting)
	case reply.Verdict == Unaligned && f.inSync:
		f.giveUp(unaligned)
	case reply.Verdict == Unaligned:
		f.lost = true
		f.giveUp(resting)
	case reply.Verdict == NeedsFiles:
		f.lost, f.forsaken = false, false
		f.giveUp(toCopy)
	case t.Job == Copy:
		f.giveUp(toGreet)
	case greeted:
		f.lost, f.forsaken, f.settled, f.round = false, false, reply.Settled, max(f.round, t.round)
		f.phase, f.replayTo, f.toReplay, f.sent, f.sentRound = streaming, p.last, reply.Settled < p.last, p.last, t.round
	default:
		if f.settled, f.round = max(f.settled, reply.Settled), max(f.round, t.round); t.Job == Replay {
			f.replaying = false
		} else {
			f.underWay--
		}
		if f.joins() && f.underWay == 0 && f.settled < f.sent { // it has lost some that it took
			f.lost = true
			f.giveUp(resting)
		}
	}
}

func (f *follower) giveUp(next phase) { f.attempt = attempt{number: f.number, phase: next} }

// Sleeps reports whether [Primary.Wake] would have anything to do.
func (p *Primary) Sleeps() bool {
	return !p.deposed && slices.ContainsFunc(p.followers, func(f *follower) bool {
		return f.phase == resting || f.phase == streaming && f.told != [2]int64{p.checkpoint, p.keepFrom}
	})
}

// Wake tries again with the replicas that have failed, and tells the others the checkpoint.
func (p *Primary) Wake() {
	for _, f := range p.followers {
		if f.mayBeQuiet = false; f.phase == resting {
			f.phase = toGreet
		}
	}
}

// Progress says how far the primary has brought a replica.
type Progress struct {
	ID ID
	// Settled is the sequence number up to which it is known to have all operations.
	Settled int64
	// Lost says that its last call has failed, Copying that it is getting files, and Replaying history.
	Lost, Copying, Replaying bool
}

// Progress describes the replicas.
func (p *Primary) Progress() (all []Progress) {
	for _, f := range p.followers {
		all = append(all, Progress{f.id, f.settled, f.lost, f.phase == toCopy || f.phase == copying, f.toReplay || f.replaying})
	}
	return all
}
