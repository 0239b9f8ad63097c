package script

import "math/bits"

const (
	// minRecallRows is the size of batch from which remembering pays.
	minRecallRows = 256
	recallBits    = 11
	// A recall ends once too few of so many rows have been known.
	recallTrial, leastKnown = 2048, 512
)

// recall spares the interpreter the rows whose values it has seen lately, since a run depends on nothing else.
// Keywords have few distinct values, and are what most scripts that are too slow for a vector read.
type recall struct {
	recent       *[1 << recallBits]recalled
	asked, known int
	ended        bool
}

// inputs is a row's value in each of the columns that have been opened.
type inputs struct {
	values [3]int64
	// present has a bit for each column in which the row has a value, below a leading 1.
	present uint8
}

type recalled struct {
	inputs
	result value
}

// recalls reports whether the results of a batch may be remembered.
func (m *Machine) recalls(b *Batch) bool {
	return !m.recall.ended && b.Rows >= minRecallRows && b.Numbers == nil && b.Strings == nil && !m.program.usesScore
}

// recallRow is like [Machine.runRow].
func (m *Machine) recallRow(row int) value {
	r, opened := &m.recall, len(m.opened)
	if r.asked++; r.asked == recallTrial {
		r.asked, r.known, r.ended = 0, 0, r.ended || r.known < leastKnown
	}
	if r.ended || opened > len(inputs{}.values) {
		return m.runRow(row)
	}
	in, hash := inputs{present: 1}, uint64(0)
	for i, c := range m.opened {
		m.fetch(c)
		values := c.row(row)
		if len(values) > 1 {
			return m.runRow(row)
		}
		if in.present = in.present<<1 | uint8(len(values)); len(values) == 1 {
			in.values[i] = values[0]
		}
		hash = (bits.RotateLeft64(hash, 32) ^ uint64(in.values[i]+int64(in.present))) * 0x9E3779B97F4A7C15
	}
	if r.recent == nil {
		r.recent = new([1 << recallBits]recalled)
	}
	place := &r.recent[hash>>(64-recallBits)]
	if place.inputs == in {
		r.known++
		return place.result
	}
	result := m.runRow(row)
	if len(m.opened) == opened && m.source.isNull() && isKeepable(result) {
		*place = recalled{in, result}
	}
	return result
}

// isKeepable reports whether a value is small, cannot change, and does not belong to a row.
func isKeepable(v value) bool {
	const longestText = 1024
	text, _ := v.ref.(string)
	return v.kind < listKind && len(text) <= longestText
}
