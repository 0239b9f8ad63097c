package feed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Cursor says how far one track has come in one partition.
type Cursor struct {
	Track     string `json:"-"`
	Partition int32  `json:"-"`

	Owner string `json:"owner,omitempty"` // the member that writes; empty once it has let go
	// Placed says that the track's position has been turned into the offsets below.
	Placed bool  `json:"placed"`
	First  int64 `json:"first"` // where the track began
	Next   int64 `json:"next"`  // every earlier record is written
	Reach  int64 `json:"reach"` // no record from here on has been sent
	Goal   int64 `json:"goal"`  // the partition's end when the track began
	End    int64 `json:"end"`   // its end, as last seen
	// Start is the partition's first offset, as it has been at least since StartSeen.
	Start     int64     `json:"start"`
	StartSeen time.Time `json:"start_seen,omitzero"`
	// Since is a time before which no record from Next on was written.
	Since time.Time `json:"since,omitzero"`

	Held  []string `json:"held,omitempty"`  // the tokens of the holds that its owner obeys
	Fault string   `json:"fault,omitempty"` // why it cannot go on

	Rejected   int64     `json:"rejected,omitempty"`    // how many dead letters it has made
	Rejects    []int64   `json:"rejects,omitempty"`     // the offsets of the latest
	LastReject string    `json:"last_reject,omitempty"` // the cause of the last
	Updated    time.Time `json:"updated"`

	stamp stamp
	// The partition ended at mark at the time marked, which becomes Since once Next is there.
	mark   int64
	marked time.Time
}

// Survey notes the bounds that the partition had at some moment after asked.
func (c *Cursor) Survey(start, end int64, asked time.Time) {
	if c.End = end; c.Start != start || c.StartSeen.IsZero() {
		c.Start, c.StartSeen = start, time.Now().UTC()
	}
	if c.marked.IsZero() {
		c.mark, c.marked = end, asked.UTC()
	}
	if c.Placed {
		c.Advance(c.Next)
	}
}

// Advance moves Next.
func (c *Cursor) Advance(next int64) {
	if c.Next = next; next >= c.mark && !c.marked.IsZero() {
		c.Since, c.marked = c.marked, time.Time{}
	}
}

// maxRejects is how many rejected offsets a cursor keeps.
const maxRejects = 1000

// Reject notes a dead letter.
func (c *Cursor) Reject(offset int64, cause error) {
	if !slices.Contains(c.Rejects, offset) {
		c.Rejected, c.LastReject = c.Rejected+1, fmt.Sprintf("%.500s", cause)
		c.Rejects = append(c.Rejects[max(0, len(c.Rejects)+1-maxRejects):], offset)
	}
}

func cursorID(track string, partition int32) string {
	return fmt.Sprintf("cursor:%s:%d", track, partition)
}

// Partitions returns the numbers from 0 to n-1.
func Partitions(n int32) []int32 {
	partitions := make([]int32, n)
	for i := range n {
		partitions[i] = i
	}
	return partitions
}

// Cursors reads some cursors of a track. One that has never been saved is empty.
func (s *Store) Cursors(ctx context.Context, track string, partitions []int32) ([]Cursor, error) {
	ids := make([]string, len(partitions))
	for i, partition := range partitions {
		ids[i] = cursorID(track, partition)
	}
	cursors, stamps, err := get[Cursor](ctx, s, ids)
	for i := range cursors {
		cursors[i].Track, cursors[i].Partition, cursors[i].stamp = track, partitions[i], stamps[i]
	}
	return cursors, err
}

// Save writes each cursor that nobody else has written since it was read or saved. If there are others,
// it returns [ErrConflict].
func (s *Store) Save(ctx context.Context, cursors ...*Cursor) error {
	changes := make([]change, len(cursors))
	for i, c := range cursors {
		c.Updated = time.Now().UTC()
		changes[i] = change{cursorID(c.Track, c.Partition), &c.stamp, c}
	}
	return s.write(ctx, changes...)
}

// Rewind has a partition replayed from an offset, whoever owns it.
func (s *Store) Rewind(ctx context.Context, track string, partition int32, offset int64) error {
	return update(ctx, s, cursorID(track, partition), func(c *Cursor) error {
		c.Next = min(c.Next, offset)
		return nil
	})
}

// DeleteTrack removes the cursors of a track that is not shared.
func (s *Store) DeleteTrack(ctx context.Context, track string) error {
	const step = 256
	for first := 0; !IsShared(track); {
		cursors, err := s.Cursors(ctx, track, Partitions(int32(first + step))[first:])
		var changes []change
		for _, c := range cursors {
			if c.stamp != (stamp{}) {
				changes = append(changes, change{id: cursorID(track, c.Partition), stamp: &c.stamp})
			}
		}
		if len(changes) == 0 {
			return err
		}
		switch err := s.write(ctx, changes...); {
		case err == nil:
			first += step
		case !errors.Is(err, ErrConflict):
			return err
		}
	}
	return nil
}

// Follow lets c be saved next, after a copy of it has been.
func (c *Cursor) Follow(saved *Cursor) { c.stamp = saved.stamp }
