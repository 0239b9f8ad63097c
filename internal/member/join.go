package member

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"time"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/peer"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/replication"
)

// A member's data folder has this folder, and there a file with the UUID of the cluster that it has joined.
const folder, joinedFile = "cluster", "joined"

var joinedFormat = vfs.Format{Magic: "shardsmith member", Version: 1}

// joinedCluster returns the UUID, or "".
func joinedCluster(dir vfs.Dir) (string, error) {
	uuid, err := joinedFormat.Read(dir, joinedFile)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(uuid), err
}

// CheckLone refuses the data folder of a member, whose shards a lone node would take for whole and current.
func CheckLone(data vfs.Dir) error {
	if names, _ := data.Sub(folder).List(); len(names) > 0 {
		return fmt.Errorf("%s is the data folder of a cluster's node, which starts only with the address that it has for its peers", data.Path(""))
	}
	return nil
}

func (m *Member) takeSeat(data vfs.Dir) error {
	if err := errors.Join(data.Mkdir(folder), data.Sync()); err != nil {
		return err
	}
	uuid, err := joinedCluster(m.dir)
	if err != nil {
		return err
	}
	whoIsThere.Serve(m.network, func(_ context.Context, _ *peer.None, id *string) error { *id = m.ID(); return nil })
	seat := Seat{
		Cluster: m.opts.Cluster, Node: m.ID(), Listen: m.opts.Listener.Addr().String(), Address: m.opts.Self.PeerAddress,
		Seeds: m.opts.Seeds, Joined: uuid != "", HasData: len(m.Host.Meta().State().Indices) > 0,
		Identity: m.opts.Identity, Network: m.network, Log: m.log,
		Known: func() (addresses []string) {
			for _, other := range m.State().UpMembers() {
				addresses = append(addresses, other.PeerAddress)
			}
			return addresses
		},
	}
	if m.opts.Path != "" {
		seat.Dir = filepath.Join(m.opts.Path, folder)
	}
	m.session, err = m.opts.Consensus.Seat(seat)
	return err
}

// whoIsThere returns the id of the node at an address.
var whoIsThere peer.Method[peer.None, string] = "node/id"

// checkAddress fails if another node answers where this one is to be reached, since joining would put that one out.
func (m *Member) checkAddress() error {
	ctx, cancel := context.WithTimeout(m.ctx, time.Second)
	defer cancel()
	self, id := m.opts.Self, ""
	if err := whoIsThere.Call(ctx, m.network, peer.Address{HostPort: self.PeerAddress}, new(peer.None), &id); err == nil && id != self.ID {
		return Fatal{fmt.Errorf("another node is running at %s, where the peers list [%s]: give this one a name of its own", self.PeerAddress, self.Name)}
	}
	return nil
}

// join returns once the state has the node, or with a fatal error.
func (m *Member) join() error {
	for complained := time.Now(); ; parallel.Sleep(m.ctx, 100*time.Millisecond) {
		err := m.checkAddress()
		if err == nil {
			err = m.session.Join(m.ctx)
		}
		if err == nil {
			err = m.enrol()
		}
		if _, fatal := errors.AsType[Fatal](err); err == nil || fatal || m.ctx.Err() != nil {
			return err
		}
		if time.Since(complained) > 5*time.Second {
			complained = time.Now()
			m.log.Warn("the node is waiting to join its cluster", "cause", err)
		}
	}
}

func (m *Member) enrol() error {
	uuid, err := joinedCluster(m.dir)
	if err != nil {
		return Fatal{err}
	}
	ctx, cancel := context.WithTimeout(m.ctx, 3*time.Second)
	defer cancel()
	state, err := m.change(ctx, func(s *meta.State) error {
		if uuid != "" && uuid != s.ClusterUUID {
			return Fatal{fmt.Errorf("the data folder belongs to the cluster %s, and its peers are of another (%s)", uuid, cmp.Or(s.ClusterUUID, "a new one"))}
		}
		if uuid == "" && s.Members[m.ID()] == nil {
			if err := m.bringData(s); err != nil {
				return Fatal{fmt.Errorf("the node's data cannot join the cluster: %w\nIt is unchanged. Free that name in the cluster and start the node again, "+
					"or remove %s to serve the data without peers", err, m.dir.Path(""))}
			}
		}
		return m.register(s)
	})
	if err == nil && uuid == "" {
		err = vfs.Replace(m.dir, joinedFile, joinedFormat.Encode([]byte(state.ClusterUUID)))
	}
	return err
}

// bringData adds what the node has had as a lone one.
func (m *Member) bringData(s *meta.State) error {
	own := m.Host.Meta().State()
	if err := m.Host.Damage(); err != nil {
		return err
	}
	s.ClusterUUID = cmp.Or(s.ClusterUUID, own.ClusterUUID)
	s.AddGlobal(own)
	for _, x := range own.Indices {
		if s.Placements[x.UUID] != nil {
			continue
		}
		if err := s.AddIndex(x); err != nil {
			return err
		}
		for range x.Shards() {
			group := replication.NewGroup(meta.NewCopy(m.ID()))
			s.Placements[x.UUID] = append(s.Placements[x.UUID], meta.Placement{Group: group, Loss: "CLUSTER_RECOVERED", Since: time.Now()})
		}
	}
	return nil
}

// register enters the node as up. It takes the place of one that had its address, or of one of its name that is gone.
func (m *Member) register(s *meta.State) error {
	self := m.opts.Self
	maps.DeleteFunc(s.Members, func(id string, other *meta.Member) bool {
		return id != self.ID && (other.PeerAddress == self.PeerAddress || other.Name == self.Name && !other.Up())
	})
	for _, other := range s.Members {
		if other.Name == self.Name && other.ID != self.ID {
			return fmt.Errorf("the node at %s has the name [%s] too", other.PeerAddress, self.Name)
		}
	}
	self.Full, self.Entered = m.Host.Full(), s.Version
	if was := s.Members[self.ID]; was.Up() && was.Started.Equal(self.Started) {
		self.Entered = was.Entered
	}
	s.Members[self.ID] = &self
	return nil
}
