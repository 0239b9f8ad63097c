//go:build servers

package cli

import (
	"testing"

	"github.com/shardsmith/shardsmith/internal/oracle"
)

func TestLoadAndExportOnServers(t *testing.T) {
	oracle.Each(t, func(t *testing.T, s oracle.Server) { runTransferTests(t, s.URL) })
}
