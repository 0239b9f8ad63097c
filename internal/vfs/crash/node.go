package crash

import (
	"maps"
	"math/rand/v2"
	"slices"
)

const sectorSize = 512

// node is a folder if it has a map of entries, or else a file. Each has what calls see, what the
// disk holds, and the changes that are on their way from the one to the other.
type node struct {
	data, durableData []byte
	writes            []*write

	entries, durableEntries map[string]*node
	links                   []link
}

// write puts bytes at an offset, or else truncates the file there.
type write struct {
	offset   int
	bytes    []byte
	truncate bool
}

// link moves a node from one name to another, either of which may be "".
type link struct {
	from, to string
	node     *node
}

func newFolder() *node { return &node{entries: map[string]*node{}, durableEntries: map[string]*node{}} }

func resized(data []byte, size int) []byte {
	return append(data, make([]byte, max(size-len(data), 0))...)[:size]
}

func (w write) applyTo(data []byte) []byte {
	if w.truncate {
		return resized(data, w.offset)
	}
	data = resized(data, max(len(data), w.offset+len(w.bytes)))
	copy(data[w.offset:], w.bytes)
	return data
}

// applyPartly applies none, all, an arbitrary stretch, or some sectors. The file may grow without the bytes.
func (w write) applyPartly(data []byte, random *rand.Rand) []byte {
	way := random.IntN(6)
	part := func(start, end int) { data = write{offset: w.offset + start, bytes: w.bytes[start:end]}.applyTo(data) }
	switch size := len(w.bytes); {
	case way < 2:
		return w.applyTo(data)
	case way == 2 || w.truncate:
		return data
	case way == 3:
		part(0, random.IntN(size+1))
	case way == 4:
		start := random.IntN(size + 1)
		part(start, start+random.IntN(size-start+1))
	default:
		for start, end := 0, 0; start < size; start = end {
			if end = min(size, start+sectorSize-(w.offset+start)%sectorSize); random.IntN(3) > 0 {
				part(start, end)
			}
		}
	}
	if random.IntN(2) == 0 {
		part(len(w.bytes), len(w.bytes))
	}
	return data
}

func (l link) applyTo(entries map[string]*node) {
	if entries[l.from] == l.node {
		delete(entries, l.from)
	}
	if l.to != "" {
		entries[l.to] = l.node
	}
}

func (n *node) write(w write) {
	n.data, n.writes = w.applyTo(n.data), append(n.writes, &w)
}

func (n *node) link(l link) {
	l.applyTo(n.entries)
	n.links = append(n.links, l)
}

// syncUpTo makes the writes durable up to one of them, unless that has been done.
func (n *node) syncUpTo(last *write) {
	count := slices.Index(n.writes, last) + 1
	for _, w := range n.writes[:count] {
		n.durableData = w.applyTo(n.durableData)
	}
	n.writes = n.writes[count:]
}

// failSync gives up on the unsynced bytes, some of which have reached the disk. The file's length is still to be synced.
func (n *node) failSync(random *rand.Rand) {
	for i, w := range n.writes {
		if !w.truncate {
			n.durableData = w.applyPartly(n.durableData, random)
			n.writes[i] = &write{offset: w.offset + len(w.bytes)}
		}
	}
}

// losePower leaves, of the unsynced changes in each file and folder, none, all, or an arbitrary part.
// Any later change may so have overtaken any earlier one.
func (n *node) losePower(random *rand.Rand) {
	const none, all = 0, 1
	luck := random.IntN(5)
	for _, w := range n.writes {
		if luck == all {
			n.durableData = w.applyTo(n.durableData)
		} else if luck != none {
			n.durableData = w.applyPartly(n.durableData, random)
		}
	}
	for _, l := range n.links {
		if luck == all || luck != none && random.IntN(2) == 0 {
			l.applyTo(n.durableEntries)
		}
	}
	n.data, n.entries, n.writes, n.links = slices.Clone(n.durableData), maps.Clone(n.durableEntries), nil, nil
	for _, name := range slices.Sorted(maps.Keys(n.entries)) {
		n.entries[name].losePower(random)
	}
}

func (n *node) clone(clones map[*node]*node) *node {
	if clones[n] != nil {
		return clones[n]
	}
	c := &node{
		slices.Clone(n.data), slices.Clone(n.durableData), slices.Clone(n.writes),
		maps.Clone(n.entries), maps.Clone(n.durableEntries), slices.Clone(n.links),
	}
	clones[n] = c
	for _, entries := range []map[string]*node{c.entries, c.durableEntries} {
		for name, entry := range entries {
			entries[name] = entry.clone(clones)
		}
	}
	for i, l := range c.links {
		c.links[i].node = l.node.clone(clones)
	}
	return c
}
