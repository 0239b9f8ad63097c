package postings

import "github.com/shardsmith/shardsmith/internal/window"

// Freq returns how often the term occurs in a posting's document.
func (c *Cursor) Freq(posting uint16) uint32 {
	both := c.surpluses.from(uint(c.first) + uint(posting))
	return uint32((both>>(c.surpluses.width&63)-both)&c.surpluses.mask()) + 1
}

// Impacts returns, for each posting, its frequency times the yield of its document's length.
// lengths starts at the window.
func (c *Cursor) Impacts(docs, postings []uint16, lengths []byte, yields *Yields, mem *window.Scratch) []float32 {
	impacts := window.Make[float32](mem, len(docs))
	c.impacts(impacts, docs, postings, lengths, yields)
	return impacts
}

// Run is the occurrences in one document: Count of the chunk's, from First on.
type Run struct{ First, Count uint32 }

// Occurrences returns those of a posting.
func (c *Cursor) Occurrences(posting uint16) Run {
	i, mask := uint(c.first)+uint(posting), c.surpluses.mask()
	both, anchor := c.surpluses.from(i), c.anchors.from(i/groupSize)&c.anchors.mask()
	return Run{uint32(uint64(i) + anchor + (both-anchor)&mask), uint32((both>>(c.surpluses.width&63)-both)&mask) + 1}
}

// Runs returns the [Cursor.Occurrences] of each posting.
func (c *Cursor) Runs(postings []uint16, mem *window.Scratch) []Run {
	runs := window.Make[Run](mem, len(postings))
	c.runs(runs, postings)
	return runs
}

// Position returns the position of one of the chunk's occurrences.
func (c *Cursor) Position(occurrence uint32) uint32 {
	return uint32(c.positions.from(uint(occurrence)) & c.positions.mask())
}

// Place is a position in the document that has some index in a list.
type Place struct{ Index, Position uint32 }

// Places returns the place of every occurrence in runs.
func (c *Cursor) Places(runs []Run, mem *window.Scratch) []Place {
	n := 0
	for _, run := range runs {
		n += int(run.Count)
	}
	_ = c.positions.bytes[n*int(c.positions.width)/8] // more than the chunk has must not be given memory
	places := window.Make[Place](mem, n)
	c.places(places, runs)
	return places
}

// Following keeps, in place, those places that have an occurrence at a distance from them.
// runs has the occurrences in each place's document.
func (c *Cursor) Following(places []Place, distance int, runs []Run) []Place {
	if len(places) > densePlaces*len(runs) {
		return c.followingDense(places, uint32(distance), runs)
	}
	return places[:c.following(places, uint32(distance), runs)]
}

// densePlaces is the number of places in a document from which each is best sought from the one before.
const densePlaces = 128

func (c *Cursor) followingDense(places []Place, distance uint32, runs []Run) []Place {
	kept, index := places[:0], ^uint32(0)
	var at, end uint32
	for _, place := range places {
		if place.Index != index {
			index, at, end = place.Index, runs[place.Index].First, runs[place.Index].First+runs[place.Index].Count
		}
		wanted := place.Position + distance
		if int32(wanted) < 0 {
			continue
		}
		for _, stride := range [...]uint32{1024, 32, 1} {
			for end-at > stride && c.Position(at+stride) <= wanted {
				at += stride
			}
		}
		if c.Position(at) == wanted {
			kept = append(kept, place)
		}
	}
	return kept
}
