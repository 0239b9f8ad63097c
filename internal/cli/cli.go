// Package cli answers: what does each command of shardsmith take, and what does it print?
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/shardsmith/shardsmith/internal/location"
	"github.com/shardsmith/shardsmith/internal/release"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

type commands struct {
	Build   buildCommand   `cmd:"" help:"Index files into a snapshot."`
	Job     jobCommand     `cmd:"" help:"Run a build as tasks on Hadoop or Spark."`
	Search  searchCommand  `cmd:"" help:"Search a snapshot, without a server."`
	List    listCommand    `cmd:"" help:"List a repository's snapshots."`
	Verify  verifyCommand  `cmd:"" help:"Check every blob, checksum and count of a repository."`
	Prune   pruneCommand   `cmd:"" help:"Delete old snapshots, and what killed builds have left."`
	Promote promoteCommand `cmd:"" help:"Have a cluster restore a snapshot, and move the aliases to it."`
	Load    loadCommand    `cmd:"" help:"Send files to a live cluster, in bulk requests."`
	Export  exportCommand  `cmd:"" help:"Write an index's documents as NDJSON, from a live cluster or a snapshot."`
	Stream  streamCommand  `cmd:"" help:"Keep an index fresh from a Kafka topic."`
	Bolt    boltCommand    `cmd:"" help:"Write a Storm topology's tuples to an index, as a multilang bolt."`
	Serve   serveCommand   `cmd:"" help:"Run a node that Elasticsearch's clients talk to."`

	Completion completionCommand `cmd:"" help:"Print the script with which a shell completes these commands."`

	JSON    bool             `help:"Print the result as JSON, as is done when it does not go to a terminal."`
	Quiet   bool             `short:"q" help:"Show no progress."`
	Version kong.VersionFlag `env:"-" help:"Print the version."`
}

func (*commands) Help() string {
	return `Examples:

  shardsmith build places.csv
  shardsmith search berlin
  shardsmith serve
  shardsmith promote --to https://search.example.com`
}

// The exit statuses.
const (
	success = iota
	failure
	wrongCall
)

// usageError is a fault in the command line itself.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Run runs the command that args name, and returns its exit status.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); value == "" && strings.HasPrefix(name, "SHARDSMITH_") {
			_ = os.Unsetenv(name) // an empty variable counts as none
		}
	}
	var cmds commands
	if len(args) > 1 && args[0] == completeWord {
		if complete(stdout, newParser(&cmds, nil).Model.Node, args[1:]) {
			return failure
		}
		return success
	}
	switch {
	case len(args) > 0 && args[0] == "help":
		args = slices.Concat(args[1:], []string{"--help"})
	case len(args) == 1 && args[0] == "version":
		args = []string{"--version"}
	}
	answered := false // by --help or --version
	call, err := newParser(&cmds, args,
		kong.Writers(stdout, stderr), kong.Exit(func(int) { answered = true }), kong.BindTo(ctx, (*context.Context)(nil)),
	).Parse(args)
	if failed, ok := errors.AsType[*kong.ParseError](err); ok {
		call = failed.Context
	}
	command := "shardsmith"
	if call != nil && call.Selected() != nil {
		command += " " + call.Selected().Path()
	}
	switch {
	case answered:
		return success
	case err != nil:
		err = explainCall(call, args, err)
	default:
		if err = call.Run(newConsole(stdin, stdout, stderr, cmds.JSON, cmds.Quiet)); err != nil {
			err = explain(ctx, call, err)
		}
	}
	if err == nil {
		return success
	}
	message := "shardsmith: " + strings.ReplaceAll(printable(err.Error()), "\n", "\n  ")
	if errors.As(err, new(usageError)) {
		_, _ = fmt.Fprintf(stderr, "%s\nSee %s --help.\n", message, command)
		return wrongCall
	}
	_, _ = fmt.Fprintln(stderr, message)
	return failure
}

// newParser returns one for the command that args start with, or else for all.
func newParser(cmds *commands, args []string, options ...kong.Option) *kong.Kong {
	return kong.Must(cmds, append(options,
		kong.Name("shardsmith"),
		kong.Description("Builds Elasticsearch and OpenSearch indices offline, as snapshots that a cluster restores, and searches and serves them."),
		kong.IgnoreFields(otherCommands(reflect.TypeFor[commands](), args)...),
		kong.DefaultEnvars("SHARDSMITH"),
		kong.Vars{"version": version(), "defaultRepo": defaultRepo},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.WithHyphenPrefixedParameters(true),
	)...)
}

// otherCommands returns patterns for the commands beside the one that args start with. Their flags would take milliseconds to prepare.
func otherCommands(group reflect.Type, args []string) []string {
	var others []string
	var named reflect.Type
	for field := range group.Fields() {
		if _, isCommand := field.Tag.Lookup("cmd"); isCommand && len(args) > 0 && strings.ToLower(field.Name) == args[0] {
			named = field.Type
		} else if isCommand {
			others = append(others, field.Name)
		}
	}
	if named == nil {
		return nil
	}
	return append(otherCommands(named, args[1:]), `^`+group.Name()+`\.(`+strings.Join(others, "|")+`)$`)
}

func version() string {
	return fmt.Sprintf("shardsmith %s (%s, %s/%s)", cmp.Or(release.Version(), "(devel)"), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

const defaultRepo = "snapshots"

// repoFlag is the flag of every command that works on a repository.
type repoFlag struct {
	Repo string `default:"${defaultRepo}" placeholder:"REPO" help:"The repository: a folder, s3://BUCKET/PREFIX or hdfs://HOST:PORT/PATH (default: ${default})."`
}

func (f repoFlag) open() (store.Store, error) {
	st, err := location.Open(f.Repo)
	if err != nil {
		return nil, usagef("--repo: %w", err)
	}
	return st, nil
}
