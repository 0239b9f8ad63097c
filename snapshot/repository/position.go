package repository

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// StreamPosition is a place in a stream from before a build's input was cut: the input holds the
// effect of every earlier record. It is either a time or offsets.
type StreamPosition struct {
	Time time.Time `json:"time,omitzero"`
	// Offsets has the next offset to read in each partition.
	Offsets map[int32]int64 `json:"offsets,omitempty"`
	// Topic, if known, is the one that the offsets belong to.
	Topic string `json:"topic,omitempty"`
}

// ParseOffsets reads entries of the form PARTITION:OFFSET or TOPIC:PARTITION:OFFSET, between commas
// or white space. Kafka's kafka-get-offsets prints the latter.
func ParseOffsets(text string) (*StreamPosition, error) {
	p := &StreamPosition{Offsets: map[int32]int64{}}
	for entry := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		parts := strings.Split(entry, ":")
		if len(parts) == 3 {
			if p.Topic != "" && p.Topic != parts[0] {
				return nil, fmt.Errorf("the offsets are of two topics, %.60q and %.60q", p.Topic, parts[0])
			}
			p.Topic, parts = parts[0], parts[1:]
		}
		partition, partitionErr := strconv.ParseUint(parts[0], 10, 31)
		offset, offsetErr := strconv.ParseUint(parts[len(parts)-1], 10, 63)
		if len(parts) != 2 || partitionErr != nil || offsetErr != nil {
			return nil, fmt.Errorf("%.60q is neither PARTITION:OFFSET nor TOPIC:PARTITION:OFFSET", entry)
		}
		if _, twice := p.Offsets[int32(partition)]; twice {
			return nil, fmt.Errorf("the partition %d is given twice", partition)
		}
		p.Offsets[int32(partition)] = int64(offset)
	}
	if len(p.Offsets) == 0 {
		return nil, errors.New("no offset is given")
	}
	return p, nil
}

// Check fails for a position that cannot be from before an input that exists now. Nil is no position.
func (p *StreamPosition) Check() error {
	switch {
	case p == nil:
		return nil
	case p.Time.IsZero() == (len(p.Offsets) == 0):
		return errors.New("a stream position is either a time or offsets")
	case p.Time.After(time.Now()):
		return fmt.Errorf("the stream position %s is in the future: it must be from before the input was cut", p.Time.Format(time.RFC3339))
	case !p.Time.IsZero() && p.Time.Unix() < 0:
		return fmt.Errorf("the stream position %s is before 1970", p.Time.Format(time.RFC3339))
	}
	for partition, offset := range p.Offsets {
		if partition < 0 || offset < 0 {
			return fmt.Errorf("the stream position %d:%d is negative", partition, offset)
		}
	}
	return nil
}

// VersionScheme says how the versions of an index's documents compare with those of a stream's records.
type VersionScheme string

// OffsetVersions gives every built document the version 1, and a streamed one its offset plus two.
const OffsetVersions VersionScheme = "offset"

// FieldVersions takes the version of built and streamed documents from the same field.
func FieldVersions(field string) VersionScheme { return VersionScheme("field:" + field) }
