package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"time"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/input"
	"github.com/shardsmith/shardsmith/internal/load"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/routing"
	"github.com/shardsmith/shardsmith/snapshot"
)

type loadCommand struct {
	inputFlags

	To       string `required:"" placeholder:"URL" help:"The cluster. An index at the end of the URL stands for --index."`
	Index    string `placeholder:"NAME" help:"The index of records that name none (default: after the first input)."`
	OwnIndex string `placeholder:"keep|ignore" help:"Whether a record that names another index goes there (default: it does, but with an index given, a search hit of another is an error)."`
	Config   string `placeholder:"FILE" help:"The body of the request that creates a missing index."`
	Shards   *int   `placeholder:"N" help:"The number of shards of a missing index, instead of the config's."`
	TempDir  string `placeholder:"DIR" help:"Where a table from a pipe waits (default: the system's temporary folder)."`

	BatchSize  int           `group:"Sending" default:"10000" placeholder:"N" help:"The most records in a request (default: ${default})."`
	BatchBytes requestSize   `group:"Sending" default:"2MiB" placeholder:"SIZE" help:"The size at which a request is full (default: ${default})."`
	Requests   int           `group:"Sending" default:"4" placeholder:"N" help:"How many requests are under way at once (default: ${default})."`
	Rate       float64       `group:"Sending" placeholder:"N" help:"The most records a second (default: no limit)."`
	Patience   time.Duration `group:"Sending" default:"5m" help:"How long to try again while the cluster takes nothing."`

	MaxErrors *int   `group:"Bad records" placeholder:"N" help:"Succeed with up to N bad records, and stop at the next; -1 allows any number (default: go on to the end, and then fail)."`
	Rejects   string `group:"Bad records" placeholder:"FILE" help:"Where they go, as NDJSON (default: INDEX-TIME.rejects.ndjson; in a task, standard output)."`

	metadataFlags
	loadTaskFlags `group:"Hadoop and Spark"`
	accessFlags   `group:"Cluster access"`
}

func (*loadCommand) Help() string {
	return `Examples:

  shardsmith load --to http://localhost:9200 places.csv
  shardsmith export --from http://old:9200/logs | shardsmith load --to http://new:9200/logs --rate 5000 -`
}

// maxRequests is the most that a client keeps connections for.
const maxRequests = 256

// requestSize is a flag such as 4MiB.
type requestSize int

func (s *requestSize) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	if err != nil || n < 1 || n > snapshot.MaxRecordBytes {
		return fmt.Errorf("%q is not a size from 1 byte to %s", text, humanize.IBytes(snapshot.MaxRecordBytes))
	}
	*s = requestSize(n)
	return nil
}

// BeforeApply leaves it to Validate whether there must be inputs.
func (*loadCommand) BeforeApply(call *kong.Context) error {
	call.Selected().Positional[0].Required = false
	return nil
}

func (l *loadCommand) Validate() error {
	switch {
	case (l.Prepare || l.Finish) && len(l.Inputs) > 0:
		return errors.New("--prepare and --finish take no input")
	case len(l.Inputs) == 0 && !l.Prepare && !l.Finish && !l.isTask():
		return errors.New("expected an input: a file, a folder, or - for standard input")
	case l.Shards != nil && *l.Shards < 1, l.BatchSize < 1:
		return errors.New("--shards and --batch-size must be at least 1")
	case !slices.Contains([]string{"", "keep", "ignore"}, l.OwnIndex):
		return errors.New("--own-index must be keep or ignore")
	case l.Requests < 1 || l.Requests > maxRequests:
		return fmt.Errorf("--requests must be from 1 to %d", maxRequests)
	case l.Rate < 0 || math.IsNaN(l.Rate) || l.Patience <= 0:
		return errors.New("--rate and --patience must be above 0")
	}
	return routing.CheckStrategy(l.RoutingStrategy, l.ShardsPerKey)
}

func (l *loadCommand) options(c *console, client *cluster.Client) (opts load.Options, err error) {
	opts = load.Options{
		Options:   l.withMetadata(snapshot.Options{MaxErrors: -1}),
		BatchSize: l.BatchSize, BatchBytes: int(l.BatchBytes), Requests: l.Requests, Rate: l.Rate, Patience: l.Patience,
		Note: func(note string) { c.notef("%s", note) },
	}
	if opts.Index, err = namedIndex(client, l.Index); err != nil {
		return opts, err
	}
	if opts.Index == "" && (l.Prepare || l.Finish) {
		return opts, usagef("--prepare and --finish need --index")
	}
	if l.OwnIndex == "ignore" {
		opts.OwnIndices = load.IgnoreOwn
	} else if l.OwnIndex == "" && opts.Index != "" && l.IndexField == "" {
		opts.OwnIndices = load.DoubtOwn
	}
	if opts.Index = cmp.Or(opts.Index, input.IndexName(l.Inputs)); opts.Index != "" && !l.Finish {
		if err := names.CheckIndex(opts.Index); err != nil {
			return opts, usageError{err}
		}
	}
	if l.Shards != nil {
		opts.Shards = *l.Shards
	}
	if l.MaxErrors != nil {
		opts.MaxErrors = *l.MaxErrors
	}
	if l.Config != "" {
		opts.Config, err = os.ReadFile(l.Config)
	}
	return opts, err
}

func (l *loadCommand) Run(ctx context.Context, c *console) error {
	client, _, err := l.connect(l.To)
	if err != nil {
		return err
	}
	defer client.Close()
	opts, err := l.options(c, client)
	if err != nil {
		return err
	}
	var result load.Result
	switch {
	case l.Prepare:
		result, err = load.Prepare(ctx, client, opts)
	case l.Finish:
		result, err = load.Finish(ctx, client, opts.Index)
	default:
		return l.send(ctx, c, client, opts)
	}
	if err != nil {
		return err
	}
	return c.result(map[string]any{"indices": result.Indices}, nil)
}

func (l *loadCommand) send(ctx context.Context, c *console, client *cluster.Client, opts load.Options) error {
	started := time.Now()
	if opts.Task = l.isTask(); len(l.Inputs) == 0 {
		l.Inputs = []string{"-"}
	}
	taskInput := opts.Task && slices.Contains(l.Inputs, "-")
	if taskInput && l.Format == "" && l.Columns == "" {
		l.Format = "json" // the first line of a part of a table is no header
	}
	reader, err := l.openInputs(ctx, c, input.Options{
		Fields: columnTypes(ctx, client, opts.Options), TextColumns: l.textColumns(), Exclude: []string{l.Config, l.Rejects}, TempDir: l.TempDir,
	})
	if err != nil {
		return err
	}
	defer func() { _ = reader.Close() }()
	rejects, err := newRejectsFile(c, l.Rejects, opts.Index, append([]string{l.Config, l.PasswordFile, l.APIKeyFile, l.CAFile}, l.Inputs...))
	if err != nil {
		return err
	}
	defer rejects.close()
	if opts.Reject = rejects.add; opts.Task && l.Rejects == "" {
		opts.Reject, rejects.path = c.rejectToOutput, "standard output"
	}
	records := reader.Records
	if !reader.HasPipe() {
		opts.Again = reader.Again
	}
	if taskInput {
		name := l.inputName()
		records, opts.NeedIDs = renamed(records, name), name == ""
	}

	meter, reporter := c.startMeter(), c.startReporter()
	opts.Counted = func(n load.Counts) {
		settled := n.Indexed + n.Superseded + n.Rejected
		meter.set(stage{"loading", share(reader.Progress()) * share(settled, n.Read), settled, "records"})
		reporter.setCounts(n)
	}
	result, err := load.Run(ctx, client, records, opts)
	reporter.setCounts(result.Counts)
	meter.stop()
	reporter.stop()
	if err == nil {
		err = rejects.dropStale()
	}
	if !opts.Task && (err == nil || len(result.Indices) > 0) {
		err = errors.Join(err, c.result(result, func() []string { return loadTable(result) }))
	}
	if result.Rejected > 0 {
		c.notef("The rejected records are in %s.", rejects.path)
	}
	switch {
	case errors.Is(err, snapshot.ErrNoIndex):
		return usagef("%w: give --index", err)
	case errors.Is(err, load.ErrOwnIndex):
		return usagef("%w\nGive --own-index ignore to load all into %s, or --own-index keep to load each into its own", err, opts.Index)
	case errors.Is(err, load.ErrNoID):
		return fmt.Errorf("%w\nGive --id-field, or --task-name if this task gets the same lines in the same order each time", err)
	case err == nil && result.Rejected > 0 && l.MaxErrors == nil:
		return fmt.Errorf("%s of %s records were rejected, and the others are loaded\nMend and load those, or allow them with --max-errors", count(result.Rejected), count(result.Read))
	case err == nil && !c.quiet:
		c.notef("Loaded %s of %s records in %s.", count(result.Indexed), count(result.Read), time.Since(started).Round(time.Millisecond))
	}
	return err
}

// columnTypes returns the mapping that types the columns of tables: that of the index, or else the config's.
// Under one that we cannot read, columns are typed by their cells.
func columnTypes(ctx context.Context, client *cluster.Client, opts snapshot.Options) input.Fields {
	if opts.Index != "" {
		indices, _ := client.Indices(ctx, opts.Index) // the load will report what is wrong
		for _, x := range indices {
			opts.Config, _ = json.Marshal(x)
		}
	}
	if m := load.ReadMapping(opts.Config, mapping.OpenSearch); m != nil {
		return m
	}
	return nil
}

func loadTable(r load.Result) []string {
	rows := []string{
		"read\t" + count(r.Read), fmt.Sprintf("indexed\t%s, of which %s replaced a document", count(r.Indexed), count(r.Replaced)),
		"superseded\t" + count(r.Superseded), "rejected\t" + count(r.Rejected),
	}
	if r.Unconfirmed > 0 {
		rows = append(rows, "unconfirmed\t"+count(r.Unconfirmed))
	}
	for _, x := range r.Indices {
		if x.Created {
			rows = append(rows, "created\t"+x.Name)
		}
	}
	return rows
}
