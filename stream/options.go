// Package stream answers: how do the records of a Kafka topic, or the tuples of a Storm topology, keep an
// index fresh?
//
// [Run] joins a consumer group and writes to OpenSearch, Elasticsearch or a shardsmith node. It keeps its
// place in that cluster, where `shardsmith promote` can have it replay into a rebuilt index. [RunBolt] is
// the same sink as a Storm bolt. A [Mapper] says what each record means.
package stream

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/routing"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// The defaults and limits of [Options].
const (
	DefaultRequests   = 4
	DefaultBatchBytes = 2 << 20
	// MaxIndices is how many indices the records of one stream may name.
	MaxIndices = 1000
)

// Cluster says where a cluster is and how to log in: URL, Username, Password, APIKey, CAFile and Timeout.
// The URL may end in an index, which stands in for [Options.Index].
type Cluster = cluster.Options

// Options say where records go, and how.
type Options struct {
	Cluster Cluster
	// Index is the index or alias to keep fresh. If it is empty, or with an IndexField, records name their own.
	Index string
	// Config is the body of the request that creates an index which does not exist.
	Config []byte

	// Fields is the default Mapper. With any Mapper, a VersionField says that documents bring their
	// own versions, and must be the one that builds are given; without it, versions come from offsets.
	Fields FieldMapper
	Mapper Mapper
	// RoutingStrategy and ShardsPerKey apply to an index for which the cluster has recorded none.
	RoutingStrategy string
	ShardsPerKey    int

	// DeadLetterFile takes the records that cannot be written. With no place for them, the first one
	// ends the run with a [*BadRecord].
	DeadLetterFile string

	Requests   int // how many bulk requests may be under way for each index
	BatchBytes int // the usual size of one under load

	// Note, if not nil, is told of events that an operator should know of. Progress is told the counts
	// about once a second. Either may be called from any goroutine.
	Note     func(string)
	Progress func(Stats)
}

// Check says what is wrong with the options, without reaching the cluster.
func (o *Options) Check() error {
	if o.Requests < 0 || o.BatchBytes < 0 {
		return errors.New("the requests and the batch size cannot be negative")
	}
	if err := routing.CheckStrategy(o.RoutingStrategy, o.ShardsPerKey); err != nil || o.Index == "" {
		return err
	}
	return names.CheckIndex(o.Index)
}

// createBody returns the body of the request that creates an index.
func (o *Options) createBody() ([]byte, error) {
	var amendments mapping.Options
	if o.Fields.TypeField != "" {
		amendments.Keywords = []string{o.Fields.TypeField}
	}
	config, err := mapping.ReadUnchecked(o.Config, amendments)
	if err != nil {
		return nil, fmt.Errorf("the config: %w", err)
	}
	return json.Marshal(config)
}

func (o *Options) roundBytes() int { return o.Requests * o.BatchBytes }

func (o *Options) perRecord() bool { return o.Index == "" || o.Fields.IndexField != "" }

func (o *Options) versions() repository.VersionScheme {
	if o.Fields.VersionField != "" {
		return repository.FieldVersions(o.Fields.VersionField)
	}
	return repository.OffsetVersions
}

// Stats count what became of records. While several indices are kept fresh for an alias, a record counts
// once for each. Read is the sum of the others.
type Stats struct {
	Read    int64 `json:"read"`
	Indexed int64 `json:"indexed"`
	Deleted int64 `json:"deleted"`
	// Absent counts deletes that found no document.
	Absent int64 `json:"absent"`
	// Conflicts counts records whose document already had their version or a later one.
	Conflicts int64 `json:"conflicts"`
	// Skipped counts records that the Mapper skipped, or that a delete right behind them cancelled.
	Skipped  int64 `json:"skipped"`
	Rejected int64 `json:"rejected"`
}

// DefaultSessionTimeout is how long a silent member keeps its partitions.
const DefaultSessionTimeout = 10 * time.Second

// Kafka says which topic to read, and how.
type Kafka struct {
	Brokers []string // HOST:PORT
	Topic   string
	// Group is the consumer group. The default is "shardsmith-" and the index, or else the topic.
	Group          string
	SessionTimeout time.Duration

	// From is where an index starts that has neither been fed nor been built with a position. Nil is the
	// earliest record, or with FromLatest the present end.
	From       *repository.StreamPosition
	FromLatest bool
	// UntilEnd ends the run once all is written that the member's partitions held when it got them.
	UntilEnd bool
	// DeadLetterTopic is like [Options.DeadLetterFile].
	DeadLetterTopic string

	// TLS is implied by the files. CAFile holds PEM certificates to trust instead of the system's;
	// CertFile and KeyFile hold the client's own.
	TLS                       bool
	CAFile, CertFile, KeyFile string
	// SASL is "plain", "scram-sha-256" or "scram-sha-512".
	SASL, Username, Password string
}
