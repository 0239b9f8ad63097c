// Package etcd answers: which etcd do the nodes of a cluster agree through?
//
// It stands apart from package server, so that a program with a single node does not contain etcd.
package etcd

import "github.com/shardsmith/shardsmith/internal/consensus"

type (
	// Embedded runs etcd inside the first three nodes, on the two ports above each one's own.
	Embedded = consensus.Embedded
	// External is an etcd that runs apart from the nodes. It has URLs, and TLS or a Username and a Password.
	External = consensus.External
)
