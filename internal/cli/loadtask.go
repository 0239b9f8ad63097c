package cli

import (
	"context"
	"iter"
	"os"

	"github.com/shardsmith/shardsmith/internal/load"
	"github.com/shardsmith/shardsmith/snapshot"
)

// loadTaskFlags are for a load that is cut into many tasks.
type loadTaskFlags struct {
	Task     bool   `help:"Be one of many tasks, as is the default under Hadoop: read standard input, print the rejects, and leave index settings alone."`
	TaskName string `placeholder:"NAME" help:"Implies --task, and names this task's input for the ids of records without one (default: Hadoop's input split)."`
	Prepare  bool   `xor:"step" help:"Before the tasks: only create the index, with its replicas and refresh off."`
	Finish   bool   `xor:"step" help:"After the tasks, or a killed load: only put them back, and refresh."`
}

func (f *loadTaskFlags) isTask() bool { return f.Task || f.TaskName != "" || underHadoop() }

// inputName returns a name that all attempts of this task share and no other task has, or "" if there
// is none. A reducer has none, since its lines come in no fixed order.
func (f *loadTaskFlags) inputName() string {
	if f.TaskName != "" || os.Getenv("mapreduce_task_ismap") != "true" {
		return f.TaskName
	}
	if file, start := os.Getenv("mapreduce_map_input_file"), os.Getenv("mapreduce_map_input_start"); file != "" && start != "" {
		return file + "@" + start
	}
	if partition := os.Getenv("mapreduce_task_partition"); partition != "" {
		return "map-" + partition
	}
	return ""
}

// renamed puts name before the name of each record's input.
func renamed(records load.Records, name string) load.Records {
	if name == "" {
		return records
	}
	return func(ctx context.Context) iter.Seq2[snapshot.Record, error] {
		return func(yield func(snapshot.Record, error) bool) {
			var plain, full string
			for r, err := range records(ctx) {
				if r.Place.Input != plain {
					plain, full = r.Place.Input, name+"/"+r.Place.Input
				}
				if r.Place.Input = full; !yield(r, err) {
					return
				}
			}
		}
	}
}

// rejectToOutput makes a rejected record part of the job's output, which keeps it once however often the task runs.
func (c *console) rejectToOutput(r snapshot.Rejection) error {
	c.notef("rejected %v", &r)
	_, err := c.stdout.Write(r.Line())
	return err
}

func (r *reporter) setCounts(n load.Counts) {
	r.set("read", n.Read)
	r.set("indexed", n.Indexed)
	r.set("superseded", n.Superseded)
	r.set("rejected", n.Rejected)
	r.set("retried", n.Retried)
}
