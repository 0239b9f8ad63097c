package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/stream"
)

// sinkFlags are those that stream and bolt share.
type sinkFlags struct {
	To     string `required:"" placeholder:"URL" help:"The cluster. An index at the end of the URL stands for --index."`
	Index  string `placeholder:"NAME" help:"The index or alias to keep fresh (default: the one that each record names)."`
	Config string `placeholder:"FILE" help:"The body of the request that creates a missing index."`

	BatchBytes requestSize `group:"Sending" default:"2MiB" placeholder:"SIZE" help:"The usual size of a request under load (default: ${default})."`
	Requests   int         `group:"Sending" default:"4" placeholder:"N" help:"How many requests are under way at once (default: ${default})."`

	DeadLetterFile string `group:"Bad records" placeholder:"FILE" help:"Append them to this file, as NDJSON."`

	metadataFlags
	accessFlags `group:"Cluster access"`
}

func (f *sinkFlags) options(c *console) (opts stream.Options, err error) {
	if f.Requests < 1 || f.Requests > maxRequests {
		return opts, usagef("--requests must be from 1 to %d", maxRequests)
	}
	client, access, err := f.connect(f.To)
	if err != nil {
		return opts, err
	}
	defer client.Close()
	opts = stream.Options{
		Cluster: access, RoutingStrategy: f.RoutingStrategy, ShardsPerKey: f.ShardsPerKey,
		Fields: stream.FieldMapper{
			IDField: f.IDField, IndexField: f.IndexField, TypeField: f.TypeField, RoutingField: f.RoutingField, VersionField: f.VersionField,
		},
		DeadLetterFile: f.DeadLetterFile, Requests: f.Requests, BatchBytes: int(f.BatchBytes),
		Note: func(note string) { c.notef("%s", note) },
	}
	if opts.Index, err = namedIndex(client, f.Index); err == nil && f.Config != "" {
		opts.Config, err = os.ReadFile(f.Config)
	}
	if err != nil {
		return opts, err
	}
	if err := opts.Check(); err != nil {
		return opts, usageError{err}
	}
	return opts, nil
}

type streamCommand struct {
	Kafka []string `required:"" placeholder:"HOST:PORT" help:"Some of the brokers."`
	Topic string   `required:"" placeholder:"T" help:"The topic, whose values are JSON objects or null."`
	Group string   `placeholder:"NAME" help:"The consumer group (default: shardsmith-INDEX)."`
	sinkFlags

	StartAt  string `default:"earliest" placeholder:"earliest|latest|TIME|OFFSETS" help:"Where an index without a position starts; offsets are such as 0:12,1:7 (default: ${default})."`
	UntilEnd bool   `help:"Stop once all is written that the topic holds now."`
	Reset    bool   `xor:"once" help:"Move the stream's place to this command's --start-at, and exit; for a topic that was recreated or changed."`
	Forget   bool   `xor:"once" help:"Remove the stream from the cluster's state, so that promote no longer waits for it, and exit."`

	DeadLetterTopic string `group:"Bad records" placeholder:"T" help:"Send them to this topic. With no place for them, the first one stops the stream."`

	SessionTimeout    time.Duration `group:"Kafka access" default:"10s" help:"How long a silent member keeps its partitions."`
	KafkaTLS          bool          `group:"Kafka access" help:"Use TLS, as the three files imply."`
	KafkaCAFile       string        `group:"Kafka access" placeholder:"FILE" help:"PEM certificates to trust instead of the system's."`
	KafkaCertFile     string        `group:"Kafka access" placeholder:"FILE" help:"The client's PEM certificate."`
	KafkaKeyFile      string        `group:"Kafka access" placeholder:"FILE" help:"Its PEM key."`
	KafkaSASL         string        `group:"Kafka access" placeholder:"plain|scram-sha-256|scram-sha-512" help:"The mechanism of SASL."`
	KafkaUsername     string        `group:"Kafka access" placeholder:"NAME" help:"The user for SASL."`
	KafkaPassword     string        `group:"Kafka access" xor:"kafka-password" placeholder:"SECRET" help:"Its password; prefer the variable or the file."`
	KafkaPasswordFile string        `group:"Kafka access" xor:"kafka-password" placeholder:"FILE" help:"A file that holds the password."`
}

func (*streamCommand) Help() string {
	return `Examples:

  shardsmith stream --kafka localhost:9092 --topic orders --to http://localhost:9200 --index orders --id-field id
  shardsmith stream --kafka k1:9093,k2:9093 --kafka-tls --topic orders --to http://localhost:9200/orders --dead-letter-topic orders-bad`
}

func (s *streamCommand) source() (k stream.Kafka, err error) {
	k = stream.Kafka{
		Brokers: s.Kafka, Topic: s.Topic, Group: s.Group, SessionTimeout: s.SessionTimeout,
		FromLatest: s.StartAt == "latest", UntilEnd: s.UntilEnd, DeadLetterTopic: s.DeadLetterTopic,
		TLS: s.KafkaTLS, CAFile: s.KafkaCAFile, CertFile: s.KafkaCertFile, KeyFile: s.KafkaKeyFile,
		SASL: s.KafkaSASL, Username: s.KafkaUsername,
	}
	if slices.ContainsFunc(s.Kafka, func(broker string) bool { return strings.Contains(broker, "://") }) {
		return k, errors.New("--kafka takes HOST:PORT with no scheme, such as localhost:9092; --kafka-tls turns on TLS")
	}
	if at, err := time.Parse(time.RFC3339Nano, s.StartAt); err == nil {
		k.From = &repository.StreamPosition{Time: at.UTC()}
	} else if s.StartAt != "earliest" && s.StartAt != "latest" {
		if k.From, err = repository.ParseOffsets(s.StartAt); err != nil {
			return k, fmt.Errorf("--start-at must be earliest, latest, a time such as 2027-01-02T03:00:00Z, or offsets: %w", err)
		}
	}
	if k.Password, err = secret(s.KafkaPassword, s.KafkaPasswordFile); err != nil {
		return k, err
	}
	return k, k.Check()
}

func (s *streamCommand) Run(ctx context.Context, c *console) error {
	kafka, err := s.source()
	if err != nil {
		return usageError{err}
	}
	opts, err := s.options(c)
	switch {
	case err != nil:
		return err
	case s.Reset:
		return stream.Reset(ctx, kafka, opts)
	case s.Forget:
		return stream.Forget(ctx, kafka, opts)
	}
	defer releaseWhenIdle()()
	meter := c.startMeter()
	opts.Progress = func(n stream.Stats) {
		meter.set(stage{"streaming", 0, n.Read, fmt.Sprintf("records (%s conflicts, %s rejected)", count(n.Conflicts), count(n.Rejected))})
	}
	stats, err := stream.Run(ctx, kafka, opts)
	if meter.stop(); err == nil || stats.Read > 0 {
		err = errors.Join(err, c.result(stats, func() []string { return streamTable(stats) }))
	}
	if errors.As(err, new(*stream.BadRecord)) {
		return fmt.Errorf("%w\nThe stream will start again at this record. Give --dead-letter-file or --dead-letter-topic to set such records aside", err)
	}
	return err
}

func streamTable(n stream.Stats) []string {
	return []string{
		"read\t" + count(n.Read), "indexed\t" + count(n.Indexed), "deleted\t" + count(n.Deleted), "absent\t" + count(n.Absent),
		"conflicts\t" + count(n.Conflicts), "skipped\t" + count(n.Skipped), "rejected\t" + count(n.Rejected),
	}
}

type boltCommand struct{ sinkFlags }

func (*boltCommand) Help() string {
	return `Storm starts it: give the words of the command to a ShellBolt. Example:

  shardsmith bolt --to http://localhost:9200/orders --id-field id`
}

func (b *boltCommand) Run(ctx context.Context, c *console) error {
	opts, err := b.options(c)
	if err == nil {
		_, err = stream.RunBolt(ctx, c.stdin, c.stdout, opts)
	}
	if errors.Is(err, stream.ErrNoHandshake) {
		return fmt.Errorf("%w\nStorm starts this command, as a ShellBolt. To send files yourself, use shardsmith load", err)
	}
	return err
}
