package promote

import (
	"fmt"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// oldestServers are the first releases that have Lucene 9.12.
var oldestServers = map[repository.Target][2]int{repository.OpenSearch: {2, 18}, repository.Elasticsearch: {8, 16}}

// TargetFor returns the format of snapshot that a server restores.
func TargetFor(server cluster.Info) (repository.Target, error) {
	if server.Shardsmith {
		return repository.Native, nil
	}
	target := repository.Target(server.Product)
	if oldest := oldestServers[target]; server.Before(oldest[0], oldest[1]) {
		return "", fmt.Errorf("%s is too old: a snapshot needs %s %d.%d or later", server, target, oldest[0], oldest[1])
	}
	return target, nil
}
