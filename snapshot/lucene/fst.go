package lucene

import (
	"encoding/binary"
	"slices"
)

// fstWriter writes a field's part of the .tip file: a transducer from the prefixes of blocks to their
// addresses. It is a trie whose arcs carry the leading bytes that all addresses below them share.
// Blocks are finished from the leaves up, so their nodes go straight to the file.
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

// fstState is what an arc needs to know about all that lies behind it.
type fstState struct {
	output      []byte // how all the values start
	final       bool
	finalOutput []byte // the rest of the value of the key that ends here
	node        int64  // 0 if no key is longer
}

// fstKey is a key that is finished, with all longer keys that start with it.
type fstKey struct {
	text []byte
	fstState
}

type fstArc struct {
	label byte
	fstState
}

func (w *fstWriter) start() {
	w.origin = w.out.offset()
	w.out.buf = append(w.out.buf, 0)
}

// join finishes the key of the given length that all the longer ones start with. None of those starts
// with another. The result's text is left for the caller to set.
func (w *fstWriter) join(value []byte, longer []fstKey, length int) fstKey {
	w.arcs = w.arcs[:0]
	w.pushArcs(longer, length)
	shared := value
	if length == 0 {
		shared = nil // no arc leads to the root
	}
	state := w.popNode(0, shared, length)
	state.final, state.finalOutput = true, value[len(state.output):]
	return fstKey{fstState: state}
}

// pushArcs writes all that lies behind the node which keys reach at depth, and pushes that node's arcs.
func (w *fstWriter) pushArcs(keys []fstKey, depth int) {
	for len(keys) > 0 {
		text, n := keys[0].text, 1
		for n < len(keys) && keys[n].text[depth] == text[depth] {
			n++
		}
		first := len(w.arcs)
		state, reached := keys[0].fstState, len(text)
		if n > 1 {
			reached = sharedTermPrefix(text, keys[n-1].text)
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
func (w *fstWriter) popNode(first int, shared []byte, depth int) fstState {
	arcs := w.arcs[first:]
	if len(arcs) == 0 {
		return fstState{output: shared}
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
	return fstState{output: shared, node: w.size() - 1}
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

// appendMeta appends what the .tmd file says of the finished transducer: its vlong offset, a header,
// 1, the empty key's output written backwards after its size, 0 for labels of one byte, the root node
// and the total size as vlongs.
func (w *fstWriter) appendMeta(dst []byte, root fstKey) []byte {
	dst = appendFormat(binary.AppendUvarint(dst, uint64(w.origin)), "FST", 9)
	w.node = appendTermBytes(w.node[:0], root.finalOutput)
	slices.Reverse(w.node)
	dst = append(appendTermBytes(append(dst, 1), w.node), 0)
	return binary.AppendUvarint(binary.AppendUvarint(dst, uint64(root.node)), uint64(w.size()))
}
