package consensus

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/transport"
	etcd "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/shardsmith/shardsmith/internal/member"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/peer"
	"github.com/shardsmith/shardsmith/internal/vfs"
)

// Embedded is an etcd inside the nodes. The first three are its voters, and later ones its clients,
// of which one takes the place of a voter that is gone for good.
type Embedded struct{}

// A voter's folder has these. The mark says that it may start by itself. It comes before the node is promoted,
// since the others may have no majority without it from then on.
const dataFolder, voterMark, certFile, keyFile = "etcd", "voter", "etcd-cert.pem", "etcd-key.pem"

// etcd takes the two ports above the node's own.
const clientPort, raftPort = 1, 2

type embedded struct {
	member.Seat
	log

	server *embed.Etcd                           // nil unless it runs; used only by Join, Tend and Close, which take turns
	voter  atomic.Pointer[etcdserver.EtcdServer] // the same, once it votes
	seated time.Time
	// patience is how long it last waited to be added as a learner.
	patience time.Duration
	// missing has, by name, since when a voter has not been up.
	missing map[string]time.Time

	mu        sync.Mutex
	endpoints []string // of the voters, as far as they are known
	promised  string   // the node that may found the cluster
}

// Seat implements [member.Consensus].
func (Embedded) Seat(s member.Seat) (member.Session, error) {
	if s.Dir == "" {
		return nil, errors.New("a node with an embedded etcd needs a data folder")
	}
	if err := checkPorts(s); err != nil {
		return nil, err
	}
	if s.Identity == nil { // on loopback. With TLS even so, a secret can be added later, and no web page gets in.
		s.Identity, _ = peer.NewIdentity(s.Cluster, strings.Repeat("-", peer.MinSecret))
	}
	e := &embedded{Seat: s, log: log{prefix: prefixOf(s), compacts: true}, seated: time.Now(), missing: map[string]time.Time{}}
	if e.has(voterMark) {
		e.endpoints = []string{urlOf(e.Address, clientPort).String()}
	}
	ask.Serve(s.Network, e.answer)
	return e, e.recallPromise()
}

func (e *embedded) path(name string) string { return filepath.Join(e.Dir, name) }

func (e *embedded) has(name string) bool {
	_, err := os.Stat(e.path(name))
	return err == nil
}

func urlOf(address string, offset int) *url.URL {
	host, port, _ := net.SplitHostPort(address)
	number, _ := strconv.Atoi(port)
	return &url.URL{Scheme: "https", Host: net.JoinHostPort(host, strconv.Itoa(number+offset))}
}

// start runs etcd. initial lists the members, and matters only without data.
func (e *embedded) start(state, initial string) (err error) {
	for name, content := range map[string][]byte{certFile: e.Identity.CertPEM, keyFile: e.Identity.KeyPEM} {
		if old, _ := os.ReadFile(e.path(name)); !slices.Equal(old, content) {
			err = errors.Join(err, os.WriteFile(e.path(name), content, 0o600))
		}
	}
	if err != nil {
		return err
	}
	c := embed.NewConfig()
	c.Name, c.Dir = e.Node, e.path(dataFolder)
	c.ListenClientUrls, c.AdvertiseClientUrls = []url.URL{*urlOf(e.Listen, clientPort)}, []url.URL{*urlOf(e.Address, clientPort)}
	c.ListenPeerUrls, c.AdvertisePeerUrls = []url.URL{*urlOf(e.Listen, raftPort)}, []url.URL{*urlOf(e.Address, raftPort)}
	c.ClusterState, c.InitialCluster, c.InitialClusterToken = state, initial, meta.NewUUID()
	c.PeerTLSInfo = transport.TLSInfo{
		CertFile: e.path(certFile), KeyFile: e.path(keyFile), TrustedCAFile: e.path(certFile),
		ClientCertAuth: true, SkipClientSANVerify: true, ServerName: peer.ServerName,
	}
	c.ClientTLSInfo, c.TlsMinVersion, c.EnableGRPCGateway = c.PeerTLSInfo, "TLS1.3", false
	c.TickMs, c.ElectionMs = 50, 1000
	c.StrictReconfigCheck = false // it would hold up each join by seconds, and a learner comes first anyway
	c.AutoCompactionMode, c.AutoCompactionRetention = embed.CompactorModeRevision, "100"
	c.SnapshotCount, c.SnapshotCatchUpEntries, c.MaxWalFiles = 2000, 500, 2
	c.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.New(zapcore.NewCore(
		zapcore.NewConsoleEncoder(zapcore.EncoderConfig{MessageKey: "message"}), zapcore.AddSync(e), zapcore.DPanicLevel)))
	if e.server, err = embed.StartEtcd(c); err != nil {
		e.server = nil
		return fmt.Errorf("start etcd on the two ports above %s: %w", e.Listen, err)
	}
	return nil
}

// Write takes what etcd says before it ends the process.
func (e *embedded) Write(line []byte) (int, error) {
	e.Log.Error("etcd cannot go on", "cause", strings.TrimSpace(string(line)))
	return len(line), nil
}

func (e *embedded) own() string { return e.Node + "=" + urlOf(e.Address, raftPort).String() }

// mark ends etcd again if it fails.
func (e *embedded) mark() error {
	err := vfs.Replace(vfs.Folder(e.Dir), voterMark, nil)
	if err != nil {
		e.stop()
	}
	return err
}

func (e *embedded) dial(endpoints ...string) error {
	return e.connect(etcd.Config{Endpoints: endpoints, TLS: e.Identity.TLS})
}

func (e *embedded) know(endpoints []string) (news bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	slices.Sort(endpoints)
	news, e.endpoints = !slices.Equal(e.endpoints, endpoints), endpoints
	return news
}

func (e *embedded) stop() {
	if e.use(nil); e.server != nil {
		e.voter.Store(nil)
		e.server.Server.Stop() // first, or else requests that wait for it would hold up the rest
		e.server.Close()
		e.server = nil
	}
}

// Close implements [member.Session].
func (e *embedded) Close() { e.stop() }

// Join implements [member.Session]. A node that is to be a voter becomes one first, so that a cluster which shows three nodes survives the loss of one.
func (e *embedded) Join(ctx context.Context) error {
	if e.server != nil && e.hasStopped() { // as when it has been replaced
		e.stop()
		if err := os.Remove(e.path(voterMark)); err != nil && e.has(voterMark) {
			return err
		}
	}
	if e.server == nil && e.has(voterMark) {
		if err := e.start(embed.ClusterStateFlagExisting, e.own()); err != nil {
			return member.Fatal{Err: err}
		}
	}
	if e.voter.Load() != nil {
		return nil
	} else if e.server != nil {
		return e.vote(ctx)
	}
	endpoints, err := e.discover(ctx)
	if err != nil {
		return err
	} else if endpoints == nil {
		return e.found(ctx)
	}
	if e.know(endpoints) || e.client.Load() == nil {
		if err := e.dial(endpoints...); err != nil {
			return err
		}
	}
	return e.seekSeat(ctx, nil)
}

func (e *embedded) hasStopped() bool {
	select {
	case <-e.server.Server.StopNotify():
		return true
	default:
		return false
	}
}

// found makes a new etcd of this node alone.
func (e *embedded) found(ctx context.Context) error {
	if err := os.RemoveAll(e.path(dataFolder)); err != nil { // of a try that nobody was told of
		return err
	}
	if err := e.start(embed.ClusterStateFlagNew, e.own()); err != nil {
		return member.Fatal{Err: err}
	}
	if err := e.mark(); err != nil {
		return err
	}
	e.Log.Info("founding the cluster")
	return e.vote(ctx)
}
