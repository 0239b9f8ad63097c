package status

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/machine"
	"github.com/shardsmith/shardsmith/internal/member"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/shards"
)

// answerPatience is for a node that sends heartbeats while its disk hangs. A call to one that sends none fails sooner.
const answerPatience = 10 * time.Second

// Report is a node, and what it says of itself unless there is an error.
type Report struct {
	*meta.Member
	Self
	Err error
}

// Self is what only a node itself knows.
type Self struct {
	Info      node.Info
	RepoRoots []string
	BodyBytes int64

	Build                             Build
	OS, Arch, Go                      string
	PID, Processors, UsableProcessors int

	Usage Usage
	// Disk is nil for a node in memory, and where the system does not tell.
	Disk   *shards.Space
	Uptime time.Duration
}

// Usage travels as JSON, since gob takes a pointer to 0 for nil.
type Usage struct{ machine.Usage }

// GobEncode implements gob.GobEncoder.
func (u Usage) GobEncode() ([]byte, error) { return json.Marshal(u.Usage) }

// GobDecode implements gob.GobDecoder.
func (u *Usage) GobDecode(data []byte) error { return json.Unmarshal(data, &u.Usage) }

var meter machine.Meter

func describeSelf(n *node.Node) Self {
	self := Self{
		Info: n.Info, RepoRoots: n.RepoRoots, BodyBytes: n.Limits.BodyBytes, Build: Built(), OS: runtime.GOOS, Arch: runtime.GOARCH, Go: runtime.Version(),
		PID: os.Getpid(), Processors: runtime.NumCPU(), UsableProcessors: runtime.GOMAXPROCS(0), Usage: Usage{meter.Measure()}, Uptime: time.Since(n.Info.Started),
	}
	if n.Info.DataPath != "" {
		if space, err := shards.SpaceOf(n.Info.DataPath)(); err == nil {
			self.Disk = &space
		}
	}
	return self
}

type question struct {
	Self   bool
	Shards []shards.ID
}

type answer struct {
	Self   Self
	Copies []shards.Stats
}

var (
	report  member.Call[question, answer] = "status/report"
	hasData member.Call[shards.ID, bool]  = "status/has_data"
)

// Serve has a node answer the others of its cluster, if it has one.
func Serve(n *node.Node) {
	if n.Cluster == nil {
		return
	}
	report.Serve(n.Cluster, func(ctx context.Context, q *question, a *answer) error {
		if q.Self {
			a.Self = describeSelf(n)
		}
		a.Copies = n.Cluster.Describe(ctx, q.Shards)
		return nil
	})
	hasData.Serve(n.Cluster, func(_ context.Context, id *shards.ID, has *bool) (err error) {
		*has, err = n.Cluster.Host.HasData(*id)
		return err
	})
}

// HasData asks a node of a cluster whether it has data of a shard, however old.
func HasData(ctx context.Context, n *node.Node, m *meta.Member, id shards.ID) (has bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, answerPatience)
	defer cancel()
	err = hasData.On(ctx, n.Cluster, m.ID, &id, &has)
	return has, err
}

// Ask has some nodes describe themselves, and gives their copies of some indices their figures.
func Ask(ctx context.Context, n *node.Node, nodes []*meta.Member, indices ...Index) []*Report {
	if n.Cluster == nil && len(nodes) > 0 {
		Measure(ctx, n, indices...)
		return []*Report{{Member: nodes[0], Self: describeSelf(n)}}
	}
	return gather(ctx, n, nodes, AssignedOf(indices...), true)
}

// Measure gives the copies of some indices their figures.
func Measure(ctx context.Context, n *node.Node, indices ...Index) {
	copies := AssignedOf(indices...)
	if n.Cluster == nil {
		for _, c := range copies {
			if !c.Index.Closed {
				c.take(n.Host().Stats(ctx, shards.ID{Index: c.Index.UUID, Shard: c.Number}))
			}
		}
		return
	}
	var nodes []*meta.Member
	for _, c := range copies {
		if !slices.Contains(nodes, c.Node) {
			nodes = append(nodes, c.Node)
		}
	}
	gather(ctx, n, nodes, copies, false)
}

func gather(ctx context.Context, n *node.Node, nodes []*meta.Member, copies []*Copy, self bool) []*Report {
	ctx, cancel := context.WithTimeout(ctx, answerPatience)
	defer cancel()
	reports := make([]*Report, len(nodes))
	for i, m := range nodes {
		reports[i] = &Report{Member: m}
	}
	_ = parallel.SideBySide(len(nodes), func(i int) error { // each error is in its report
		r, q := reports[i], question{Self: self}
		own := slices.DeleteFunc(slices.Clone(copies), func(c *Copy) bool { return c.Node.ID != r.ID || c.Index.Closed })
		for _, c := range own {
			q.Shards = append(q.Shards, shards.ID{Index: c.Index.UUID, Shard: c.Number})
		}
		var a answer
		r.Err = report.On(ctx, n.Cluster, r.ID, &q, &a)
		r.Self = a.Self
		for at, c := range own {
			if r.Err == nil {
				c.take(a.Copies[at], nil)
			} else {
				c.take(shards.Stats{}, r.Err)
			}
		}
		return nil
	})
	return reports
}

// take gives a copy its figures, or the reason why it has none.
func (c *Copy) take(stats shards.Stats, err error) {
	if err == nil && stats.Failure != "" {
		err = errors.New(stats.Failure)
	} else if err == nil {
		c.Stats, c.Measured = &stats, true
	}
	if c.Active() {
		c.Err = err
	}
}
