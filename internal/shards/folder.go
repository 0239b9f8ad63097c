package shards

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"

	"github.com/shardsmith/shardsmith/internal/meta/disk"
	"github.com/shardsmith/shardsmith/internal/vfs"
)

// A data folder holds these. The folder of the indices comes only once the first state is durable,
// so if it is there without a state, that has been lost.
const (
	lockFile       = "node.lock"
	metadataFolder = "metadata" // see package disk
	indicesFolder  = "indices"  // with UUID/SHARD for each shard
)

// ErrStrangeFolder matches the error for a data folder that has other files.
var ErrStrangeFolder = errors.New("the folder holds no data of a node, and is not empty")

// lockFolder takes a data folder's lock, but leaves no file for it in a stranger's folder.
func lockFolder(dir vfs.Dir) (io.Closer, error) {
	names, err := dir.List()
	if err != nil {
		return nil, err
	}
	used := slices.Contains(names, lockFile) && slices.Contains(names, metadataFolder)
	for _, name := range names {
		if !used && name != lockFile && !vfs.IsBystander(name) && !hasState(dir) {
			return nil, fmt.Errorf("%w: it has %s", ErrStrangeFolder, dir.Path(name))
		}
	}
	return dir.Lock(lockFile)
}

// hasState recognizes a data folder that was copied without its lock.
func hasState(dir vfs.Dir) bool { return disk.Holds(dir.Sub(metadataFolder)) }

// openState reads the state of a locked folder, or starts one.
func openState(dir vfs.Dir) (*disk.Folder, error) {
	names, err := dir.List()
	if err != nil {
		return nil, err
	}
	state, err := disk.Open(dir.Sub(metadataFolder))
	if errors.Is(err, disk.ErrNoState) {
		if slices.Contains(names, indicesFolder) {
			return nil, fmt.Errorf("%w, though %s is there", err, dir.Path(indicesFolder))
		}
		if err := dir.Sync(); err != nil { // the lock marks the folder as ours
			return nil, err
		}
		if err := makeFolder(dir, metadataFolder); err != nil {
			return nil, err
		}
		state, err = disk.Create(dir.Sub(metadataFolder))
	}
	if err != nil {
		return nil, err
	}
	return state, makeFolder(dir, indicesFolder)
}

func makeFolder(parent vfs.Dir, name string) error {
	if err := parent.Mkdir(name); err != nil {
		return err
	}
	return parent.Sync()
}

// isUUID reports whether a name is such as [meta.NewUUID] makes, and so safe for a folder.
var isUUID = regexp.MustCompile(`^[\w-]{22}$`).MatchString

// makeShardFolders makes the empty folders of a new index, durably.
func makeShardFolders(indices vfs.Dir, uuid string, shards int) ([]vfs.Dir, error) {
	if err := makeFolder(indices, uuid); err != nil {
		return nil, err
	}
	dir, made := indices.Sub(uuid), make([]vfs.Dir, shards)
	for number := range made {
		if err := dir.Mkdir(strconv.Itoa(number)); err != nil {
			return nil, err
		}
		made[number] = dir.Sub(strconv.Itoa(number))
	}
	return made, dir.Sync()
}
