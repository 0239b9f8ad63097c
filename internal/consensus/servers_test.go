//go:build servers

package consensus_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/clustertest"
	"github.com/shardsmith/shardsmith/internal/consensus"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/member"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/meta/shared"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/server"
)

// realEtcd is a process that ends with its test.
type realEtcd struct {
	t                 *testing.T
	dir, port, url    string
	flags, adminFlags []string
}

// startEtcd speaks TLS if it has a certificate.
func startEtcd(t *testing.T, own *certificate, flags ...string) *realEtcd {
	address := clustertest.FreePorts(t)
	e := &realEtcd{t: t, dir: t.TempDir(), url: "http://" + address, flags: flags}
	if _, e.port, _ = net.SplitHostPort(address); own != nil {
		e.url, e.adminFlags = "https://"+address, []string{"--cacert", own.certFile}
		e.flags = append(flags, "--cert-file", own.certFile, "--key-file", own.keyFile)
	}
	t.Cleanup(func() { e.tool("stop", e.dir) })
	e.restart()
	return e
}

func (e *realEtcd) tool(args ...string) []byte {
	e.t.Helper()
	out, err := exec.Command("../../tools/etcd", args...).CombinedOutput()
	if err != nil {
		e.t.Fatalf("%v: %v: %s", args, err, out)
	}
	return out
}

func (e *realEtcd) restart() {
	e.tool("stop", e.dir)
	e.tool(append([]string{"start", e.port, e.dir}, e.flags...)...)
}

func (e *realEtcd) ctl(command string) []byte {
	e.t.Helper()
	return e.tool(append(append([]string{"ctl", "--endpoints", e.url, "--dial-timeout", "30s", "--command-timeout", "30s"}, e.adminFlags...), strings.Fields(command)...)...)
}

// count returns how many keys of a kind the cluster "c" has.
func (e *realEtcd) count(kind string) int {
	var found struct{ Count int }
	expect.Success(e.t, json.Unmarshal(e.ctl("get --prefix --keys-only -w json /shardsmith/c/"+kind+"/"), &found))
	return found.Count
}

// certificate is for 127.0.0.1, and its own authority.
type certificate struct {
	certFile, keyFile string
	pair              tls.Certificate
	pool              *x509.CertPool
}

func newCertificate(t *testing.T, name string) *certificate {
	public, key, err := ed25519.GenerateKey(nil)
	expect.Success(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{{127, 0, 0, 1}}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, public, key)
	expect.Success(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	expect.Success(t, err)
	dir := t.TempDir()
	c := &certificate{certFile: filepath.Join(dir, "cert.pem"), keyFile: filepath.Join(dir, "key.pem"), pool: x509.NewCertPool()}
	expect.Success(t, os.WriteFile(c.certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}), 0o600))
	expect.Success(t, os.WriteFile(c.keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), 0o600))
	c.pair, err = tls.LoadX509KeyPair(c.certFile, c.keyFile)
	expect.Success(t, err)
	c.pool.AddCert(c.pair.Leaf)
	return c
}

// open returns a store that has read the state of a cluster.
func open(ctx context.Context, t *testing.T, e consensus.External, cluster string) (*shared.Store, error) {
	session, err := e.Seat(member.Seat{Cluster: cluster})
	if err != nil {
		return nil, err
	}
	t.Cleanup(session.Close)
	if err := session.Join(ctx); err != nil {
		return nil, err
	}
	var tending sync.WaitGroup
	t.Cleanup(tending.Wait)
	tending.Go(func() {
		for ; t.Context().Err() == nil; parallel.Sleep(t.Context(), time.Second) {
			session.Tend(t.Context(), nil)
		}
	})
	store := shared.New(session)
	_, err = store.Sync(ctx)
	return store, err
}

func mustOpen(t *testing.T, e consensus.External, cluster string) *shared.Store {
	t.Helper()
	store, err := open(bounded(t, time.Minute), t, e, cluster)
	expect.Success(t, err)
	return store
}

func wantRefusal(t *testing.T, e consensus.External, cluster, cause string) {
	t.Helper()
	var err error
	for _, patience := range []time.Duration{time.Second / 2, 10 * time.Second} { // a busy machine may not get as far as the refusal
		if _, err = open(bounded(t, patience), t, e, cluster); err == nil || strings.Contains(err.Error(), cause) {
			break
		}
	}
	expect.Error(t, err, cause)
}

func bounded(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

// tally adds a mark to a setting.
func tally(t *testing.T, s *shared.Store) error {
	_, err := s.Update(bounded(t, time.Minute), func(old, next *meta.State) error {
		next.Transient["marks"] = old.Setting("marks") + "|"
		return nil
	})
	return err
}

// largeConfig has a mapping of so many bytes, which do not compress.
func largeConfig(bytes int) string {
	noise := make([]byte, bytes/2)
	_, _ = rand.Read(noise)
	return `{"mappings":{"_meta":{"noise":"` + hex.EncodeToString(noise) + `"}}}`
}

func TestAClusterAgreesThroughAnExternalEtcd(t *testing.T) {
	t.Parallel()
	own, nodes := newCertificate(t, "etcd"), newCertificate(t, "nodes")
	e := startEtcd(t, own, "--client-cert-auth", "--trusted-ca-file", nodes.certFile, "--enable-grpc-gateway=false")
	urls := []string{e.url}
	wantRefusal(t, consensus.External{URLs: urls, TLS: &tls.Config{RootCAs: own.pool}}, "c", "connection error")
	wantRefusal(t, consensus.External{URLs: urls, TLS: &tls.Config{RootCAs: nodes.pool}}, "c", "unknown authority")

	c := clustertest.Start(t, server.Options{Peers: &server.Peers{
		Etcd: consensus.External{URLs: urls, TLS: &tls.Config{RootCAs: own.pool, Certificates: []tls.Certificate{nodes.pair}}},
	}})
	config := largeConfig(3 << 20)
	c.Nodes["a"].Must("PUT", "/large", config)
	c.Nodes["a"].Must("PUT", "/x", `{"settings":{"number_of_shards":3,"number_of_replicas":1}}`)
	c.Nodes["a"].Must("GET", "/_cluster/health/x?wait_for_status=green", "")
	e.restart()
	c.Await("b", "3", "")
	for id := range 10 {
		c.Nodes["b"].Must("PUT", fmt.Sprint("/x/_doc/", id), `{"n":1}`)
	}
	c.Stop("a")
	c.Prepare("d")
	c.Start("d")
	c.Await("d", "3", "")
	for id := range 10 {
		c.Nodes["d"].Must("GET", fmt.Sprint("/x/_doc/", id), "")
	}
	if noise := c.Nodes["d"].Must("GET", "/large/_mapping", "").Get("large.mappings._meta.noise"); len(noise) != 3<<20 || !strings.Contains(config, noise) {
		t.Errorf("a node that has joined later has %d other bytes of the mapping", len(noise))
	}
}

func TestAPasswordNeedsOnlyItsClustersKeysAndOutlastsARestart(t *testing.T) {
	t.Parallel()
	own := newCertificate(t, "etcd")
	e := startEtcd(t, own, "--bcrypt-cost", "4")
	for _, command := range []string{
		"user add root:root-secret", "user grant-role root root", "user add nodes:hush", "role add c",
		"role grant-permission c --prefix readwrite /shardsmith/c/", "user grant-role nodes c", "auth enable",
	} {
		e.ctl(command)
	}
	access := consensus.External{URLs: []string{e.url}, TLS: &tls.Config{RootCAs: own.pool}, Username: "nodes", Password: "hush"}
	store := mustOpen(t, access, "c")
	expect.Success(t, tally(t, store))
	e.restart() // which forgets the token
	expect.Success(t, tally(t, store))
	if marks := mustOpen(t, access, "c").State().Setting("marks"); marks != "||" {
		t.Errorf("got %q", marks)
	}
	wantRefusal(t, access, "other", "permission denied")
	access.Password = "wrong"
	wantRefusal(t, access, "c", "authentication failed")
	access.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
	wantRefusal(t, access, "c", "unknown authority")
}

func TestEtcdHoldsLittleMoreThanTheState(t *testing.T) {
	t.Parallel()
	const writers, changes, largeChanges, megabytes = 3, 630, 15, 2
	e := startEtcd(t, nil, "--unsafe-no-fsync")
	access := consensus.External{URLs: []string{e.url}}
	var stores []*shared.Store
	for range writers {
		stores = append(stores, mustOpen(t, access, "c"))
	}
	config := largeConfig(megabytes << 20)
	_, err := stores[0].Update(t.Context(), func(_, s *meta.State) error {
		_, err := s.CreateIndex("large", []byte(config), time.Now())
		return err
	})
	expect.Success(t, err)
	asleep := mustOpen(t, access, "c")

	expect.Success(t, parallel.SideBySide(writers, func(i int) (err error) {
		for n := 0; n < changes/writers && err == nil; n++ {
			err = tally(t, stores[i])
		}
		return err
	}))
	if entries := e.count("log"); entries > 256+64 {
		t.Errorf("etcd has %d entries", entries)
	}
	for n := range largeChanges {
		_, err := stores[0].Update(t.Context(), func(_, s *meta.State) error {
			return s.UpdateMapping([]*meta.Index{s.Indices["large"]}, fmt.Appendf(nil, `{"properties":{"f%d":{"type":"long"}}}`, n))
		})
		expect.Success(t, err)
	}
	if chunks := e.count("chunk"); chunks <= megabytes || chunks > 11*(megabytes+1) {
		t.Errorf("etcd has %d chunks", chunks)
	}

	for _, s := range []*shared.Store{asleep, stores[1], mustOpen(t, access, "c")} {
		state, err := s.Sync(bounded(t, time.Minute))
		expect.Success(t, err)
		got, _ := json.Marshal(state.Indices["large"].Config)
		want, _ := json.Marshal(stores[0].State().Indices["large"].Config)
		if marks := len(state.Setting("marks")); marks != changes || state.Version != 1+changes+largeChanges || string(got) != string(want) || len(got) < megabytes<<20 {
			t.Errorf("the version %d has %d marks, and a config of %d bytes", state.Version, marks, len(got))
		}
	}
	if other := mustOpen(t, access, "c2").State(); other.Version != 0 {
		t.Errorf("another cluster has the version %d", other.Version)
	}
	e.ctl("del --prefix /shardsmith/c/")
	_, err = asleep.Sync(bounded(t, time.Minute))
	expect.Error(t, err, "lost the cluster's state")
}
