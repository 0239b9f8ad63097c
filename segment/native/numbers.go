package native

import (
	"math"
	"slices"
	"unsafe"

	"github.com/shardsmith/shardsmith/internal/scratch"
)

// numbers is an array of integers, in frames of frameSize. Number i of a frame is
//
//	least + unit * (packed[i] + slope*i)
//
// so a constant or evenly rising stretch takes no bits. The directory has the count and, unless that
// is 0, the unit and two sections: a [frameHeader] for each frame, and the frames' packed numbers.
type numbers struct {
	count         int
	unit          uint64
	headers, data section
}

const frameSize = ZoneSize

type frameHeader struct {
	least, most int64
	place       uint64 // from the highest bit down: the offset in 56 bits, the slope in 1, the width in 7
}

func (h *frameHeader) offset() int   { return int(h.place >> 8) }
func (h *frameHeader) slope() uint64 { return h.place >> 7 & 1 }
func (h *frameHeader) width() uint   { return uint(h.place & 127) }

const frameHeaderSize = int(unsafe.Sizeof(frameHeader{}))

// addNumbers adds an array, and returns its bounds.
func addNumbers[T int64 | uint32](l *layout, values []T, mem *scratch.Arena) (least, most int64) {
	least, most = math.MaxInt64, math.MinInt64
	if l.int(len(values)); len(values) == 0 {
		return least, most
	}
	unit, size := commonUnit(values), 0
	headers := cast[frameHeader](scratch.Make[uint64](mem, ceilDiv(len(values), frameSize)*frameHeaderSize/8))
	for i := range headers {
		frame := values[i*frameSize : min((i+1)*frameSize, len(values))]
		headers[i] = planFrame(frame, unit, size)
		size += packedSize(len(frame), headers[i].width())
		least, most = min(least, headers[i].least), max(most, headers[i].most)
	}
	data := scratch.Make[byte](mem, size+packSlack)[:0]
	for i := range headers {
		data = appendFrame(data, values[i*frameSize:min((i+1)*frameSize, len(values))], &headers[i], unit)
	}
	l.uint64(unit)
	l.section(cast[byte](headers))
	l.section(data)
	return least, most
}

// commonUnit returns the greatest number that divides all differences.
func commonUnit[T int64 | uint32](values []T) (unit uint64) {
	for i := 1; i < len(values) && unit != 1; i++ {
		difference := uint64(max(values[i], values[i-1])) - uint64(min(values[i], values[i-1]))
		for unit != 0 && difference != 0 {
			if difference %= unit; difference != 0 {
				unit, difference = difference, unit
			}
		}
		unit = max(unit, difference)
	}
	return max(unit, 1)
}

func planFrame[T int64 | uint32](values []T, unit uint64, offset int) frameHeader {
	h := frameHeader{int64(slices.Min(values)), int64(slices.Max(values)), uint64(offset) << 8}
	rising := 1
	for rising < len(values) && values[rising] > values[rising-1] {
		rising++
	}
	spread := uint64(h.most-h.least) / unit
	width := widthOf(spread)
	if sloped := widthOf(spread - uint64(len(values)-1)); rising == len(values) && sloped < width {
		h.place, width = h.place|1<<7, sloped
	}
	h.place |= uint64(width)
	return h
}

func appendFrame[T int64 | uint32](dst []byte, values []T, h *frameHeader, unit uint64) []byte {
	var buffer [64]uint64
	for at := 0; at < len(values) && h.width() > 0; at += len(buffer) {
		reduced := buffer[:min(len(buffer), len(values)-at)]
		for i := range reduced {
			n := uint64(int64(values[at+i]) - h.least)
			if unit != 1 {
				n /= unit
			}
			reduced[i] = n - h.slope()*uint64(at+i)
		}
		dst = appendPacked(dst, reduced, h.width())
	}
	return dst
}

func (n *numbers) read(d *directory) {
	if n.count = d.int(); n.count > 0 {
		n.unit, n.headers, n.data = d.uint64(), d.sized(ceilDiv(n.count, frameSize)*frameHeaderSize), d.section()
		d.check(n.unit > 0)
	}
}

// frames returns the headers of the frames that hold the numbers [from, to).
func (n *numbers) frames(from, to int) []frameHeader {
	if from >= to {
		return nil
	}
	n.headers.require(from >= 0 && to <= n.count, "an index")
	return elements[frameHeader](&n.headers, from/frameSize, ceilDiv(to, frameSize))
}

// open makes f the frame with that header, which holds number i.
func (n *numbers) open(f *frame, h *frameHeader, i int) {
	f.first = i &^ (frameSize - 1)
	f.count, f.width, f.slope = min(n.count-f.first, frameSize), h.width(), h.slope()
	f.least, f.unit, f.mask = h.least, n.unit, maskOf(f.width)
	f.data = unsafe.SliceData(n.data.bytes(h.offset(), h.offset()+packedSize(f.count, f.width)))
}

// openAt makes f the frame that holds number i.
func (n *numbers) openAt(f *frame, i int) { n.open(f, &n.frames(i, i+1)[0], i) }

// at returns number i.
func (n *numbers) at(i int) int64 {
	var f frame
	n.openAt(&f, i)
	return f.at(uint(i - f.first))
}

// pair returns the numbers i and i+1.
func (n *numbers) pair(i int) (int, int) {
	var f frame
	n.openAt(&f, i)
	at := uint(i - f.first)
	if at+1 == uint(f.count) {
		return int(f.at(at)), int(n.at(i + 1))
	}
	return int(f.at(at)), int(f.at(at + 1))
}

// bounds returns bounds on the numbers [from, to).
func (n *numbers) bounds(from, to int) (least, most int64) {
	least, most = math.MaxInt64, math.MinInt64
	for _, h := range n.frames(from, to) {
		least, most = min(least, h.least), max(most, h.most)
	}
	return least, most
}

// copyTo fills dst with the numbers from index from on.
func (n *numbers) copyTo(dst []int64, from int) {
	var f frame
	headers := n.frames(from, from+len(dst))
	for i := range headers {
		n.open(&f, &headers[i], from)
		size := min(len(dst), f.first+f.count-from)
		f.unpack(dst[:size], uint(from-f.first))
		dst, from = dst[size:], from+size
	}
}

// copyRanges fills dst with the numbers from each of starts up to its end. No range is empty.
func (n *numbers) copyRanges(dst, starts, ends []int64) {
	clear(dst)
	var at, end int64
	for i, start := range starts {
		dst[at], end, at = start-end, ends[i], at+ends[i]-start
	}
	at = 0
	for i, gap := range dst {
		dst[i], at = at+gap, at+gap+1
	}
	pickEach(n, dst, 0, dst)
}

// gather fills dst with the numbers at first plus each of indexes, which ascend.
func (n *numbers) gather(dst []int64, first int, indexes []uint16) {
	const worthOpening = 24 // indexes in a frame
	switch spread := int(indexes[len(indexes)-1] - indexes[0]); {
	case spread == len(indexes)-1:
		n.copyTo(dst, first+int(indexes[0]))
	case len(indexes) < worthOpening*(spread/frameSize+1):
		pickEach(n, dst, first, indexes)
	default:
		for f := new(frame); len(indexes) > 0; {
			n.openAt(f, first+int(indexes[0]))
			done := f.gather(dst, indexes, first-f.first)
			dst, indexes = dst[done:], indexes[done:]
		}
	}
}

// pickEach is gather for a few numbers in each frame. It verifies all frames at once, and opens none.
func pickEach[T uint16 | int64](n *numbers, dst []int64, first int, indexes []T) {
	from, to := first+int(indexes[0]), first+int(indexes[len(indexes)-1])+1
	headers := n.frames(from, to)
	start, last := headers[0].offset(), &headers[len(headers)-1]
	data := n.data.bytes(start, last.offset()+packedSize((to-1)%frameSize+1, last.width()))
	first, dst = first-from&^(frameSize-1), dst[:len(indexes)]
	for k, index := range indexes {
		i := uint(first + int(index))
		h := &headers[i/frameSize]
		offset := 8*uint(h.offset()-start) + i%frameSize*h.width()
		n.data.require(offset/8 <= uint(len(data)), "a frame")
		units := loadBits(unsafe.SliceData(data), offset)&maskOf(h.width()) + h.slope()*uint64(i%frameSize)
		dst[k] = h.least + int64(n.unit*units)
	}
}

// match sets or clears a bit for each number of the frames that hold [from, to), to say whether it lies
// from least to most. Those frames alone decide on their words, the first of which is words[0].
func (n *numbers) match(words []uint64, from, to int, least, most int64) {
	var f frame
	headers := n.frames(from, to)
	for i := range headers {
		h, first := &headers[i], from&^(frameSize-1)+i*frameSize
		count := min(n.count-first, frameSize)
		out := words[i*frameSize/64:][:ceilDiv(count, 64)]
		switch {
		case most < h.least || least > h.most:
			clear(out)
		case least <= h.least && most >= h.most:
			for j := range out {
				out[j] = math.MaxUint64
			}
		default:
			n.open(&f, h, first)
			f.match(out, max(least, h.least), min(most, h.most))
		}
		out[len(out)-1] &= math.MaxUint64 >> (-count & 63)
	}
}
