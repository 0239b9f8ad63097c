package parquet

import (
	"errors"
	"fmt"
	"slices"

	"github.com/shardsmith/shardsmith/internal/fault"
)

// assembler puts the entries of a row group's columns together as JSON.
type assembler struct {
	columns []column
	batch   *Batch
	limit   int   // on the length of the batch's text, which the current row must not pass
	fault   error // the first of the current row
	hadNaN  []bool
}

// isNull passes the node if it is null.
func (a *assembler) isNull(n *node) bool {
	if a.columns[n.first].definition() >= n.present {
		return false
	}
	a.skip(n)
	return true
}

// skip passes a null or an empty list, which has one entry without a value in each column.
func (a *assembler) skip(n *node) {
	for i := n.first; i < n.end; i++ {
		c := &a.columns[i]
		if c.definition() >= c.present {
			fault.Raise(c.blame(errRagged))
		}
		c.at++
	}
}

func (a *assembler) appendNullable(out []byte, n *node) []byte {
	if a.isNull(n) {
		return append(out, "null"...)
	}
	return a.append(out, n)
}

// append writes a node that isNull has denied.
func (a *assembler) append(out []byte, n *node) []byte {
	if n.shape == scalar {
		out, err := a.columns[n.first].take(out)
		if err != nil {
			a.report(n, err)
		}
		return out
	}
	start, brackets := len(out), "{}"
	switch lead := &a.columns[n.first]; {
	case n.shape == object:
		for _, field := range n.children {
			if !a.isNull(field) {
				out = a.append(append(out, field.key...), field)
			}
		}
	case lead.definition() == n.present:
		a.skip(n)
	default:
		for more := true; more; more = lead.repetition() == n.repeat {
			out = a.appendElement(append(out, ','), n)
		}
	}
	if n.shape == list {
		brackets = "[]"
	}
	if len(out) == start {
		return append(out, brackets...)
	}
	out[start] = brackets[0]
	return append(out, brackets[1])
}

func (a *assembler) appendElement(out []byte, n *node) []byte {
	if len(out) > a.limit {
		fault.Raise(n.blame(errors.New("a row is larger than the limit")))
	}
	start := len(out)
	out = a.appendNullable(out, n.children[0])
	if n.shape == list {
		return out
	}
	if out[start] != '"' {
		out = append(slices.Insert(out, start, '"'), '"')
	}
	return a.appendNullable(append(out, ':'), n.children[1])
}

func (a *assembler) report(n *node, err error) {
	switch {
	case !errors.Is(err, errNaN):
		if a.fault == nil {
			a.fault = n.blame(err)
		}
	case !a.hadNaN[n.first]:
		a.hadNaN[n.first] = true
		a.batch.Notes = append(a.batch.Notes, fmt.Sprint(n.blame(err)))
	}
}
