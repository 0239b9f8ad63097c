package mapping

import "github.com/shardsmith/shardsmith/internal/jsonscan"

// Timestamp is the field in which each document of a data stream has exactly one date.
const Timestamp = "@timestamp"

// timestampRule is the parameter of the root that asks for this.
const timestampRule = "_data_stream_timestamp"

func (c *compiler) requiresTimestamp(root *params) bool {
	p := newParams("mappings: "+timestampRule, root.object(timestampRule), c.problems)
	defer p.finish()
	return p.flag("enabled", false)
}

// settleTimestamp checks that the field can be relied on, and exempts it from index.mapping.ignore_malformed.
func (c *compiler) settleTimestamp(m *Mapping) {
	switch n := m.nodes[Timestamp]; {
	case n == nil || n.typ.kind != Date:
		c.problems.add(fieldName(Timestamp), "must be of the type date or date_nanos in a data stream")
	case !n.docValues || n.definition["null_value"] != nil || sameValue(n.definition["ignore_malformed"], true):
		c.problems.add(fieldName(Timestamp), `needs "doc_values", and cannot have "null_value" or "ignore_malformed", in a data stream`)
	default:
		n.ignoreMalformed, n.skipsErrors = false, false
	}
}

// checkTimestamp leaves it to the field to read the value.
func (p *Parser) checkTimestamp() error {
	i, found := p.tape.Member(jsonscan.Root, Timestamp)
	for found && p.tape.Kind(i) == jsonscan.Array {
		if found = p.tape.Next(i) > i+1; found && p.tape.Next(i+1) != p.tape.Next(i) {
			return fieldErrorf(Timestamp, "data stream timestamp field [%s] encountered multiple values", Timestamp)
		}
		i++
	}
	if !found || p.tape.Kind(i) == jsonscan.Null {
		return fieldErrorf(Timestamp, "data stream timestamp field [%s] is missing", Timestamp)
	}
	return nil
}
