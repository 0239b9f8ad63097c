package promote

import (
	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// TargetFor returns the target whose snapshots suit a server best.
func TargetFor(server cluster.Info) (repository.Target, error) {
	if server.Shardsmith {
		return repository.Native, nil
	}
	target := repository.Target(server.Product).WithVersion(server.Version)
	return target, target.Check()
}
