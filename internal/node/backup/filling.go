package backup

import (
	"context"
	"maps"
	"sync/atomic"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/snapshot"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

const (
	// reindexMemory is the budget for indexing a snapshot in Lucene's format again.
	reindexMemory = 256 << 20
	// concurrentRestores is how many native shards a cluster's node copies at once. Indexing one again counts for all.
	concurrentRestores = 4
)

// filling is this node's restore of some shards of an index: all of them on a lone node, and else one.
type filling struct {
	job              *meta.Job
	at               int // among the job's indices
	started          time.Time
	documents, bytes int64

	copied atomic.Int64 // of the bytes
	ended  atomic.Pointer[time.Time]
}

// restoreShard is [member.Member.Restore].
func (s *Service) restoreShard(ctx context.Context, id shards.ID, dir index.Dir) error {
	for _, j := range s.jobs() {
		for at, x := range j.Indices {
			if x.UUID == id.Index {
				dirs := make([]index.Dir, x.Shards())
				dirs[id.Shard] = dir
				return contained(ctx, func(ctx context.Context) error { return s.fillInTurn(ctx, &filling{job: j, at: at}, dirs) })
			}
		}
	}
	<-ctx.Done() // the restore has ended, as the host is about to learn
	return context.Cause(ctx)
}

func (s *Service) fillInTurn(ctx context.Context, f *filling, dirs []index.Dir) error {
	turns := int64(1)
	if f.job.Manifest.Target != repository.Native {
		turns = concurrentRestores
	}
	if err := s.turns.Acquire(ctx, turns); err != nil {
		return err
	}
	defer s.turns.Release(turns)
	st, err := s.open(f.job.Repository, false)
	if err != nil {
		return err
	}
	return s.fill(ctx, st, f, dirs)
}

// fill makes the shards that have a folder.
func (s *Service) fill(ctx context.Context, st store.Store, f *filling, dirs []index.Dir) error {
	m, watched := f.job.Manifest, make([]index.Dir, len(dirs))
	var ids []shards.ID
	for number, shard := range m.Indices[f.at].Shards {
		if dirs[number] != nil {
			f.documents, f.bytes, watched[number] = f.documents+shard.Documents, f.bytes+shard.Bytes, countingDir{dirs[number], &f.copied}
			ids = append(ids, shards.ID{Index: f.job.Indices[f.at].UUID, Shard: number})
		}
	}
	var resources snapshot.Resources
	if m.Target != repository.Native {
		watched, resources = dirs, snapshot.Resources{Memory: reindexMemory, Progress: f.advance}
	}
	f.started = time.Now()
	s.remember(f, ids)
	err := snapshot.Restore(ctx, st, m, m.Indices[f.at].Name, watched, resources)
	if err == nil {
		f.end()
	}
	return err
}

func (f *filling) end() { f.ended.Store(new(time.Now())) }

// remember notes where shards come from, and forgets those that are gone.
func (s *Service) remember(f *filling, ids []shards.ID) {
	restoring := map[string]bool{}
	for _, j := range s.jobs() {
		for _, x := range j.Indices {
			restoring[x.UUID] = true
		}
	}
	state := s.node.Meta.State() // after the jobs, so that an index that is added meanwhile is not missed
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.fillings, func(id shards.ID, old *filling) bool {
		x := state.Indices[old.job.Names[old.at]]
		return !restoring[id.Index] && (x == nil || x.UUID != id.Index)
	})
	for _, id := range ids {
		s.fillings[id] = f
	}
}

// advance takes the progress of indexing again, in which reading counts for half.
func (f *filling) advance(p snapshot.Progress) {
	share := (float64(p.Records)/float64(max(f.documents, 1)) + p.Shards) / 2
	f.copied.Store(int64(share * float64(f.bytes)))
}

// recovery spreads the progress evenly over the shards.
func (f *filling) recovery(shard int) Recovery {
	r, share := restoreOf(f.job, f.at, shard), min(float64(f.copied.Load())/float64(max(f.bytes, 1)), 1)
	if ended := f.ended.Load(); ended != nil {
		r.Stopped, share = *ended, 1
	}
	r.Started, r.CopiedFiles, r.CopiedBytes = f.started, int64(share*float64(r.Files)), int64(share*float64(r.Bytes))
	return r
}

// countingDir counts what is written to it.
type countingDir struct {
	vfs.Dir
	bytes *atomic.Int64
}

func (d countingDir) Create(name string) (vfs.File, error) {
	file, err := d.Dir.Create(name)
	if err != nil {
		return nil, err
	}
	return countingFile{file, d.bytes}, nil
}

type countingFile struct {
	vfs.File
	bytes *atomic.Int64
}

func (f countingFile) WriteAt(p []byte, offset int64) (int, error) {
	f.bytes.Add(int64(len(p)))
	return f.File.WriteAt(p, offset)
}
