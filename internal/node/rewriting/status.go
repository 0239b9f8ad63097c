package rewriting

import (
	"context"
	"net/http"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/node/writing"
)

type counts struct{ read, updated, created, deleted, batches, conflicts, noops int64 }

func (c *counts) add(d counts) {
	*c = counts{
		c.read + d.read, c.updated + d.updated, c.created + d.created, c.deleted + d.deleted,
		c.batches + d.batches, c.conflicts + d.conflicts, c.noops + d.noops,
	}
}

// Status is the progress of a job or of a slice. It lacks the counts that its kind has no use for.
type Status struct {
	SliceID          *int   `json:"slice_id,omitempty"`
	Total            int64  `json:"total"`
	Updated          *int64 `json:"updated,omitempty"`
	Created          *int64 `json:"created,omitempty"`
	Deleted          int64  `json:"deleted"`
	Batches          int64  `json:"batches"`
	VersionConflicts int64  `json:"version_conflicts"`
	Noops            int64  `json:"noops"`
	// Retries stay 0, as a job waits for the shards and is never turned away by a queue.
	Retries struct {
		Bulk   int `json:"bulk"`
		Search int `json:"search"`
	} `json:"retries"`
	ThrottledMillis      int64    `json:"throttled_millis"`
	RequestsPerSecond    float64  `json:"requests_per_second"`
	Canceled             string   `json:"canceled,omitempty"`
	ThrottledUntilMillis int64    `json:"throttled_until_millis"`
	Slices               []Status `json:"slices,omitempty"`
}

// Response is the outcome of a job.
type Response struct {
	Took     int64 `json:"took"`
	TimedOut bool  `json:"timed_out"`
	Status
	Failures []Failure `json:"failures"`
}

// Failure is a write that has failed.
type Failure struct {
	Index  string         `json:"index"`
	ID     string         `json:"id,omitempty"`
	Cause  *failure.Error `json:"cause"`
	Status int            `json:"status"`
}

// record counts a batch of so many documents, of which those without an item were left alone.
func (j *Job) record(slice, docs int, items []writing.Item) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	c := counts{read: int64(docs), batches: 1, noops: int64(docs - len(items))}
	for i := range items {
		switch it := &items[i]; it.Result.Outcome {
		case index.Created:
			c.created++
		case index.Updated:
			c.updated++
		case index.Deleted, index.NotFound:
			c.deleted++
		default:
			e := failure.Of(it.Result.Err)
			if e.Status == http.StatusConflict {
				c.conflicts++
			}
			if e.Status != http.StatusConflict || !j.request.Proceed {
				j.failures = append(j.failures, Failure{it.IndexName(), it.ID, e, e.Status})
			}
			continue
		}
		j.touched[items[i].Target.UUID] = items[i].Target
	}
	j.slices[slice].add(c)
	if j.allowed += docs - int(c.created+c.updated+c.deleted); len(j.failures) > 0 {
		return errFailures
	}
	return nil
}

// HTTPStatus returns the status of the response of a job that has ended: the highest of its failures.
func (j *Job) HTTPStatus() int {
	status := http.StatusOK
	for _, f := range j.failures {
		status = max(status, f.Status)
	}
	return status
}

// Status returns the job's [Status].
func (j *Job) Status() any { return j.status() }

func (j *Job) status() Status {
	j.mu.Lock()
	defer j.mu.Unlock()
	var sum counts
	var slices []Status
	for number, c := range j.slices {
		if sum.add(c); len(j.slices) > 1 {
			s := j.statusOf(c, len(j.slices))
			s.SliceID = &number
			slices = append(slices, s)
		}
	}
	s := j.statusOf(sum, 1)
	s.Total, s.Slices = j.total, slices
	return s
}

// statusOf returns the status of one of so many parts of the job.
func (j *Job) statusOf(c counts, parts int) Status {
	s := Status{Total: c.read, Deleted: c.deleted, Batches: c.batches, VersionConflicts: c.conflicts, Noops: c.noops}
	if j.request.Kind != DeleteByQuery {
		s.Updated = &c.updated
	}
	if j.request.Kind == Reindex {
		s.Created = &c.created
	}
	rate, waited, left := j.throttle.state()
	if s.RequestsPerSecond, s.ThrottledMillis = rate, waited.Milliseconds()/int64(parts); rate > 0 {
		s.RequestsPerSecond /= float64(parts)
	}
	if !j.ended {
		s.ThrottledUntilMillis = left.Milliseconds()
	}
	if j.ctx != nil && j.ctx.Err() != nil {
		s.Canceled = context.Cause(j.ctx).Error()
	}
	return s
}
