package protocol

import (
	"errors"

	"github.com/shardsmith/shardsmith/index"
)

// ErrUnfit marks an error of a [Store] that only a new set of files can mend.
var ErrUnfit = errors.New("the copy has to be made again")

// Store is a replica's data. Each change is durable when it returns, and all but Apply happen whole or not at all.
type Store interface {
	Standing() Standing
	// RollBack undoes the operations above a sequence number, and Follow takes on a term.
	RollBack(seqNo int64) error
	Follow(term int64) error
	Apply(ops []index.Operation) error
	Acknowledge(checkpoint, keepFrom int64)
	// Keep takes a [Piece], and Install an [Install].
	Keep(m *Message) error
	Install(m *Message) error
}

// Changes reports whether a message may change a replica's term, and so must be the only one that is being received.
func (m *Message) Changes() bool { return m.Kind == Greeting || m.Kind == Install }

// Receive carries out a message, which may be late or repeated. known is the highest term that the replica has heard of.
func Receive(s Store, known int64, m *Message) (Reply, error) {
	own := s.Standing()
	if m.Term < max(known, own.Term) {
		return Reply{Verdict: Deposed}, nil
	}
	var err error
	switch aligned := own.Term == m.Term; {
	case m.Kind == Piece:
		err = s.Keep(m)
	case m.Kind == Install && (!aligned || own.Settled < m.Checkpoint):
		err = s.Install(m)
	case m.Kind == Install: // late: it has all that the files hold, and must not go back on what it has reported
	case m.Kind == Greeting && own.Term == 0:
		err = ErrUnfit
	case m.Kind == Greeting && !aligned && (own.Term == m.Previous || !m.InSync):
		err = align(s, own, m)
	case !aligned:
		return Reply{Verdict: Unaligned}, nil
	case m.Kind == Operations:
		err = s.Apply(m.Operations)
	}
	if errors.Is(err, ErrUnfit) {
		return Reply{Verdict: NeedsFiles}, nil
	} else if err != nil {
		return Reply{}, err
	}
	settled := s.Standing().Settled
	if m.Kind == Operations || m.Kind == Install {
		s.Acknowledge(min(m.Checkpoint, settled), m.KeepFrom)
	}
	return Reply{Accepted, settled}, nil
}

// align undoes what the primary may lack. A copy of another history than the primary's last keeps only what it knows
// every copy to have had. That may be less than was acknowledged, so it must have left the in-sync set.
func align(s Store, own Standing, m *Message) error {
	keep := own.Acknowledged
	if own.Term == m.Previous {
		keep = m.Shared
	}
	if own.Max > keep {
		if err := s.RollBack(keep); err != nil {
			return err
		}
	}
	return s.Follow(m.Term)
}
