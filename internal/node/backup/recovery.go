package backup

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/snapshot"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// Filling is the restore of one index.
type Filling struct {
	Repository, Snapshot string
	Source               *repository.IndexManifest
	Index                *meta.Index
	Started              time.Time
	// Files counts those of each shard in the snapshot.
	Files []int

	copied atomic.Int64 // of the source's bytes
	ended  time.Time    // guarded by the service's mu
}

// advance takes the progress of indexing again, in which reading counts for half.
func (f *Filling) advance(p snapshot.Progress) {
	share := (float64(p.Records)/float64(max(f.Source.Documents, 1)) + p.Shards) / 2
	f.copied.Store(int64(share * float64(f.Source.Bytes())))
}

// watch returns folders that count what is written to them.
func (f *Filling) watch(dirs []index.Dir) []index.Dir {
	watched := make([]index.Dir, len(dirs))
	for i, dir := range dirs {
		watched[i] = countingDir{dir, &f.copied}
	}
	return watched
}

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

// remember notes where indices have come from, and forgets those that are gone.
func (s *Service) remember(restored []*Filling) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range restored {
		f.ended, s.origin[f.Index.UUID] = time.Now(), f
	}
	indices := s.node.Meta.State().Indices
	maps.DeleteFunc(s.origin, func(uuid string, f *Filling) bool {
		return indices[f.Index.Name] == nil || indices[f.Index.Name].UUID != uuid
	})
}

// Recovery says how a shard has come to be open, or how far it is.
type Recovery struct {
	Index string
	Shard int
	// Type is SNAPSHOT, EMPTY_STORE or EXISTING_STORE.
	Type string
	// From is nil unless the shard comes from a snapshot.
	From *Filling
	// Stopped is zero while it is under way.
	Started, Stopped time.Time
	// Files and Bytes are the shard's size. What was there already counts as reused, and is not copied.
	Files, Bytes             int64
	CopiedFiles, CopiedBytes int64
}

// recoveries spreads the progress of an index evenly over its shards.
func (f *Filling) recoveries(stopped time.Time) []Recovery {
	share := 1.0
	if stopped.IsZero() {
		share = min(float64(f.copied.Load())/float64(max(f.Source.Bytes(), 1)), 1)
	}
	all := make([]Recovery, len(f.Source.Shards))
	for i, shard := range f.Source.Shards {
		all[i] = Recovery{
			Index: f.Index.Name, Shard: i, Type: "SNAPSHOT", From: f, Started: f.Started, Stopped: stopped,
			Files: int64(f.Files[i]), CopiedFiles: int64(share * float64(f.Files[i])), Bytes: shard.Bytes, CopiedBytes: int64(share * float64(shard.Bytes)),
		}
	}
	return all
}

// Recoveries describes the open shards of some indices, and those that are being restored. If an index is named
// that is missing because its restore has failed, the error is that of the restore.
func (s *Service) Recoveries(ctx context.Context, expressions []string, sel meta.Selection) ([]Recovery, error) {
	// The jobs are read first, so that an index that is added meanwhile is not missed.
	jobs, state := s.currentJobs(), s.node.Meta.State()
	var all []Recovery
	others := slices.Clone(expressions)
	underWay := map[string]bool{}
	for _, j := range jobs {
		for _, f := range j.fillings {
			name := f.Index.Name
			fits := func(pattern string) bool { return pattern == "_all" || names.Fits(pattern, name) }
			switch {
			case len(expressions) > 0 && !slices.ContainsFunc(expressions, fits):
			case !j.hasEnded() || j.err == nil && state.Indices[name] == nil:
				all, underWay[name] = append(all, f.recoveries(time.Time{})...), true
				others = slices.DeleteFunc(others, func(other string) bool { return other == name })
			case j.err != nil && state.Indices[name] == nil && slices.Contains(expressions, name):
				return nil, j.err
			}
		}
	}
	if len(others) == 0 && len(expressions) > 0 {
		return all, nil
	}
	indices, err := state.Resolve(others, sel)
	for i := 0; err == nil && i < len(indices); i++ {
		if x := indices[i]; !x.Closed && !underWay[x.Name] {
			all, err = s.appendRecoveries(ctx, all, x)
		}
	}
	return all, err
}

func (s *Service) appendRecoveries(ctx context.Context, all []Recovery, x *meta.Index) ([]Recovery, error) {
	var restored []Recovery
	s.mu.Lock()
	if f := s.origin[x.UUID]; f != nil {
		restored = f.recoveries(f.ended)
	}
	s.mu.Unlock()
	for number := range x.Shards() {
		stats, err := s.node.Shards.Stats(ctx, shards.ID{Index: x.UUID, Shard: number})
		r := Recovery{Index: x.Name, Shard: number, Type: "EMPTY_STORE", Started: stats.Opened, Stopped: stats.Opened}
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err != nil || stats.Opened.IsZero(): // it is deleted, closed or red
			continue
		case restored != nil && !stats.Opened.After(restored[number].Stopped):
			r = restored[number]
		case !stats.Fresh:
			r.Type, r.Files, r.Bytes = "EXISTING_STORE", int64(len(stats.Segments)), stats.SegmentBytes
		}
		all = append(all, r)
	}
	return all, nil
}
