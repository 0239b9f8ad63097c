// Shardsmith builds Elasticsearch and OpenSearch indices offline, as snapshots that a cluster restores.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/shardsmith/shardsmith/internal/cli"
	_ "github.com/shardsmith/shardsmith/internal/unmetered" // for a quick start
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // the first signal lets the command clean up; a second one kills it
	os.Exit(cli.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
