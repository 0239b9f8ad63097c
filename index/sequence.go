package index

import (
	"slices"
	"sort"
)

// sequence is the sequence numbers that a shard has taken.
type sequence struct {
	// Checkpoint is the highest up to which none is missing, or -1.
	Checkpoint int64 `json:"checkpoint"`
	// Beyond has the first and the last of each run after a gap, in order. Only a replica has any.
	Beyond [][2]int64 `json:"beyond,omitempty"`
}

func (q *sequence) max() int64 {
	if len(q.Beyond) == 0 {
		return q.Checkpoint
	}
	return q.Beyond[len(q.Beyond)-1][1]
}

// runAfter returns the index of the first run that starts above n.
func (q *sequence) runAfter(n int64) int {
	return sort.Search(len(q.Beyond), func(i int) bool { return q.Beyond[i][0] > n })
}

func (q *sequence) has(n int64) bool {
	i := q.runAfter(n)
	return n <= q.Checkpoint || i > 0 && n <= q.Beyond[i-1][1]
}

// add adds a number that the sequence lacks.
func (q *sequence) add(n int64) {
	i := q.runAfter(n)
	last := &q.Checkpoint
	if i > 0 {
		last = &q.Beyond[i-1][1]
	}
	switch follows, precedes := *last == n-1, i < len(q.Beyond) && q.Beyond[i][0] == n+1; {
	case follows && precedes:
		*last = q.Beyond[i][1]
		q.Beyond = slices.Delete(q.Beyond, i, i+1)
	case follows:
		*last = n
	case precedes:
		q.Beyond[i][0] = n
	default:
		q.Beyond = slices.Insert(q.Beyond, i, [2]int64{n, n})
	}
}

// missing returns the lowest numbers that are missing below the highest, at most so many.
func (q *sequence) missing(limit int) (numbers []int64) {
	next := q.Checkpoint + 1
	for _, run := range q.Beyond {
		for ; next < run[0] && len(numbers) < limit; next++ {
			numbers = append(numbers, next)
		}
		next = run[1] + 1
	}
	return numbers
}

func (q *sequence) clone() sequence { return sequence{q.Checkpoint, slices.Clone(q.Beyond)} }
