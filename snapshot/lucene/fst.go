package lucene

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// fstWriter is the [termsIndex] before Lucene 10.3: a transducer, which is a trie whose arcs carry the
// leading bytes that all values below them share. A value is [termAddress.packed], as a vlong with its
// high bits first, and then the floors.
//
// After one zero byte come the nodes, each written backwards and known by the offset of its last byte.
// A node is a list of arcs,
//
//	flags, label, [output], [final output], [vlong target]      an output is a vint size and bytes
//
// or a table, in which arcs have no label and are padded to one size:
//
//	fstTable, vint span of labels, vint size of an arc, a bit for each label in the span, first label, arcs
//	fstFullTable, likewise but without the bits
type fstWriter struct {
	out    *output
	origin int64
	arcs   []fstArc // those of the nodes being built, outermost first
	node   []byte
}

// The flags of an arc, and the first bytes of tables.
const (
	fstFinal          = 1 << iota // a key ends here
	fstLast                       // the node's last arc
	fstTargetPrevious             // it leads to the node written before this one
	fstNoTarget
	fstHasOutput
	fstHasFinalOutput
	fstTable
	fstFullTable = fstTable | fstHasFinalOutput
)

// Nodes with this many arcs become tables, or with fewer near the root, where every lookup passes.
const (
	fstTableArcs        = 10
	fstShallowTableArcs = 5
	fstShallowDepth     = 3
)

type fstArc struct {
	label byte
	indexState
}

func (w *fstWriter) start() {
	w.origin = w.out.offset()
	w.out.buf = append(w.out.buf, 0)
}

func fstValue(address termAddress) []byte {
	head, value := address.packed(), make([]byte, 0, binary.MaxVarintLen64+len(address.floors))
	for shift := (bits.Len64(head) - 1) / 7 * 7; shift > 0; shift -= 7 {
		value = append(value, byte(head>>shift)|0x80)
	}
	return append(append(value, byte(head)&0x7f), address.floors...)
}

func (w *fstWriter) join(address termAddress, longer []indexKey, length int) indexKey {
	value := fstValue(address)
	w.arcs = w.arcs[:0]
	w.pushArcs(longer, length)
	shared := value
	if length == 0 {
		shared = nil // no arc leads to the root
	}
	state := w.popNode(0, shared, length)
	state.final, state.finalOutput = true, value[len(state.output):]
	return indexKey{indexState: state}
}

// pushArcs writes all that lies behind the node which keys reach at depth, and pushes that node's arcs.
func (w *fstWriter) pushArcs(keys []indexKey, depth int) {
	for len(keys) > 0 {
		n, reached := sameBranch(keys, depth)
		text, state, first := keys[0].text, keys[0].indexState, len(w.arcs)
		if n > 1 {
			w.pushArcs(keys[:n], reached)
			state = w.popNode(first, w.arcs[first].output, reached)
		}
		for reached--; reached > depth; reached-- {
			w.arcs = append(w.arcs, fstArc{text[reached], state})
			state = w.popNode(first, state.output, reached)
		}
		w.arcs = append(w.arcs, fstArc{text[depth], state})
		keys = keys[n:]
	}
}

// popNode writes the arcs from first on as a node. As much of shared as all their outputs start with
// moves to the arc that will lead to it.
func (w *fstWriter) popNode(first int, shared []byte, depth int) indexState {
	arcs := w.arcs[first:]
	if len(arcs) == 0 {
		return indexState{output: shared}
	}
	for i := range arcs {
		shared = shared[:sharedTermPrefix(shared, arcs[i].output)]
	}
	for i := range arcs {
		arcs[i].output = arcs[i].output[len(shared):]
	}
	wide := len(arcs) >= fstTableArcs || depth <= fstShallowDepth && len(arcs) >= fstShallowTableArcs
	span := int(arcs[len(arcs)-1].label-arcs[0].label) + 1
	if wide && span/8 <= 2*len(arcs) {
		w.node = appendFSTTable(w.node[:0], arcs, span)
	} else {
		w.node = w.node[:0]
		for i := range arcs {
			w.node = arcs[i].append(w.node, i == len(arcs)-1, true, w.size()-1)
		}
	}
	slices.Reverse(w.node)
	w.out.write(w.node)
	w.arcs = w.arcs[:first]
	return indexState{output: shared, node: w.size() - 1}
}

func (w *fstWriter) size() int64 { return w.out.offset() - w.origin }

func appendFSTTable(dst []byte, arcs []fstArc, span int) []byte {
	size := 0
	for i := range arcs {
		size = max(size, len(arcs[i].append(dst, false, false, 0))-len(dst))
	}
	kind := byte(fstTable)
	if span == len(arcs) {
		kind = fstFullTable
	}
	dst = binary.AppendUvarint(binary.AppendUvarint(append(dst, kind), uint64(span)), uint64(size))
	if kind == fstTable {
		var present [256 / 8]byte
		for i := range arcs {
			bit := arcs[i].label - arcs[0].label
			present[bit/8] |= 1 << (bit % 8)
		}
		dst = append(dst, present[:(span+7)/8]...)
	}
	dst = append(dst, arcs[0].label)
	for i := range arcs {
		end := len(dst) + size
		dst = arcs[i].append(dst, i == len(arcs)-1, false, 0)
		dst = append(dst, make([]byte, end-len(dst))...)
	}
	return dst
}

// append appends the arc. If it leads to the node previous, it need not say where that is.
func (a *fstArc) append(dst []byte, last, labelled bool, previous int64) []byte {
	at := len(dst)
	dst = append(dst, 0)
	if labelled {
		dst = append(dst, a.label)
	}
	var flags byte
	if last {
		flags |= fstLast
	}
	if a.final {
		flags |= fstFinal
	}
	if len(a.output) > 0 {
		dst, flags = appendTermBytes(dst, a.output), flags|fstHasOutput
	}
	if len(a.finalOutput) > 0 {
		dst, flags = appendTermBytes(dst, a.finalOutput), flags|fstHasFinalOutput
	}
	switch a.node {
	case 0:
		flags |= fstNoTarget
	case previous:
		flags |= fstTargetPrevious
	default:
		dst = binary.AppendUvarint(dst, uint64(a.node))
	}
	dst[at] = flags
	return dst
}

func (*fstWriter) appendRoot(dst []byte, root indexKey) []byte {
	return appendTermBytes(dst, root.finalOutput)
}

// finish appends what the .tmd file says of the finished transducer: its vlong offset, a header,
// 1, the empty key's output written backwards after its size, 0 for labels of one byte, the root node
// and the total size as vlongs.
func (w *fstWriter) finish(dst []byte, root indexKey) []byte {
	dst = appendFormat(binary.AppendUvarint(dst, uint64(w.origin)), "FST", 9)
	w.node = appendTermBytes(w.node[:0], root.finalOutput)
	slices.Reverse(w.node)
	dst = append(appendTermBytes(append(dst, 1), w.node), 0)
	return binary.AppendUvarint(binary.AppendUvarint(dst, uint64(root.node)), uint64(w.size()))
}
