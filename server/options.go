package server

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/rest"
)

// ErrOptions matches the errors of [Start] about its options.
var ErrOptions = errors.New("a setting is wrong")

// Options configures a node. The zero value gives an empty one on a free port of 127.0.0.1.
type Options struct {
	// Data is the folder of the indices and the state. Without one, they are in memory and end with the node.
	Data string
	// Listen is a host and a port. Any host but loopback needs Users, APIKeys or AllowAnonymous.
	Listen string
	// Publish is the host and port that the node tells clients which ask for it. It defaults to one at which it listens.
	Publish string
	// RepoRoots are the folders, and the s3:// and hdfs:// URLs, under which snapshot repositories may lie.
	RepoRoots []string
	// Repo is the folder or the URL of a build, whose indices are restored before the node serves.
	Repo string
	// AnalysisDir is the folder of the files that settings such as synonyms_path name. No name or link leads out of it.
	// An index keeps their content, so only the node that is asked to create it needs them.
	AnalysisDir string

	// Name defaults to the machine's, and Cluster to "shardsmith".
	Name, Cluster string
	Attributes    map[string]string
	// Profile is the product that the node claims to be: "elasticsearch" (8.19.0, the default), "opensearch" (2.19.0),
	// or either with a version, such as "opensearch-2.11.1". It changes no behaviour.
	Profile string

	// Users and APIKeys, if there are any, are the credentials of which each request must have one.
	Users   []User
	APIKeys []APIKey
	// AllowAnonymous lets a node without credentials listen on any address. Whoever reaches it may then read and delete everything.
	AllowAnonymous bool
	// AllowHosts are the names, with wildcards, by which clients may call a node without credentials.
	// Addresses, localhost and the hosts of Listen and Publish are always allowed.
	AllowHosts []string
	// TLS, unless nil, makes the node speak HTTPS.
	TLS *tls.Config

	// Peers is nil for a lone node.
	Peers *Peers

	// Clock gives the time by which indices age and snapshots are due, so that a test can move it. It defaults to [time.Now].
	Clock func() time.Time

	Limits Limits
	// Log defaults to none.
	Log *slog.Logger
}

// User is a credential for basic authentication.
type User struct {
	Name, Password string
	ReadOnly       bool
}

// APIKey is a credential for the scheme ApiKey.
type APIKey struct {
	// Key is either ID:KEY, or what clients send.
	Key      string
	ReadOnly bool
}

// Limits bounds what a node takes on. A zero stands for the default.
type Limits struct {
	// BodyBytes limits a request's body, also after it is inflated: 100 MiB, and at most 1 GiB.
	BodyBytes int64
	// InFlightBytes bounds the bodies of all requests and responses under way: 256 MiB.
	InFlightBytes int64
	// RequestBytes limits the memory of one search's or one get's response: 256 MiB.
	RequestBytes int64
	// BufferBytes bounds the writes of all shards that are in no segment yet: 128 MiB.
	BufferBytes int
	// ResultCacheBytes bounds the cache of repeated aggregations: 32 MiB.
	ResultCacheBytes int
	// OpenContexts limits the scrolls, and the points in time: 500.
	OpenContexts int
	// Searches and Writes say how many run at once: 2 and 16 for each core.
	Searches, Writes int
	// SearchQueue and WriteQueue say how many more may wait: 1,000 each.
	SearchQueue, WriteQueue int
	// Connections limits those that are open: 4,096.
	Connections int
	// ClientTimeout is the time that a client has to send a request's head, and to send or take each 256 KiB of a body: 30 s.
	ClientTimeout time.Duration
	// ShutdownTimeout is the time that [Server.Close] gives the requests under way: 10 s.
	ShutdownTimeout time.Duration
}

func (l *Limits) complete() error {
	cores := runtime.GOMAXPROCS(0)
	err := errors.Join(
		orDefault("BodyBytes", &l.BodyBytes, 100<<20),
		orDefault("InFlightBytes", &l.InFlightBytes, 256<<20),
		orDefault("RequestBytes", &l.RequestBytes, 256<<20),
		orDefault("BufferBytes", &l.BufferBytes, 128<<20),
		orDefault("ResultCacheBytes", &l.ResultCacheBytes, 32<<20),
		orDefault("OpenContexts", &l.OpenContexts, 500),
		orDefault("Searches", &l.Searches, 2*cores),
		orDefault("Writes", &l.Writes, 16*cores), // most of them wait for the disk, and share a sync
		orDefault("SearchQueue", &l.SearchQueue, 1000),
		orDefault("WriteQueue", &l.WriteQueue, 1000),
		orDefault("Connections", &l.Connections, 4096),
		orDefault("ClientTimeout", &l.ClientTimeout, 30*time.Second),
		orDefault("ShutdownTimeout", &l.ShutdownTimeout, 10*time.Second),
	)
	if l.BodyBytes > 1<<30 {
		return errors.New("the limit on a body must not be above 1 GiB")
	}
	return err
}

func orDefault[T int | int64 | time.Duration](name string, limit *T, fallback T) error {
	if *limit = cmp.Or(*limit, fallback); *limit < 0 {
		return fmt.Errorf("the limit %s is negative", name)
	}
	return nil
}

func (o *Options) complete() error {
	machine, _ := os.Hostname()
	o.Name, o.Cluster = cmp.Or(o.Name, machine, "node"), cmp.Or(o.Cluster, "shardsmith")
	o.Listen, o.Log = cmp.Or(o.Listen, "127.0.0.1:0"), cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	if c := o.TLS; c != nil && len(c.Certificates) == 0 && c.GetCertificate == nil && c.GetConfigForClient == nil {
		return errors.New("the TLS configuration has no certificate")
	}
	return o.Limits.complete()
}

var profilePattern = regexp.MustCompile(`^(?:elasticsearch(?:-([789]\.\d+\.\d+))?|(opensearch)(?:-([123]\.\d+\.\d+))?)?$`)

// claim returns the version of the profile, and whether that is OpenSearch's.
func (o *Options) claim() (version string, openSearch bool, err error) {
	match := profilePattern.FindStringSubmatch(strings.ToLower(o.Profile))
	switch {
	case match == nil:
		return "", false, fmt.Errorf("the profile %q is not elasticsearch (7 to 9), opensearch (1 to 3), or one with a whole version, such as opensearch-2.19.0", o.Profile)
	case match[2] != "":
		return cmp.Or(match[3], "2.19.0"), true, nil
	}
	return cmp.Or(match[1], "8.19.0"), false, nil
}

func (o *Options) credentials() (all []rest.Credential, err error) {
	for _, user := range o.Users {
		if user.Name == "" || strings.Contains(user.Name, ":") || user.Password == "" {
			return nil, errors.New("a user needs a name without a colon, and a password")
		}
		all = append(all, rest.Password(user.Name, user.Password, user.ReadOnly))
	}
	for _, key := range o.APIKeys {
		if strings.Trim(key.Key, ":= \t\r\n") == "" {
			return nil, errors.New("an API key is empty")
		}
		all = append(all, rest.APIKey(key.Key, key.ReadOnly))
	}
	return all, nil
}

// attributes returns the node's own, and those that every node has.
func (o *Options) attributes(address string) map[string]string {
	host, _, _ := net.SplitHostPort(address)
	all := map[string]string{"_name": o.Name, "_host": host, "_ip": host, "_host_ip": host, "_publish_ip": host}
	maps.Copy(all, o.Attributes)
	return all
}
