package params

import (
	"strconv"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node/writing"
	"github.com/shardsmith/shardsmith/internal/rest"
)

const activeShards = "wait_for_active_shards"

// CopiesOf returns for how many copies of each of an index's shards a request waits. The default is the index's setting.
func CopiesOf(r *rest.Request, x *meta.Index) int { return writing.CopiesOf(x, Copies(r)) }

// Copies returns wait_for_active_shards, as [writing.Options] takes it.
func Copies(r *rest.Request) int {
	text := r.Text(activeShards)
	switch text {
	case "", "index-setting":
		return writing.UsualCopies
	case "all":
		return writing.AllCopies
	}
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		fault.Refuse(fault.IllegalArgument, "%s must be [all] or a number, not [%.100s]", activeShards, text)
	}
	return int(n)
}
