package member

import (
	"context"
	"errors"
	"time"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/peer"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/internal/wire"
	"github.com/shardsmith/shardsmith/replication"
)

// groupLink is the transport and the arbiter of one shard's copy.
type groupLink struct {
	*Member
	shard shards.ID
}

var errGone = errors.New("the index has been deleted")

// Swap implements [replication.Arbiter].
func (l groupLink) Swap(ctx context.Context, next replication.Group) (replication.Group, error) {
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	state, err := l.change(ctx, func(s *meta.State) error {
		if p := s.Placement(l.shard.Index, l.shard.Shard); p != nil && p.Version+1 == next.Version {
			swapped := *p
			swapped.Group = next
			s.Place(l.shard.Index, l.shard.Shard, swapped)
		}
		return nil
	})
	if err != nil {
		return next, err
	}
	if p := state.Placement(l.shard.Index, l.shard.Shard); p != nil {
		return p.Group, nil
	}
	return next, errGone
}

// replicaTimeout is for a replica whose node answers heartbeats while its disk hangs. A copy's last message opens all of its files.
const replicaTimeout = 2 * time.Minute

var replicate peer.Method[replicaRequest, replicaReply] = "shard/replicate"

// Send implements [replication.Transport].
func (l groupLink) Send(ctx context.Context, to replication.ID, m *replication.Message) (replication.Reply, error) {
	needs, err := l.Host.NeedsOf(l.shard, m)
	state := l.State()
	node := state.Members[meta.NodeOf(to)]
	if !node.Up() || err != nil {
		return replication.Reply{}, peer.ErrUnreachable
	}
	ctx, cancel := context.WithTimeout(ctx, replicaTimeout)
	defer cancel()
	var reply replicaReply
	err = replicate.Call(ctx, l.network, addressOf(node), &replicaRequest{l.shard, to, state.Version, needs, m}, &reply)
	return replication.Reply(reply), err
}

// receive does not wait for the host to follow the primary's whole state. That may take a pause, for which
// the writers here would have to end, and they may be waiting for the other node in turn.
func (m *Member) receive(ctx context.Context, r *replicaRequest, reply *replicaReply) error {
	knows := func(*meta.State) bool {
		x := m.Host.Described(r.Index)
		return x != nil && x.Version >= r.needs.Version
	}
	if !knows(nil) {
		if err := m.read(ctx, r.stateVersion); err != nil {
			return err
		}
		state := m.State()
		m.advance(ctx, state, r.ID) // or else the host follows in its own time
		if err := m.awaitHost(ctx, func(s *meta.State) bool { return knows(s) || s.Version >= state.Version }); err != nil {
			return err
		}
	}
	// A copy that has only just been placed here is about to open.
	for start := time.Now(); ; parallel.Sleep(ctx, 2*time.Millisecond) {
		p := m.followed.Load().Placement(r.Index, r.Shard)
		answer, err := m.Host.Receive(r.ID, r.to, r.message, r.needs.Rules, p != nil && p.IsInSync(r.to))
		if *reply = replicaReply(answer); !shards.IsElsewhere(err) || time.Since(start) > pollEvery || ctx.Err() != nil {
			return err
		}
	}
}

type replicaRequest struct {
	shards.ID
	to           replication.ID
	stateVersion int64
	needs        shards.Needs
	message      *replication.Message
}

func (r *replicaRequest) AppendBinary(dst []byte) ([]byte, error) {
	dst = wire.AppendSized(wire.AppendSized(dst, r.Index), r.to)
	return r.message.AppendBinary(wire.Append(dst, int64(r.Shard), r.stateVersion, r.needs.Version, r.needs.Rules))
}

func (r *replicaRequest) ReadBinary(data []byte) error {
	in := wire.Reader{Rest: data}
	r.Index, r.to, r.Shard, r.stateVersion = in.Text(), replication.ID(in.Text()), int(in.Number()), in.Number()
	r.needs, r.message = shards.Needs{Version: in.Number(), Rules: in.Number()}, new(replication.Message)
	return r.message.ReadBinary(in.Rest)
}

type replicaReply replication.Reply

func (r *replicaReply) AppendBinary(dst []byte) ([]byte, error) {
	return wire.Append(dst, int64(r.Verdict), r.Settled), nil
}

func (r *replicaReply) ReadBinary(data []byte) error {
	in := wire.Reader{Rest: data}
	r.Verdict, r.Settled = replication.Verdict(in.Number()), in.Number()
	return in.End()
}
