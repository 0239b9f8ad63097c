package mapping

import (
	"strconv"

	"github.com/shardsmith/shardsmith/internal/jsonscan"
)

func (c *compiler) tokenCount(n *node, p *params) {
	if !p.has("analyzer") {
		p.refuse(`"analyzer" must be given`)
	}
	n.counter, n.countsGaps = c.analyzer(p, "analyzer"), p.flag("enable_position_increments", true)
	if p.unread["null_value"] == nil {
		p.take("null_value")
	} else {
		n.nullValue = value{kind: jsonscan.Integer, text: read(p, "null_value", nil, "an integer", func(v any) ([]byte, bool) {
			text, _ := scalarText(v)
			_, err := strconv.ParseInt(text, 10, 32)
			return []byte(text), err == nil
		})}
	}
}

// indexCount indexes the number of positions that a text takes.
func (p *Parser) indexCount(n *node, v value) error {
	var count int64
	switch {
	case v.kind.IsContainer():
		return errNotScalar
	case v.kind != jsonscan.Null:
		if count = p.countPositions(n, v.text); p.tokens.Err() != nil {
			return p.tokens.Err()
		}
	case n.nullValue.kind == jsonscan.Null:
		return nil
	default:
		count, _ = parseInt(n.nullValue.text)
	}
	p.addNumber(n, count, count)
	return nil
}

func (p *Parser) countPositions(n *node, text []byte) (count int64) {
	t := &p.tokens
	if n.counter.Analyze(t, text); n.countsGaps {
		return int64(t.End)
	}
	for i := range t.Terms {
		if i == 0 || t.Position(i) != t.Position(i-1) {
			count++
		}
	}
	return count
}
