package shardsmith

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/vfs"
)

// An index's folder holds the lock, the metadata, and a folder for each shard. While it is being made, it
// also holds the file "creating", which comes before any shard and goes after the metadata has come.
// So shards without metadata are a half-made index if that file is there, and else somebody's data.
const (
	lockFile     = "lock"
	creatingFile = "creating"
	shardPrefix  = "shard-"
)

func shardFolder(number int) string { return shardPrefix + strconv.Itoa(number) }

func isShardFolder(name string) bool {
	number, err := strconv.Atoi(strings.TrimPrefix(name, shardPrefix))
	return err == nil && name == shardFolder(number)
}

// holdsIndex reports whether a folder with these names does. If not, it fails unless one may be made there.
func holdsIndex(dir vfs.Dir, names []string) (bool, error) {
	if slices.Contains(names, metadataFile) {
		return true, nil
	}
	for _, name := range names {
		switch {
		case name == lockFile || name == creatingFile || vfs.IsBystander(name):
		case slices.Contains(names, creatingFile) && (isShardFolder(name) || vfs.IsPending(name)):
		case isShardFolder(name):
			return false, fmt.Errorf("%s is missing, though the shards are there: %w", dir.Path(metadataFile), ErrCorrupt)
		case slices.Contains(names, "index.latest"):
			return false, errors.New("the folder holds no index, but snapshots: use OpenSnapshot or Restore")
		default:
			return false, fmt.Errorf("the folder holds no index, and is not empty: it has %s", dir.Path(name))
		}
	}
	return false, nil
}

// lockFolder takes the writer's lock, but leaves no file for it in a stranger's folder.
func lockFolder(dir vfs.Dir) (io.Closer, error) {
	names, err := dir.List()
	switch {
	case err != nil || slices.Contains(names, lockFile):
	case slices.Contains(names, metadataFile):
		_, err = readDefinition(dir)
	default:
		_, err = holdsIndex(dir, names)
	}
	if err != nil {
		return nil, err
	}
	lock, err := dir.Lock(lockFile)
	if errors.Is(err, ErrLocked) {
		err = fmt.Errorf("%w: close that Index first, or open this one with Options.ReadOnly", err)
	}
	return lock, err
}

// shardFiller makes shards of empty folders, durably, so that index.Open opens them.
type shardFiller func(shards []vfs.Dir) error

func emptyShards(shards []vfs.Dir) error {
	for _, dir := range shards {
		if err := index.Init(dir); err != nil {
			return err
		}
	}
	return nil
}

// create makes an index in a locked folder that [holdsIndex] has found to hold none.
func create(dir vfs.Dir, c *catalog, fill shardFiller) error {
	if err := vfs.WriteFile(dir, creatingFile, vfs.Bytes(nil)); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := errors.Join(dir.Sync(), removeShards(dir)); err != nil {
		return err
	}
	config := c.config.Load()
	if err := createShards(dir, config.Routing.Shards(), fill); err != nil {
		return errors.Join(err, removeShards(dir))
	}
	c.dir = dir
	return c.store(config)
}

func createShards(dir vfs.Dir, count int, fill shardFiller) error {
	shards := make([]vfs.Dir, count)
	for number := range shards {
		if err := dir.Mkdir(shardFolder(number)); err != nil {
			return err
		}
		shards[number] = dir.Sub(shardFolder(number))
	}
	return fill(shards)
}

// finishCreation protects the shards from being taken for half-made ones. It comes before their first write.
// The first sync is for metadata whose writer has ended before its own.
func finishCreation(dir vfs.Dir) error {
	if err := errors.Join(vfs.RemovePending(dir, metadataFile), dir.Sync()); err != nil {
		return err
	}
	if err := dir.Remove(creatingFile); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return dir.Sync()
}

// removeShards removes those of a half-made index.
func removeShards(dir vfs.Dir) error {
	names, err := dir.List()
	if err != nil {
		return err
	}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !isShardFolder(name) }) {
		files, err := dir.Sub(name).List()
		for _, file := range files {
			err = errors.Join(err, dir.Sub(name).Remove(file))
		}
		if err := errors.Join(err, dir.Remove(name)); err != nil {
			return err
		}
	}
	return nil
}
