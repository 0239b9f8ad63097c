package cli

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/etcd"
)

type peerFlags struct {
	Peers          []string `placeholder:"NODE=HOST:PORT,..." help:"The nodes that found the cluster, or some that are in it."`
	PeerListen     string   `placeholder:"HOST:PORT" help:"The address for other nodes (default: the node's own in --peers). The embedded etcd takes the two ports above it."`
	PeerSecret     string   `xor:"peer-secret" placeholder:"SECRET" help:"What all nodes share, of at least 32 random characters; prefer the variable or the file. Needed beyond loopback."`
	PeerSecretFile string   `xor:"peer-secret" placeholder:"FILE" help:"A file that holds the secret."`

	Etcd             []string `placeholder:"URL" help:"An external etcd, in place of the embedded one."`
	EtcdCA           string   `name:"etcd-ca" placeholder:"FILE" help:"The certificates to trust for it, as PEM."`
	EtcdCert         string   `placeholder:"FILE" help:"The node's certificate for it, as PEM."`
	EtcdKeyFile      string   `placeholder:"FILE" help:"The key of that."`
	EtcdUsername     string   `placeholder:"NAME" help:"The node's user there."`
	EtcdPassword     string   `xor:"etcd-password" placeholder:"SECRET" help:"Its password."`
	EtcdPasswordFile string   `xor:"etcd-password" placeholder:"FILE" help:"A file that holds that password."`
}

// peers returns nil for a lone node.
func (f *peerFlags) peers() (p *server.Peers, err error) {
	p = &server.Peers{Listen: f.PeerListen, Nodes: map[string]string{}, Etcd: etcd.Embedded{}}
	for _, entry := range f.Peers {
		name, address, found := strings.Cut(entry, "=")
		if !found {
			return nil, fmt.Errorf("--peers: %q is not NODE=HOST:PORT", entry)
		} else if _, repeated := p.Nodes[name]; repeated {
			return nil, fmt.Errorf("--peers has the name %q twice", name)
		}
		p.Nodes[name] = address
	}
	if p.Secret, err = secret(f.PeerSecret, f.PeerSecretFile); err != nil {
		return nil, err
	}
	switch {
	case f.PeerSecretFile != "" && p.Secret == "":
		err = fmt.Errorf("%s is empty", f.PeerSecretFile)
	case f.Etcd != nil:
		p.Etcd, err = f.external()
	case f.EtcdCA+f.EtcdCert+f.EtcdKeyFile+f.EtcdUsername+f.EtcdPassword+f.EtcdPasswordFile != "":
		err = errors.New("the flags for an external etcd need --etcd")
	case f.Peers == nil && f.PeerListen == "" && p.Secret != "":
		err = errors.New("a secret for peers needs --peers")
	case f.Peers == nil && f.PeerListen == "":
		return nil, nil
	}
	return p, err
}

func (f *peerFlags) external() (e etcd.External, err error) {
	e = etcd.External{URLs: f.Etcd, Username: f.EtcdUsername}
	if e.Password, err = secret(f.EtcdPassword, f.EtcdPasswordFile); err != nil || f.EtcdCA+f.EtcdCert+f.EtcdKeyFile == "" {
		return e, err
	}
	e.TLS = new(tls.Config)
	if f.EtcdCA != "" {
		trusted, err := os.ReadFile(f.EtcdCA)
		if e.TLS.RootCAs = x509.NewCertPool(); err != nil || !e.TLS.RootCAs.AppendCertsFromPEM(trusted) {
			return e, errors.Join(fmt.Errorf("--etcd-ca: %s holds no certificate", f.EtcdCA), err)
		}
	}
	if f.EtcdCert+f.EtcdKeyFile != "" {
		certificate, err := tls.LoadX509KeyPair(f.EtcdCert, f.EtcdKeyFile)
		if err != nil {
			return e, fmt.Errorf("--etcd-cert and --etcd-key-file: %w", err)
		}
		e.TLS.Certificates = []tls.Certificate{certificate}
	}
	return e, nil
}
