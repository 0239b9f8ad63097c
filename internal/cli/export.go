package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/export"
	"github.com/shardsmith/shardsmith/internal/input"
	"github.com/shardsmith/shardsmith/internal/location"
	"github.com/shardsmith/shardsmith/snapshot"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

type exportCommand struct {
	From string `placeholder:"URL" help:"The cluster to read, instead of a repository. An index at the end of the URL stands for --index."`
	repoFlag
	Snapshot string `placeholder:"NAME" help:"The snapshot (default: the newest that holds the index)."`
	Index    string `placeholder:"NAME" help:"An index, a pattern or a list; of a cluster also an alias (default: a snapshot's only index)."`
	Query    string `placeholder:"JSON" help:"Only the documents that match a query, given as JSON or in query-string syntax. Needs --from."`

	Out         string `group:"Output" placeholder:"FILE" help:"Write to a file, which appears only once it is whole, instead of standard output."`
	WriteConfig string `group:"Output" placeholder:"FILE" help:"Also write the index's config, for --config. In the name, {index} stands for each index's."`
	ConfigOnly  bool   `group:"Output" help:"Write only the config: to standard output, unless --write-config is given."`

	Splits        int           `group:"Reading" placeholder:"N" help:"Cut the documents into N splits (default: one for each shard; of a cluster at most --workers)."`
	Split         string        `group:"Reading" placeholder:"K" help:"Read only split K, from 0; or with -, those whose numbers are on standard input. Needs --splits."`
	Workers       int           `group:"Reading" placeholder:"N" help:"How many splits of a cluster are read at once (default: 8), or cores read a snapshot (default: all)."`
	PageSize      int           `group:"Reading" default:"1000" placeholder:"N" help:"The documents in a page of a scroll (default: ${default})."`
	ScrollTimeout time.Duration `group:"Reading" default:"5m" help:"How long the cluster keeps a scroll between two pages."`
	TempDir       string        `group:"Reading" placeholder:"DIR" help:"Where segments from S3 or HDFS are copied, a few at a time (default: the system's temporary folder)."`

	accessFlags `group:"Cluster access"`
}

func (*exportCommand) Help() string {
	return `Examples:

  shardsmith export --from http://localhost:9200/logs --query 'status:500' --out errors.ndjson
  shardsmith export --repo /mnt/snapshots --index logs --config-only > logs.json
  shardsmith export --repo /mnt/snapshots --index logs | shardsmith build --index logs --config logs.json --shards 8 -`
}

func (e *exportCommand) Validate() error {
	switch live := e.From != ""; {
	case live && (e.Repo != cmp.Or(os.Getenv("SHARDSMITH_REPO"), defaultRepo) || e.Snapshot != os.Getenv("SHARDSMITH_SNAPSHOT")):
		return errors.New("--from reads a cluster, so it goes with neither --repo nor --snapshot")
	case !live && e.Query != "":
		return errors.New("--query is not supported on a repository: give --from, for which `shardsmith serve --repo` can serve the snapshot")
	case e.ConfigOnly && e.Out != "":
		return errors.New("--out takes documents: with --config-only, name the file in --write-config")
	case location.IsURL(e.Out) || location.IsURL(e.WriteConfig):
		return errors.New("--out and --write-config take files of this machine: pipe standard output to the store's own tool")
	case e.Out != "" && e.Out == e.WriteConfig:
		return errors.New("--out and --write-config must be two files")
	case e.Splits < 0 || e.Splits > snapshot.MaxSplits:
		return fmt.Errorf("--splits must be from 1 to %d", snapshot.MaxSplits)
	case e.Split != "" && e.Splits == 0:
		return errors.New("--split needs --splits, so that all tasks cut the documents alike")
	case e.Workers < 0 || e.PageSize < 1 || e.ScrollTimeout <= 0:
		return errors.New("--workers, --page-size and --scroll-timeout must be above 0")
	}
	return nil
}

// exportSource is a cluster or a snapshot.
type exportSource struct {
	indices []string
	config  func(index string) (*mapping.UncheckedConfig, error)
	// documents writes those of some splits, or with nil of all. It tells expect of those to come.
	documents func(splits []int, expect func(int64), write export.Write) error
}

func (e *exportCommand) Run(ctx context.Context, c *console) error {
	err := e.export(ctx, c)
	if err != nil && e.Out == "" && !e.ConfigOnly && c.width == 0 {
		_, _ = fmt.Fprintln(c.stdout, input.Unfinished)
	}
	return err
}

func (e *exportCommand) export(ctx context.Context, c *console) error {
	splits, err := e.chosenSplits(c.input(ctx))
	if err != nil {
		return err
	}
	open := e.openSnapshot
	if e.From != "" {
		open = e.openCluster
	}
	source, err := open(ctx, c)
	if err == nil && (e.WriteConfig != "" || e.ConfigOnly) {
		err = e.writeConfigs(c, source)
	}
	switch {
	case err != nil || e.ConfigOnly:
		return err
	case e.Out != "":
		return writeWhole(e.Out, func(w io.Writer) error { return copyDocuments(c, source, splits, w) })
	}
	return copyDocuments(c, source, splits, c.stdout)
}

func copyDocuments(c *console, source exportSource, splits []int, out io.Writer) error {
	started, meter, reporter := time.Now(), c.startMeter(), c.startReporter()
	var expected atomic.Int64
	var written int64
	err := source.documents(splits, func(n int64) { expected.Add(n) }, func(lines []byte, documents int) error {
		written += int64(documents)
		meter.set(stage{"exporting", share(written, expected.Load()), written, "documents"})
		reporter.set("exported", written)
		_, err := out.Write(lines)
		return err
	})
	meter.stop()
	reporter.stop()
	if err == nil && !c.quiet {
		c.notef("Exported %s documents in %s.", count(written), time.Since(started).Round(time.Millisecond))
	}
	return err
}

// chosenSplits returns nil for all. Of a line it takes the last word, since Hadoop may put a key before it.
func (e *exportCommand) chosenSplits(stdin io.Reader) ([]int, error) {
	if e.Split == "" {
		return nil, nil
	}
	lines, splits := bufio.NewScanner(stdin), []int{}
	if e.Split != "-" {
		lines = bufio.NewScanner(strings.NewReader(e.Split))
	}
	for lines.Scan() {
		line := strings.TrimSpace(lines.Text())
		if line == "" {
			continue
		}
		split, err := strconv.Atoi(line[strings.LastIndexByte(line, '\t')+1:])
		if err != nil || split < 0 || split >= e.Splits {
			return nil, usagef("--split: %.40q is not a number from 0 to %d", line, e.Splits-1)
		}
		splits = append(splits, split)
	}
	slices.Sort(splits)
	return slices.Compact(splits), lines.Err()
}

var errNoIndexInURL = errors.New("give --index, or end the URL in the index")

func (e *exportCommand) openCluster(ctx context.Context, c *console) (source exportSource, err error) {
	opts := export.Options{Splits: e.Splits, Workers: e.Workers, PageSize: e.PageSize, KeepAlive: e.ScrollTimeout}
	opts.Note = func(note string) { c.notef("%s", note) }
	if opts.Query, err = export.ParseQuery(e.Query); err != nil {
		return source, usagef("--query: %w", err)
	}
	client, _, err := e.connect(e.From)
	if err != nil {
		return source, err
	}
	name, err := namedIndex(client, e.Index)
	if err != nil {
		return source, err
	} else if name == "" {
		return source, usageError{errNoIndexInURL}
	}
	live, err := export.Open(ctx, client, name)
	return exportSource{
		indices: live.Indices(),
		config:  func(index string) (*mapping.UncheckedConfig, error) { return live.Config(ctx, index) },
		documents: func(splits []int, expect func(int64), write export.Write) error {
			defer client.Close()
			// A reader that leaves, as head does, must not end the process before its scrolls are cleared.
			brokenPipe := make(chan os.Signal, 1)
			signal.Notify(brokenPipe, syscall.SIGPIPE)
			defer signal.Stop(brokenPipe)
			opts.Only, opts.Expect = splits, expect
			return live.Documents(ctx, opts, write)
		},
	}, err
}

func (e *exportCommand) openSnapshot(ctx context.Context, c *console) (source exportSource, err error) {
	st, err := e.open()
	if err != nil {
		return source, err
	}
	stored, err := export.OpenStored(ctx, st, e.Snapshot, e.Index)
	if err != nil {
		return source, err
	}
	for _, x := range stored.Indices {
		if source.indices = append(source.indices, x.Name); x.Routing != nil && x.Routing.Strategy != "default" && !c.quiet {
			c.notef("%s", strategyNote(x))
		}
	}
	source.config = stored.Config
	source.documents = func(splits []int, expect func(int64), write export.Write) error {
		for _, x := range stored.Indices {
			if splits == nil {
				expect(x.Documents)
			}
		}
		return stored.Documents(ctx, snapshot.ScanOptions{Splits: e.Splits, Workers: e.Workers, TempDir: e.TempDir}, splits, write)
	}
	return source, nil
}

func strategyNote(x *repository.IndexManifest) string {
	return fmt.Sprintf("The routings of %s suit its %d shards. For another number, or to search the copy by its routing keys, "+
		"build with --routing-field, --routing-strategy %s and --shards-per-key again.",
		x.Name, len(x.Shards), x.Routing.Strategy)
}
