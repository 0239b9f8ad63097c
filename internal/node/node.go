// Package node answers: what does a running node consist of?
//
// Its sub-packages carry out the requests that span shards and indices, through a [Node] alone.
package node

import (
	"context"
	"log/slog"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/member"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/shards"
)

// Node is what requests are carried out with.
type Node struct {
	Meta   meta.Store
	Shards shards.Service
	// Cluster is nil on a lone node. Otherwise Meta and Shards are its own.
	Cluster *member.Member
	Info    Info
	Limits  Limits
	Log     *slog.Logger
	// RepoRoots are the folders and URLs under which repositories may lie.
	RepoRoots []string
	// ReadFile gives the files that analysis settings name. Meta's updates use it.
	ReadFile mapping.ReadFile
	// Clock, unless nil, is what [Node.Now] reads.
	Clock func() time.Time
	// Stopping ends when the node begins to shut down, and so waits for the requests under way.
	Stopping context.Context
}

// Info describes a node. It is read-only once the node serves.
type Info struct {
	ID, Name, Cluster string
	// Address is the host and port at which clients reach it.
	Address string
	Started time.Time
	// Version is the one that the node claims, and OpenSearch says that it is that product's.
	Version    string
	OpenSearch bool
	// OwnVersion is shardsmith's.
	OwnVersion string
	Attributes map[string]string
	DataPath   string
}

// Limits bounds what requests may take. None is 0.
type Limits struct {
	// BodyBytes limits a request's body, also after it is inflated.
	BodyBytes int64
	// RequestBytes limits the memory of one search's or one get's response.
	RequestBytes int64
	// OpenContexts limits the scrolls, and the points in time.
	OpenContexts int
	// ResultCacheBytes bounds the cache of repeated aggregations.
	ResultCacheBytes int
}

// Caller says whose a request is. On a node without credentials all have the same.
type Caller struct {
	// Credential tells callers apart, alike on all nodes.
	Credential int
	ReadOnly   bool
}
