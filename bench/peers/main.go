// Command peers answers: how fast is shardsmith against the alternatives, on this machine?
//
// It installs the peers, runs them and shardsmith in turn, checks that their results agree, and
// prints the medians. docs/benchmarks.md describes the method.
//
//	go run -C bench/peers . SUITE [flags]
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
)

// commandLine has a command for each suite. A suite's Run method takes a *bench.
type commandLine struct {
	options

	Build    buildSuite    `cmd:"" help:"Time building an index from a file."`
	Search   searchSuite   `cmd:"" help:"Time searches."`
	Write    writeSuite    `cmd:"" help:"Time writes, refreshes and gets on a live index."`
	HTTP     httpSuite     `cmd:"" name:"http" help:"Time the node over HTTP."`
	Cluster  clusterSuite  `cmd:"" help:"Time three nodes with one replica."`
	Pipeline pipelineSuite `cmd:"" help:"Time load, export, stream and the distributed build."`
	Width    widthSuite    `cmd:"" help:"Time the life of an index with data of unusual shapes."`
	Headline headlineSuite `cmd:"" help:"Run the main cases of build, search, write and http, and draw the chart of their ratios."`
}

// options are the flags of every suite.
type options struct {
	Corpus []string      `placeholder:"FILE" help:"NDJSON with an _id in each record, plain or .zst; several files make one corpus. Or the names of corpora in SHARED_DATA."`
	Config string        `placeholder:"FILE" help:"The create-index body that goes with --corpus."`
	Runs   int           `default:"5" help:"Timed runs of each side."`
	Warmup time.Duration `default:"30s" help:"How long a JVM works on each case before it is tuned and timed."`
	Port   int           `default:"9231" help:"Loopback port for a server. It also takes the one 100 above, and a cluster the 20 from each."`
	JSON   bool          `help:"Print one JSON object a line."`
}

// bench is one run of a suite.
type bench struct {
	options
	ctx     context.Context
	root    string // the checkout
	work    string // a folder that goes when the run ends
	threads int
	printed *[]row // may be nil
}

func newParser(line *commandLine) *kong.Kong {
	return kong.Must(line, kong.Name("peers"), kong.Description("Compare shardsmith with its peers."))
}

func main() {
	log.SetFlags(0)
	var line commandLine
	parser := newParser(&line)
	command, err := parser.Parse(os.Args[1:])
	if err == nil && line.Runs < 1 {
		err = errors.New("--runs must be at least 1")
	}
	if err != nil {
		parser.Errorf("%v", err)
		os.Exit(2)
	}
	if err := run(command, line.options); err != nil {
		log.Fatal("peers: ", err)
	}
}

func run(command *kong.Context, flags options) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b := &bench{options: flags, ctx: ctx, threads: runtime.GOMAXPROCS(0)}
	if runtime.GOOS != "linux" {
		return errors.New("the benchmarks need Linux")
	}
	if _, err := os.Stat("lucene/Peer.java"); err != nil {
		return errors.New("run this in bench/peers, as `go run -C bench/peers .` does")
	}
	if b.root, err = filepath.Abs("../.."); err != nil {
		return err
	}
	if b.work, err = os.MkdirTemp("", "shardsmith-peers-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.work)) }()
	if err := os.Chmod(b.work, 0o755); err != nil { // a server may run as another user
		return err
	}
	return command.Run(b)
}

// emptyDir returns a folder of the work folder, after removing what it held.
func (b *bench) emptyDir(name string) (string, error) {
	dir := filepath.Join(b.work, name)
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	return dir, os.Mkdir(dir, 0o755)
}

// row is one result. A ratio above 1 means that we are better.
type row struct {
	Suite  string  `json:"suite"`
	Case   string  `json:"case"`
	Peer   string  `json:"peer"`
	Unit   string  `json:"unit"`
	Ours   float64 `json:"ours"`
	Theirs float64 `json:"theirs"`
	Ratio  float64 `json:"ratio"`
}

func (b *bench) print(r row) error {
	if b.printed != nil {
		*b.printed = append(*b.printed, r)
	}
	if b.JSON {
		return json.NewEncoder(os.Stdout).Encode(r)
	}
	_, err := fmt.Printf("%-42s %-18s ours %10.3f %s   theirs %10.3f %s   %6.2fx\n", r.Case, r.Peer, r.Ours, r.Unit, r.Theirs, r.Unit, r.Ratio)
	return err
}
