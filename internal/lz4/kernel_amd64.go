//go:build !purego

package lz4

import (
	"slices"

	"github.com/shardsmith/shardsmith/internal/simd"
)

const (
	// laneWindow is the most that a dictionary and a block may add up to for the kernel.
	laneWindow = 16 << 10
	maxLanes   = 5
)

// kernel finds the same matches as the portable code, without branching on whether a position
// matches: on prose that is a coin toss, and most of the usual cost. Each step then has to wait for
// the one before, so several blocks take turns, each in its own lane, and their steps overlap.
type kernel []lane

type lane struct {
	position, limit int // see searchRange
	size            int // of the window
	found           int
	seen            table
	window          [laneWindow + overrun]byte
	matches         [laneWindow / minMatch]match
}

type match struct {
	start, source uint16 //nolint:unused // Only the assembly uses source.
	length        uint32
}

func (c *Compressor) appendBlocks(dst, dict []byte, blocks [][]byte) []byte {
	if !simd.Enabled || slices.ContainsFunc(blocks, func(block []byte) bool { return len(dict)+len(block) > laneWindow }) {
		return c.appendBlocksPortable(dst, dict, blocks)
	}
	used := min(len(blocks), maxLanes)
	if len(c.kernel) < used {
		c.kernel = make(kernel, used)
	}
	for i := range used {
		copy(c.kernel[i].window[:], dict)
	}
	for group := range slices.Chunk(blocks, maxLanes) {
		lanes := c.kernel[:len(group)]
		for i, block := range group {
			l := &lanes[i]
			l.size = len(dict) + copy(l.window[len(dict):], block)
			l.position, l.limit = searchRange(len(dict), l.size)
			l.found = 0
			copy(l.seen[:], c.primed[:])
		}
		findMatches(&lanes[0], len(lanes))
		for i := range lanes {
			start := len(dst)
			dst = lanes[i].appendBlock(dst, len(dict))
			c.sizes = append(c.sizes, len(dst)-start)
		}
	}
	return dst
}

func (l *lane) appendBlock(dst []byte, anchor int) []byte {
	if l.found > 0 {
		last := &l.matches[l.found-1]
		end := min(int(last.start)+int(last.length), l.size-lastLiterals)
		last.length = uint32(end - int(last.start))
		dst = slices.Grow(dst, l.size+l.size/255+overrun)
		dst = dst[:len(dst)+writeSequences(&dst[:cap(dst)][len(dst)], l, anchor)]
		anchor = end
	}
	return appendLiterals(dst, l.window[anchor:l.size], 0)
}

// findMatches fills in the matches of n lanes. The last one of each may reach too far.
//
//go:noescape
func findMatches(lanes *lane, n int)

// writeSequences writes a sequence for each match of a lane that has some, and returns their size.
//
//go:noescape
func writeSequences(dst *byte, l *lane, anchor int) int
