package window

import "unsafe"

// Scratch is a stack of memory for sets, scores and values. It serves one goroutine.
// Its zero value is ready. What it hands out is valid until a [Scratch.Release] of an earlier mark.
type Scratch struct {
	blocks [][]uint64
	top    Mark
}

// Mark is a height of a [Scratch].
type Mark struct{ block, used int }

// Mark returns the present height.
func (s *Scratch) Mark() Mark { return s.top }

// Release takes back all that was handed out since the mark.
func (s *Scratch) Release(m Mark) { s.top = m }

// slack is how many words a kernel may write past the end of what it was handed.
const slack = 12

// Make returns n elements of any value. T holds no pointers.
func Make[T any](s *Scratch, n int) []T {
	return unsafe.Slice((*T)(s.take((n*int(unsafe.Sizeof(*new(T)))+7)/8)), n)
}

// Zeroes returns n zeroes.
func Zeroes[T any](s *Scratch, n int) []T {
	numbers := Make[T](s, n)
	clear(numbers)
	return numbers
}

// NewBits returns a bitmap that is empty within the span.
func (s *Scratch) NewBits(span Span) *Bits {
	b := s.rawBits()
	clear(span.Words(b))
	return b
}

func (s *Scratch) rawBits() *Bits { return (*Bits)(s.take(len(Bits{}))) }

func (s *Scratch) take(words int) unsafe.Pointer {
	words = (words + slack + 3) &^ 3
	if s.top.block == len(s.blocks) || s.top.used+words > len(s.blocks[s.top.block]) {
		s.grow(words)
	}
	p := unsafe.Pointer(&s.blocks[s.top.block][s.top.used])
	s.top.used += words
	return p
}

// grow moves to a block that has room for words.
func (s *Scratch) grow(words int) {
	const firstBlock, largestBlock = 8 << 10, 512 << 10
	if s.top.used > 0 {
		s.top = Mark{block: s.top.block + 1}
	}
	if s.top.block == len(s.blocks) {
		s.blocks = append(s.blocks, nil)
	}
	if len(s.blocks[s.top.block]) < words {
		s.blocks[s.top.block] = make([]uint64, max(words, min(firstBlock<<min(2*s.top.block, 8), largestBlock)))
	}
}
