package lucene

import (
	"encoding/binary"
	"math/bits"
)

// trieWriter is the [termsIndex] since Lucene 10.3: a trie with a node for each byte of a prefix. A node
// comes after its children, and names them by their distance back. Numbers are little-endian, in as
// few bytes as they need, and a "size" is that count less one. A node's head gives its fields from the low bits up:
//
//	no child  head: 0, size of the offset (3 bits), has terms, has floors; the block's offset, floors
//	one       head: 1 with a block or 2 without, size of the distance (3), size of the block (3);
//	          label, distance, [block, floors]
//	several   head: 3, size of a distance (3), has a block, size of the block (3), form of the labels (2),
//	          their size (5), first label (8); [block, if it has floors the children less one as a byte],
//	          labels, distances, [floors]
//
// A block is [termAddress.packed]. Eight zero bytes follow the root.
type trieWriter struct {
	out    *output
	origin int64
	edges  []trieEdge // those of the nodes being built, outermost first
}

type trieEdge struct {
	label byte
	node  int64
}

// The forms of the labels after the first.
const (
	trieLabelsRange = iota // the last label; all before it are there
	trieLabelsList
	trieLabelsBits // a bit for each label from the first to the last
)

func (w *trieWriter) start() { w.origin = w.out.offset() }

func (w *trieWriter) join(address termAddress, longer []indexKey, length int) indexKey {
	w.edges = w.edges[:0]
	w.pushEdges(longer, length)
	return indexKey{indexState: indexState{node: w.popNode(0, &address)}}
}

// pushEdges writes all that lies behind the node which keys reach at depth, and pushes that node's edges.
func (w *trieWriter) pushEdges(keys []indexKey, depth int) {
	for len(keys) > 0 {
		n, reached := sameBranch(keys, depth)
		text, node, first := keys[0].text, keys[0].node, len(w.edges)
		if n > 1 {
			w.pushEdges(keys[:n], reached)
			node = w.popNode(first, nil)
		}
		for reached--; reached > depth; reached-- {
			w.edges = append(w.edges, trieEdge{text[reached], node})
			node = w.popNode(first, nil)
		}
		w.edges = append(w.edges, trieEdge{text[depth], node})
		keys = keys[n:]
	}
}

// popNode writes the edges from first on as a node, and returns where that is. The address is nil if no key ends there.
func (w *trieWriter) popNode(first int, address *termAddress) int64 {
	node, dst := w.out.offset()-w.origin, w.out.buf
	switch edges := w.edges[first:]; len(edges) {
	case 0:
		size := byteSize(uint64(address.offset))
		dst = append(dst, byte((size-1)<<2|oneIf(address.hasTerms)<<5|oneIf(len(address.floors) > 0)<<6))
		dst = appendLowBytes(dst, uint64(address.offset), size)
	case 1:
		dst = appendTrieLink(dst, edges[0], node, address)
	default:
		dst = appendTrieFork(dst, edges, node, address)
	}
	if address != nil {
		dst = append(dst, address.floors...)
	}
	w.out.buf, w.edges = dst, w.edges[:first]
	w.out.drain()
	return node
}

func appendTrieLink(dst []byte, edge trieEdge, node int64, address *termAddress) []byte {
	distance := uint64(node - edge.node)
	size := byteSize(distance)
	if address == nil {
		return appendLowBytes(append(dst, byte(2|(size-1)<<2), edge.label), distance, size)
	}
	block := address.packed()
	dst = append(dst, byte(1|(size-1)<<2|(byteSize(block)-1)<<5), edge.label)
	return appendLowBytes(appendLowBytes(dst, distance, size), block, byteSize(block))
}

func appendTrieFork(dst []byte, edges []trieEdge, node int64, address *termAddress) []byte {
	var space [256 / 8]byte
	form, labels := trieLabels(&space, edges)
	size := 1
	for _, e := range edges {
		size = max(size, byteSize(uint64(node-e.node)))
	}
	head := uint64(3 | (size-1)<<2 | form<<9 | (len(labels)-1)<<11 | int(edges[0].label)<<16)
	if address == nil {
		dst = appendLowBytes(dst, head, 3)
	} else {
		block := address.packed()
		dst = appendLowBytes(dst, head|1<<5|uint64(byteSize(block)-1)<<6, 3)
		if dst = appendLowBytes(dst, block, byteSize(block)); len(address.floors) > 0 {
			dst = append(dst, byte(len(edges)-1))
		}
	}
	dst = append(dst, labels...)
	for _, e := range edges {
		dst = appendLowBytes(dst, uint64(node-e.node), size)
	}
	return dst
}

// trieLabels writes the labels of several edges to space, which must be zero.
func trieLabels(space *[256 / 8]byte, edges []trieEdge) (form int, labels []byte) {
	first, last := edges[0].label, edges[len(edges)-1].label
	setBytes := int(last-first)/8 + 1
	switch {
	case int(last-first) == len(edges)-1:
		return trieLabelsRange, append(space[:0], last)
	case len(edges) <= setBytes:
		for _, e := range edges[1:] {
			labels = append(space[:len(labels)], e.label)
		}
		return trieLabelsList, labels
	}
	for _, e := range edges {
		space[(e.label-first)/8] |= 1 << ((e.label - first) % 8)
	}
	return trieLabelsBits, space[:setBytes]
}

func (*trieWriter) appendRoot(dst []byte, _ indexKey) []byte { return dst }

// finish appends where the trie starts in the file, where its root is in the trie, and where it ends in the file, as vlongs.
func (w *trieWriter) finish(dst []byte, root indexKey) []byte {
	w.out.putInt64(0)
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(w.origin)), uint64(root.node))
	return binary.AppendUvarint(dst, uint64(w.out.offset()))
}

// byteSize returns how many bytes hold v: at least one.
func byteSize(v uint64) int { return (bits.Len64(v|1) + 7) / 8 }

func appendLowBytes(dst []byte, v uint64, n int) []byte {
	return binary.LittleEndian.AppendUint64(dst, v)[:len(dst)+n]
}
