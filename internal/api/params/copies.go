package params

import (
	"strconv"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node/writing"
	"github.com/shardsmith/shardsmith/internal/rest"
)

const activeShards = "wait_for_active_shards"

// Copies returns wait_for_active_shards, which is 1 by default and may be [writing.AllCopies].
func Copies(r *rest.Request) int { return parseCopies(r.Text(activeShards)) }

// CopiesOf returns for how many copies of each of an index's shards a request waits. The default is the index's setting.
func CopiesOf(r *rest.Request, x *meta.Index) int {
	text := r.Text(activeShards)
	if text == "" || text == "index-setting" {
		text, _ = x.Config.Settings["index.write."+activeShards].(string)
	}
	if n := parseCopies(text); n != writing.AllCopies {
		return n
	}
	return 1 + x.Replicas()
}

func parseCopies(text string) int {
	switch text {
	case "":
		return 1
	case "all":
		return writing.AllCopies
	}
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		fault.Refuse(fault.IllegalArgument, "%s must be [all] or a number, not [%.100s]", activeShards, text)
	}
	return int(n)
}
