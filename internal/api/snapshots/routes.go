// Package snapshots answers: unwritten
package snapshots

import (
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/rest"
)

// Routes returns the APIs, and what ends their background work.
func Routes(n *node.Node) (routes []rest.Route, stop func()) { return nil, func() {} }
