package writing

import (
	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/failure"
)

// checkBacking applies the rules of data streams to an item for one's index: the stream takes only new documents,
// and a backing index only changes to those that it has.
func (d *destination) checkBacking(it *Item) error {
	stream := d.index.Backs
	switch {
	case !d.direct && it.Verb != index.Create:
		return failure.Invalid("only write ops with an op_type of create are allowed in data streams")
	case !d.direct && it.Routing != "" && !stream.AllowCustomRouting:
		return failure.Invalid("index request targeting data stream [%s] specifies a custom routing but the [allow_custom_routing] setting "+
			"was not enabled in the data stream's template.", stream.Stream)
	case d.direct && it.Verb == index.Create:
		return failure.Invalid("index request with op_type=create targeting backing indices is disallowed, target corresponding data stream [%s] instead",
			stream.Stream)
	case d.direct && it.Verb == index.Put && it.If == nil:
		return failure.Invalid("index request with op_type=index and no if_primary_term and if_seq_no set targeting backing indices is disallowed, "+
			"target corresponding data stream [%s] instead", stream.Stream)
	}
	return nil
}

// unmet returns the error of an item whose name is not of the kind that it requires.
func unmet(it *Item, flag, kind string) error {
	missing := *failure.IndexNotFound(it.Name)
	missing.Reason = "no such index [" + it.Name + "] and [" + flag + "] request flag is [true] and [" + it.Name + "] is not " + kind
	return &missing
}
