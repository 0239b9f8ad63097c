package consensus_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/clustertest"
	"github.com/shardsmith/shardsmith/internal/consensus"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/member"
	"github.com/shardsmith/shardsmith/internal/peer"
)

// seat returns the session of a node that listens for others. Its log goes to a writer.
func seat(t *testing.T, s member.Seat, secret string, log io.Writer) (session member.Session, stop func()) {
	identity, err := peer.NewIdentity("", strings.Repeat(secret, peer.MinSecret))
	expect.Success(t, err)
	s.Listen, s.Identity, s.Log = s.Address, identity, slog.New(slog.NewTextHandler(log, nil))
	s.Known, s.Network = func() []string { return []string{s.Address} }, peer.New(peer.Options{TLS: identity.TLS, Log: s.Log})
	session, err = consensus.Embedded{}.Seat(s)
	expect.Success(t, err)
	listener, err := net.Listen("tcp", s.Address)
	expect.Success(t, err)
	s.Network.Listen(listener)
	stop = func() { session.Close(); s.Network.Close() }
	t.Cleanup(stop)
	return session, stop
}

// joinUntil tries to join, each time for so long, until the error has a text, or with "" there is none.
func joinUntil(t *testing.T, e member.Session, patience time.Duration, text string) {
	t.Helper()
	for try := 0; ; try++ {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		err := e.Join(ctx)
		if cancel(); (err == nil) == (text == "") && strings.Contains(fmt.Sprint(err), text) {
			return
		} else if try == 20 {
			t.Fatal(err)
		}
	}
}

func TestALearnerThatRestartsBecomesAVoter(t *testing.T) {
	t.Parallel()
	a := member.Seat{Node: "a", Dir: t.TempDir(), Address: clustertest.FreePorts(t)}
	founder, _ := seat(t, a, "s", io.Discard)
	joinUntil(t, founder, time.Minute, "")
	b := member.Seat{Node: "b", Dir: t.TempDir(), Address: clustertest.FreePorts(t), Seeds: []string{a.Address}}
	learner, stop := seat(t, b, "s", io.Discard)
	expect.Success(t, consensus.Learn(t.Context(), learner, consensus.ClientOf(founder)))
	stop()
	voter, stop := seat(t, b, "s", io.Discard)
	joinUntil(t, voter, time.Minute, "")
	list, err := consensus.ClientOf(founder).MemberList(t.Context())
	if err != nil || len(list.Members) != 2 || list.Members[0].IsLearner || list.Members[1].IsLearner {
		t.Errorf("got %+v, %v", list, err)
	}

	stop()
	stranger, _ := seat(t, b, "x", io.Discard)
	joinUntil(t, stranger, 50*time.Millisecond, "name and secret")
}

func TestANodeThatCannotTakeASeatSaysSo(t *testing.T) {
	t.Parallel()
	a := member.Seat{Node: "a", Dir: t.TempDir(), Address: clustertest.FreePorts(t)}
	founder, _ := seat(t, a, "s", io.Discard)
	joinUntil(t, founder, time.Minute, "")
	b := member.Seat{Node: "b", Dir: t.TempDir(), Address: clustertest.FreePorts(t), Seeds: []string{a.Address}}
	own := netip.MustParseAddrPort(b.Address)
	taken, err := net.Listen("tcp", netip.AddrPortFrom(own.Addr(), own.Port()+2).String())
	expect.Success(t, err)
	defer func() { _ = taken.Close() }()
	var log strings.Builder
	client, _ := seat(t, b, "s", &log)
	joinUntil(t, client, time.Minute, "two ports above")
	// etcd derives a member's id from its address and the second, and takes no removed id back.
	for start := time.Now(); !strings.Contains(log.String(), "two ports above"); time.Sleep(100 * time.Millisecond) {
		if client.Tend(t.Context(), nil); time.Since(start) > time.Minute {
			t.Fatal(log.String())
		}
	}
}
