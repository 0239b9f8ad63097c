package tasks

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/names"
)

// Order says which of a node's tasks a request is about, and what is to be done with them. It is plain data.
type Order struct {
	// Node is the id of the node that it is for.
	Node string
	// One picks the task with the ID, which must be running unless Ended allows otherwise. Without it, all that run are meant.
	One, Ended bool
	ID         int64
	// Actions, unless empty, has patterns of which a task's action must fit one.
	Actions []string

	Cancel, Rethrottle bool
	Rate               float64
	// Wait is for the tasks to end, for at most Timeout unless that is negative.
	Wait    bool
	Timeout time.Duration
}

// Throttled is [Work] whose rate can change.
type Throttled interface{ Rethrottle(rate float64) }

// Report describes a task. It is plain data.
type Report struct {
	ID                  int64
	Action, Description string
	Started             time.Time
	Outcome
}

// Name returns the one by which clients know a node's task.
func Name(node string, id int64) string { return node + ":" + strconv.FormatInt(id, 10) }

// NotFound returns the error about a task that is missing, and says why.
func NotFound(node string, id int64, why string) error {
	return failure.New(http.StatusNotFound, "resource_not_found_exception", "task [%s] %s", Name(node, id), why)
}

// Obey carries out an order, and describes its tasks as they are afterwards.
func (r *Registry) Obey(ctx context.Context, o *Order, reports *[]Report) error {
	chosen := r.Running()
	if o.One {
		switch chosen = []*Task{r.Find(o.ID)}; {
		case chosen[0] == nil:
			return NotFound(o.Node, o.ID, "isn't running and hasn't stored its results")
		case chosen[0].Work() == nil && !o.Ended:
			return NotFound(o.Node, o.ID, "is not running")
		}
	}
	chosen = slices.DeleteFunc(chosen, func(t *Task) bool {
		return len(o.Actions) > 0 && !slices.ContainsFunc(o.Actions, func(pattern string) bool { return names.Fits(pattern, t.Action) })
	})
	for _, t := range chosen {
		if work, can := t.Work().(Throttled); can && o.Rethrottle {
			work.Rethrottle(o.Rate)
		}
		if o.Cancel {
			t.Cancel()
		}
	}
	if err := o.await(ctx, chosen); err != nil {
		return err
	}
	for _, t := range chosen {
		*reports = append(*reports, Report{t.ID, t.Action, t.Description, t.Started, t.Outcome()})
	}
	return nil
}

func (o *Order) await(ctx context.Context, all []*Task) error {
	if !o.Wait {
		return nil
	}
	var expired <-chan time.Time
	if o.Timeout >= 0 {
		expired = time.After(o.Timeout)
	}
	for _, t := range all {
		select {
		case <-t.Done():
		case <-ctx.Done():
			return ctx.Err()
		case <-expired:
			if t.Work() != nil {
				return failure.New(http.StatusRequestTimeout, "timeout_exception", "Timed out waiting for completion of [%s]", Name(o.Node, t.ID))
			}
			expired = time.After(0)
		}
	}
	return nil
}
