package consensus

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	etcd "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/raft/v3/raftpb"

	"github.com/shardsmith/shardsmith/internal/member"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/parallel"
)

const (
	voters = 3
	// A voter gives way to a client when it has been away for awayFor, or has not been in the cluster for unknownFor.
	awayFor, unknownFor = time.Minute, 10 * time.Second
)

var errSeatTaken = errors.New("another node is becoming a voter")

// Tend implements [member.Session].
func (e *embedded) Tend(ctx context.Context, state *meta.State) {
	var err error
	switch {
	case e.server == nil && e.client.Load() != nil:
		if err = e.seekSeat(ctx, state); err != nil && e.server == nil {
			err = e.Join(ctx) // the voters may be others by now
		}
	case e.server == nil || e.hasStopped() || e.voter.Load() == nil:
		err = e.Join(ctx)
	default:
		err = e.announce(ctx)
	}
	if _, lasts := errors.AsType[member.Fatal](err); lasts {
		e.Log.Error("the node cannot take a free seat among the voters", "error", err)
	} else if err != nil && ctx.Err() == nil {
		e.Log.Debug("etcd's voters cannot be tended", "error", err)
	}
}

// Miss implements [member.Session]. If etcd's leader is the one voter that is missed, the first of the others stands for election
// at once, as it would if the leader handed over. Raft's safety does not depend on when an election begins.
func (e *embedded) Miss(ctx context.Context, nodes []string) {
	server := e.voter.Load()
	if server == nil {
		return
	}
	own, leader := uint64(server.MemberID()), uint64(server.Leader())
	var missed, others []uint64
	for _, m := range server.Cluster().Members() { // in order of id
		if slices.Contains(nodes, m.Name) {
			missed = append(missed, uint64(m.ID))
		} else if !m.IsLearner {
			others = append(others, uint64(m.ID))
		}
	}
	if slices.Equal(missed, []uint64{leader}) && len(others) > 1 && others[0] == own {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = server.Process(ctx, &raftpb.Message{Type: raftpb.MsgTimeoutNow.Enum(), From: &leader, To: &own}) // or else its timer begins one
	}
}

// announce tells the others of a voter's new address.
func (e *embedded) announce(ctx context.Context) error {
	server, own := e.server.Server, []string{urlOf(e.Address, raftPort).String()}
	if self := server.Cluster().Member(server.MemberID()); self == nil || slices.Equal(self.PeerURLs, own) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	_, err := e.client.Load().MemberUpdate(ctx, uint64(server.MemberID()), own)
	return err
}

// seekSeat makes a client a voter if there is room, or a voter is gone by a state, which may be nil.
func (e *embedded) seekSeat(ctx context.Context, state *meta.State) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	quick, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	list, err := persist(quick, &e.log, func(ctx context.Context, c *etcd.Client) (*etcd.MemberListResponse, error) { return c.MemberList(ctx) })
	if err != nil {
		return err
	}
	client, seated, learning := e.client.Load(), 0, false
	var endpoints []string
	for _, m := range list.Members {
		switch here := m.Name == e.Node || slices.Contains(m.PeerURLs, urlOf(e.Address, raftPort).String()); {
		case here || e.isGone(m, state):
			e.Log.Info("removing a voter that is gone", "address", m.PeerURLs)
			if _, err := client.MemberRemove(ctx, m.ID); err != nil {
				return err
			}
			return e.seekSeat(ctx, nil)
		case m.IsLearner:
			learning = true
		default:
			seated, endpoints = seated+1, append(endpoints, m.ClientURLs...)
		}
	}
	if len(endpoints) > 0 && e.know(endpoints) {
		client.SetEndpoints(endpoints...)
	}
	if err := os.RemoveAll(e.path(dataFolder)); err != nil || seated >= voters {
		return err
	} else if learning {
		return errSeatTaken
	}
	if err := e.learn(ctx, client); err != nil {
		return err
	}
	return e.vote(ctx)
}

func (e *embedded) isGone(m *etcdserverpb.Member, state *meta.State) bool {
	name := strings.Join(m.PeerURLs, " ")
	var node *meta.Member
	if state != nil {
		node = state.Members[m.Name]
	}
	if node.Up() || state == nil && !m.IsLearner {
		delete(e.missing, name)
		return false
	}
	if e.missing[name].IsZero() {
		e.missing[name] = time.Now()
	}
	return time.Since(e.missing[name]) > awayFor || node == nil && time.Since(e.missing[name]) > unknownFor
}

// learn joins as a learner, of which etcd has one at a time.
func (e *embedded) learn(ctx context.Context, client *etcd.Client) (err error) {
	// Raft drops a change of the voters without a word while another node's is under way. If this one does come through late, the next try undoes it.
	e.patience = min(max(2*e.patience, time.Second), 8*time.Second)
	bounded, cancel := context.WithTimeout(ctx, e.patience)
	defer cancel()
	added, err := client.MemberAddAsLearner(bounded, []string{urlOf(e.Address, raftPort).String()})
	if err != nil {
		return err
	}
	var initial []string
	for _, m := range added.Members {
		if m.ID == added.Member.ID {
			initial = append(initial, e.own())
		} else {
			initial = append(initial, m.Name+"="+m.PeerURLs[0])
		}
	}
	if len(initial) > voters {
		err = errSeatTaken
	} else if err = e.start(embed.ClusterStateFlagExisting, strings.Join(initial, ",")); err != nil && strings.Contains(err.Error(), "bind:") {
		err = member.Fatal{Err: err}
	}
	if err != nil {
		_, _ = client.MemberRemove(ctx, added.Member.ID) // or else the next try does
		return err
	}
	return e.mark()
}

// vote has a learner promoted. The node then asks only its own etcd, which answers just as long as it is with the majority.
func (e *embedded) vote(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	server := e.server.Server
	select {
	case <-server.ReadyNotify(): // only now does it know what it is
	case <-server.StopNotify():
		return errors.New("the node is no longer one of etcd's voters")
	case <-ctx.Done():
		return errors.Join(errors.New("too few of etcd's voters answer"), e.checkFolder(), e.whySilent(ctx))
	}
	for self := server.MemberID(); ; parallel.Sleep(ctx, 25*time.Millisecond) {
		if m := server.Cluster().Member(self); m != nil && !m.IsLearner {
			break
		}
		if _, err := server.PromoteMember(ctx, uint64(self)); err != nil && ctx.Err() != nil {
			return fmt.Errorf("become one of etcd's voters: %w", err)
		}
	}
	e.know([]string{urlOf(e.Address, clientPort).String()})
	local := urlOf(e.Listen, clientPort)
	if net.ParseIP(local.Hostname()).IsUnspecified() {
		local.Host = net.JoinHostPort("localhost", local.Port())
	}
	err := e.dial(local.String())
	if err == nil {
		e.voter.Store(server)
		e.Log.Info("the node is a voter")
	}
	return err
}

// checkFolder fails if the voter's data is that of a node which the peers list at another address.
func (e *embedded) checkFolder() error {
	self := e.server.Server.Cluster().Member(e.server.Server.MemberID())
	for _, seed := range e.Seeds {
		if self != nil && slices.Contains(self.PeerURLs, urlOf(seed, raftPort).String()) {
			return fmt.Errorf("the data folder is that of the node at %s: give each node its own", seed)
		}
	}
	return nil
}

// whySilent asks the listed nodes once a wait has timed out, as etcd does not tell a wrong secret from a node that is down.
func (e *embedded) whySilent(expired context.Context) (err error) {
	if errors.Is(expired.Err(), context.DeadlineExceeded) {
		_, err = e.poll(context.WithoutCancel(expired), e.Seeds, question{})
	}
	return err
}
