package shards

import (
	"errors"
	"io/fs"
	"slices"
	"strconv"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/replication"
)

// Beside the folder of a copy whose shard has been given a new history lies a file with that history's id.
const historySuffix = ".history"

var historyFormat = vfs.Format{Magic: "shardsmith history", Version: 1}

// EnterHistory readies the place of a copy that is not open for a history of its shard, where "" is the first.
// Data of another history is removed, since its sequence numbers stand for other writes, unless the history starts from it.
func (h *Host) EnterHistory(id ID, history string, starts bool) error {
	if history == "" {
		return nil
	}
	return h.withCopy(id, func(_ *hostedIndex, _ *hostedShard, parent index.Dir, name string) error {
		if own, err := historyFormat.Read(parent, name+historySuffix); err == nil && string(own) == history {
			return nil
		}
		if !starts {
			if err := replication.Remove(parent, name); err != nil {
				return err
			}
		}
		return h.MarkHistory(id, history)
	})
}

// MarkHistory notes that a history of a shard starts from the copy here.
func (h *Host) MarkHistory(id ID, history string) error {
	return vfs.Replace(h.indices.Sub(id.Index), strconv.Itoa(id.Shard)+historySuffix, historyFormat.Encode([]byte(history)))
}

// HasData reports whether the host has data of a shard, however old.
func (h *Host) HasData(id ID) (has bool, err error) {
	err = h.withCopy(id, func(_ *hostedIndex, _ *hostedShard, parent index.Dir, name string) error {
		names, err := parent.List()
		if has = slices.Contains(names, name); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return has, err
}
