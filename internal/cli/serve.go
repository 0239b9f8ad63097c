package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

type serveCommand struct {
	Data     string   `default:"shardsmith-data" placeholder:"DIR" help:"The folder of the indices (default: ${default})."`
	Listen   string   `default:"127.0.0.1:9200" placeholder:"HOST:PORT" help:"The address (default: ${default}). Any but loopback needs credentials."`
	RepoRoot []string `placeholder:"DIR" help:"The folders, and s3:// or hdfs:// URLs, under which _snapshot may use repositories (default: ${defaultRepo})."`
	Repo     string   `placeholder:"REPO" help:"A build to serve (default: ${defaultRepo}, if that holds one and there is no --repo-root)."`
	NoRepo   bool     `help:"Serve no build."`

	AnalysisDir string `placeholder:"DIR" help:"The folder of the files that settings such as synonyms_path name."`

	Name        string            `group:"Identity" placeholder:"NODE" help:"The node's name (default: the machine's)."`
	ClusterName string            `group:"Identity" placeholder:"NAME" help:"The cluster's name (default: shardsmith)."`
	Attribute   map[string]string `group:"Identity" mapsep:"," placeholder:"K=V" help:"An attribute of the node."`
	Profile     string            `group:"Identity" placeholder:"elasticsearch|opensearch" help:"What it claims to be: Elasticsearch 8.19.0 (the default), OpenSearch 2.19.0, or a version such as opensearch-2.11.1."`
	Publish     string            `group:"Identity" placeholder:"HOST:PORT" help:"The address that it gives to clients which discover nodes."`

	peerFlags     `group:"Cluster"`
	securityFlags `group:"Security"`
	limitFlags    `group:"Limits"`

	LogLevel slog.Level `group:"Logs" default:"info" placeholder:"error|warn|info|debug" help:"How much is logged; debug adds each request (default: ${default})."`
}

func (*serveCommand) Help() string {
	return `Examples:

  shardsmith serve
  shardsmith serve --data /var/lib/shardsmith --repo-root /mnt/snapshots
  shardsmith serve --listen :9200 --password-file pw.txt --tls-cert cert.pem --tls-key-file key.pem
  shardsmith serve --name a --peers a=10.0.0.1:9300,b=10.0.0.2:9300,c=10.0.0.3:9300 --peer-secret-file secret.txt`
}

type securityFlags struct {
	Username         string     `default:"admin" placeholder:"NAME" help:"The user who may read and write (default: ${default})."`
	Password         credential `xor:"password" placeholder:"SECRET" help:"Its password; prefer the variable or the file."`
	PasswordFile     string     `xor:"password" placeholder:"FILE" help:"A file that holds the password."`
	APIKey           credential `xor:"key" placeholder:"SECRET" help:"An API key that may read and write, encoded or as ID:KEY."`
	APIKeyFile       string     `xor:"key" placeholder:"FILE" help:"A file that holds the API key."`
	ReadUsername     string     `default:"reader" placeholder:"NAME" help:"The user who may only read (default: ${default})."`
	ReadPassword     credential `xor:"read-password" placeholder:"SECRET" help:"Its password."`
	ReadPasswordFile string     `xor:"read-password" placeholder:"FILE" help:"A file that holds that password."`
	ReadAPIKey       credential `xor:"read-key" placeholder:"SECRET" help:"An API key that may only read."`
	ReadAPIKeyFile   string     `xor:"read-key" placeholder:"FILE" help:"A file that holds that key."`

	TLSCert    string `placeholder:"FILE" help:"The certificate chain for HTTPS, as PEM."`
	TLSKeyFile string `placeholder:"FILE" help:"Its private key, as PEM."`

	AllowHost              []string `placeholder:"NAME" help:"A name, besides localhost, by which clients may call a node that has no credentials."`
	InsecureAllowAnonymous bool     `help:"Listen on any address without credentials. Whoever reaches it may read and delete everything."`
}

// credential is a flag that may not be empty, or else an unset shell variable would open the node to all.
type credential string

func (c *credential) UnmarshalText(text []byte) error {
	if *c = credential(text); *c == "" {
		return errors.New("it is empty")
	}
	return nil
}

func (f *securityFlags) apply(opts *server.Options) error {
	var problems []error
	read := func(given credential, file string) string {
		value, err := secret(string(given), file)
		if err == nil && file != "" && value == "" {
			err = fmt.Errorf("%s is empty", file)
		}
		problems = append(problems, err)
		return value
	}
	for _, user := range []server.User{
		{Name: f.Username, Password: read(f.Password, f.PasswordFile)},
		{Name: f.ReadUsername, Password: read(f.ReadPassword, f.ReadPasswordFile), ReadOnly: true},
	} {
		if user.Password != "" {
			opts.Users = append(opts.Users, user)
		} else if user.Name != "admin" && user.Name != "reader" {
			problems = append(problems, fmt.Errorf("the user %q has no password: give --password-file, or for a reader --read-password-file", user.Name))
		}
	}
	for _, key := range []server.APIKey{{Key: read(f.APIKey, f.APIKeyFile)}, {Key: read(f.ReadAPIKey, f.ReadAPIKeyFile), ReadOnly: true}} {
		if key.Key != "" {
			opts.APIKeys = append(opts.APIKeys, key)
		}
	}
	if (f.TLSCert == "") != (f.TLSKeyFile == "") {
		problems = append(problems, errors.New("--tls-cert and --tls-key-file go together"))
	} else if f.TLSCert != "" {
		certificate, err := tls.LoadX509KeyPair(f.TLSCert, f.TLSKeyFile)
		if err != nil {
			err = fmt.Errorf("--tls-cert and --tls-key-file take PEM files: %w", err)
		}
		opts.TLS, problems = &tls.Config{Certificates: []tls.Certificate{certificate}}, append(problems, err)
	}
	opts.AllowHosts, opts.AllowAnonymous = f.AllowHost, f.InsecureAllowAnonymous
	return errors.Join(problems...)
}

type limitFlags struct {
	MaxBody          limitSize     `placeholder:"SIZE" help:"A request's body, also inflated (default: 100MiB)."`
	MaxInFlight      limitSize     `placeholder:"SIZE" help:"The bodies of all requests and responses under way (default: 256MiB)."`
	MaxRequestMemory limitSize     `placeholder:"SIZE" help:"The response of one search or get (default: 256MiB)."`
	WriteBuffer      limitSize     `placeholder:"SIZE" help:"The writes of all shards that are in no segment yet (default: 128MiB)."`
	ResultCache      limitSize     `placeholder:"SIZE" help:"The cache of repeated aggregations (default: 32MiB)."`
	MaxContexts      int           `placeholder:"N" help:"Open scrolls, and points in time (default: 500)."`
	MaxConnections   int           `placeholder:"N" help:"Open connections (default: 4096)."`
	Searches         int           `placeholder:"N" help:"Searches that run at once (default: 2 a core)."`
	SearchQueue      int           `placeholder:"N" help:"Searches that may wait (default: 1000)."`
	Writes           int           `placeholder:"N" help:"Writes that run at once (default: 16 a core)."`
	WriteQueue       int           `placeholder:"N" help:"Writes that may wait (default: 1000)."`
	ClientTimeout    time.Duration `placeholder:"TIME" help:"The time to send a request's head, or to send or take 256 KiB of a body (default: 30s)."`
	ShutdownTimeout  time.Duration `placeholder:"TIME" help:"The time that requests get to finish when the node stops (default: 10s)."`
}

// limitSize is a flag such as 64KiB.
type limitSize int

func (s *limitSize) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	if err != nil || n == 0 || n > math.MaxInt {
		return fmt.Errorf("%q is not a size above 0, such as 64MiB", text)
	}
	*s = limitSize(n)
	return nil
}

func (f *limitFlags) limits() server.Limits {
	return server.Limits{
		BodyBytes: int64(f.MaxBody), InFlightBytes: int64(f.MaxInFlight), RequestBytes: int64(f.MaxRequestMemory),
		BufferBytes: int(f.WriteBuffer), ResultCacheBytes: int(f.ResultCache), OpenContexts: f.MaxContexts, Connections: f.MaxConnections,
		Searches: f.Searches, SearchQueue: f.SearchQueue, Writes: f.Writes, WriteQueue: f.WriteQueue,
		ClientTimeout: f.ClientTimeout, ShutdownTimeout: f.ShutdownTimeout,
	}
}

// build returns the location of the build to serve, or "".
func (s *serveCommand) build(ctx context.Context) (string, error) {
	if s.NoRepo || s.Repo == "" && s.RepoRoot != nil {
		return "", nil
	}
	flag := repoFlag{cmp.Or(s.Repo, defaultRepo)}
	st, err := flag.open()
	if err != nil || s.Repo != "" {
		return s.Repo, err
	}
	if _, err := repository.Find(ctx, st, "", ""); errors.Is(err, repository.ErrNotFound) {
		return "", nil
	}
	return flag.Repo, nil
}

func (s *serveCommand) Run(ctx context.Context, c *console) (err error) {
	if s.Data == "" {
		return usagef("--data must name a folder")
	}
	opts := server.Options{
		Data: s.Data, Listen: s.Listen, Publish: s.Publish, RepoRoots: s.RepoRoot, Limits: s.limits(), Log: s.logger(c),
		Name: s.Name, Cluster: s.ClusterName, Attributes: s.Attribute, Profile: s.Profile, AnalysisDir: s.AnalysisDir,
	}
	if s.RepoRoot == nil {
		opts.RepoRoots = []string{defaultRepo}
	}
	if err := s.apply(&opts); err != nil {
		return usageError{err}
	}
	if opts.Peers, err = s.peers(); err != nil {
		return usageError{err}
	}
	s.NoRepo = s.NoRepo || opts.Peers != nil && s.Repo == ""
	if opts.Repo, err = s.build(ctx); err != nil {
		return err
	}
	defer releaseWhenIdle()()
	node, err := server.Start(ctx, opts)
	switch {
	case errors.Is(err, server.ErrExposed):
		return usagef("%w\nGive --password-file or --api-key-file, or else --insecure-allow-anonymous.", err)
	case errors.Is(err, server.ErrNoSecret):
		return usagef("%w\nGive every node the same --peer-secret-file, such as one made by: openssl rand -hex 32", err)
	case errors.Is(err, server.ErrOptions):
		return usageError{err}
	case errors.Is(err, syscall.EADDRINUSE):
		return fmt.Errorf("%w\nStop what listens there, or choose another port in %s", err, s.flagOfAddress(err))
	case errors.Is(err, server.ErrInUse):
		return fmt.Errorf("%w\nStop that node, or give this one its own --data", err)
	case errors.Is(err, shards.ErrStrangeFolder):
		return fmt.Errorf("%w\n--data takes a new or empty folder, or a node's. A build to serve goes in --repo", err)
	case err != nil:
		return err
	}
	select {
	case <-ctx.Done():
	case <-node.Done():
	}
	return node.Close()
}

// flagOfAddress names the flag with the address that could not be bound.
func (s *serveCommand) flagOfAddress(err error) string {
	own, _ := net.ResolveTCPAddr("tcp", s.Listen)
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Addr != nil && failed.Addr.String() == own.String() {
		return "--listen"
	}
	return "--peers or --peer-listen"
}

// logger writes to standard error: for people on a terminal, otherwise as JSON.
func (s *serveCommand) logger(c *console) *slog.Logger {
	opts := &slog.HandlerOptions{Level: s.LogLevel}
	if c.quiet {
		opts.Level = max(s.LogLevel, slog.LevelWarn)
	}
	if c.json {
		return slog.New(slog.NewJSONHandler(c.stderr, opts))
	}
	return slog.New(slog.NewTextHandler(c.stderr, opts))
}
