package ccr

import (
	"fmt"
	"time"

	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node/follow"
)

const (
	maxOperations, maxSize = "max_read_request_operation_count", "max_read_request_size"
	pollTimeout, maxDelay  = "read_poll_timeout", "max_retry_delay"
)

// readPace takes a member of a body, or refuses it.
func readPace(p *meta.Pace, key string, v dsl.Value) {
	duration := func(most time.Duration) time.Duration {
		d, ok := datetime.ParseDuration(v.Text())
		if !ok || d.In(time.Millisecond) < 1 || d.In(time.Millisecond) > most.Milliseconds() {
			v.Fail("must be a time from 1ms to %s", showTime(most))
		}
		return time.Duration(d.In(time.Nanosecond))
	}
	switch key {
	case maxOperations:
		if p.Operations = v.Int(); p.Operations < 1 || p.Operations > follow.MaxOperations {
			v.Fail("must be from 1 to %d", follow.MaxOperations)
		}
	case maxSize:
		bytes, err := dsl.ParseBytes(v.Text())
		if p.Bytes = int(bytes); err != nil || bytes < 1 || bytes > follow.MaxBytes {
			v.Fail("must be a size from 1b to %s", showSize(follow.MaxBytes))
		}
	case pollTimeout:
		p.Poll = duration(follow.MaxPoll)
	case maxDelay:
		p.RetryDelay = duration(5 * time.Minute)
	case "max_outstanding_read_requests", "max_outstanding_write_requests", "max_write_request_operation_count", "max_write_request_size",
		"max_write_buffer_count", "max_write_buffer_size":
		v.Fail("is not supported: a shard reads one answer while it writes the last, on all cores")
	default:
		v.Unknown()
	}
}

func showPace(p meta.Pace) object {
	return object{maxOperations: p.Operations, maxSize: showSize(p.Bytes), pollTimeout: showTime(p.Poll), maxDelay: showTime(p.RetryDelay)}
}

func showSize(bytes int) string {
	return exactly(int64(bytes), []unit{{1 << 20, "mb"}, {1 << 10, "kb"}, {1, "b"}})
}

func showTime(d time.Duration) string {
	return exactly(d.Milliseconds(), []unit{{60_000, "m"}, {1000, "s"}, {1, "ms"}})
}

type unit struct {
	size int64
	name string
}

// exactly writes a number in the first unit that divides it, of which the last is 1.
func exactly(n int64, units []unit) string {
	for n%units[0].size != 0 {
		units = units[1:]
	}
	return fmt.Sprintf("%d%s", n/units[0].size, units[0].name)
}
