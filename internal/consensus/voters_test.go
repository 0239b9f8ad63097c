package consensus_test

import (
	"log/slog"
	"testing"

	"github.com/shardsmith/shardsmith/internal/clustertest"
	"github.com/shardsmith/shardsmith/internal/consensus"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/member"
	"github.com/shardsmith/shardsmith/internal/peer"
)

func TestALearnerThatRestartsBecomesAVoter(t *testing.T) {
	seat := func(name, dir, address string) member.Session {
		session, err := consensus.Embedded{}.Seat(member.Seat{
			Node: name, Dir: dir, Listen: address, Address: address, Known: func() []string { return nil },
			Network: peer.New(peer.Options{}), Log: slog.New(slog.DiscardHandler),
		})
		expect.Success(t, err)
		t.Cleanup(session.Close)
		return session
	}
	join := func(e member.Session) {
		for try := 0; ; try++ {
			if err := e.Join(t.Context()); err == nil {
				return
			} else if try == 20 {
				t.Fatal(err)
			}
		}
	}
	founder := seat("a", t.TempDir(), clustertest.FreePorts(t))
	join(founder)
	dir, address := t.TempDir(), clustertest.FreePorts(t)
	learner := seat("b", dir, address)
	expect.Success(t, consensus.Learn(t.Context(), learner, consensus.ClientOf(founder)))
	learner.Close()
	join(seat("b", dir, address))
	list, err := consensus.ClientOf(founder).MemberList(t.Context())
	if err != nil || len(list.Members) != 2 || list.Members[0].IsLearner || list.Members[1].IsLearner {
		t.Errorf("got %+v, %v", list, err)
	}
}
