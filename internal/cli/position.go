package cli

import (
	"fmt"
	"time"

	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// positionFlags say where a stream stood before a build's input was cut.
type positionFlags struct {
	StreamTime    *string `xor:"position" placeholder:"TIME" help:"A time from before the input was cut, such as 2027-01-02T03:00:00Z; promote has the stream replay from there."`
	StreamOffsets *string `xor:"position" placeholder:"P:N,..." help:"The same as each partition's next offset, as PARTITION:OFFSET or TOPIC:PARTITION:OFFSET."`
}

// position returns nil if neither flag is given.
func (f *positionFlags) position() (p *repository.StreamPosition, err error) {
	switch {
	case f.StreamTime != nil:
		at, err := time.Parse(time.RFC3339Nano, *f.StreamTime)
		if err != nil {
			return nil, usagef("--stream-time must be a time with its zone, such as 2027-01-02T03:00:00Z, not %.40q", *f.StreamTime)
		}
		p = &repository.StreamPosition{Time: at.UTC()}
	case f.StreamOffsets != nil:
		if p, err = repository.ParseOffsets(*f.StreamOffsets); err != nil {
			return nil, usageError{fmt.Errorf("--stream-offsets: %w", err)}
		}
	}
	if err := p.Check(); err != nil {
		return nil, usageError{err}
	}
	return p, nil
}
