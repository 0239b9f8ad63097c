package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// Options describes a build. All but Index may be left out.
type Options struct {
	// Index names the index of the records that do not name their own.
	Index string
	// Config is the body of a create-index request, and applies to every index of the build.
	Config []byte
	// Files has the content of the files that the config's analysis settings name, such as synonyms_path, and
	// ReadFile gives the others: see [mapping.FilesIn]. The snapshot keeps a copy, and the server needs its own.
	Files    map[string][]byte `json:",omitempty"`
	ReadFile mapping.ReadFile  `json:"-"`
	// Shards overrides the config's number of shards.
	Shards int
	// Snapshot names the snapshot. The default is Index and the time in UTC.
	Snapshot string
	// Target is who will restore the snapshot, such as "opensearch-3.5". The default suits every supported OpenSearch.
	// With [repository.Native], that is shardsmith, and [Open] reads the snapshot in place.
	Target repository.Target

	// These name fields, by dotted path, that hold a record's metadata and stay in its source.
	// A record must have the field or else bring that metadata itself.
	IDField, IndexField, RoutingField, VersionField string
	// TypeField is mapped as a keyword, unless the config maps it.
	TypeField string

	// RoutingStrategy and ShardsPerKey turn a record's routing key into its routing.
	// See [routing.NewStrategy].
	RoutingStrategy string
	ShardsPerKey    int

	// Stream is the position, from before the records were cut, of the stream that keeps the index
	// fresh. With it and without VersionField, every document has the version 1.
	Stream *repository.StreamPosition

	// MaxErrors is how many bad records the build may leave out; a negative number allows any.
	// The one after those ends it, with a [*Rejection] as its error.
	MaxErrors int
	// Reject is given each record that is left out, one at a time. Its error ends the build.
	Reject func(Rejection) error `json:"-"`

	// Resume lets a scheduler repeat the build. A build is the same if its records, its options other than those
	// below, and the version of this module are. One that fails or is killed leaves its finished shards to the next
	// attempt, and one that has been finished before returns that snapshot. Each attempt still reads all records.
	Resume bool `json:"-"`
	// Note is told when a build resumes, or has nothing to do.
	Note func(string) `json:"-"`

	// Memory is the budget in bytes, at least [MinMemory]. The default is [DefaultMemory].
	Memory int64 `json:"-"`
	// TempDir takes what exceeds the budget. The default is the system's temporary folder.
	TempDir string `json:"-"`
	// Workers is how many cores to keep busy, as far as Memory allows. The default is all.
	Workers int `json:"-"`
	// Progress is called often, one call at a time, and must return quickly.
	Progress func(Progress) `json:"-"`

	restores bool // so the config may have what only a node can obey
	// basis is that of an index which exists. It takes the place of Files, and of what Target implies.
	basis *mapping.Basis
}

// Resources has the members of [Options] that also apply to a restore and an export. All may be left out.
type Resources struct {
	Memory   int64
	TempDir  string
	Workers  int
	Progress func(Progress)
}

func (r Resources) applyTo(o Options) Options {
	o.Memory, o.TempDir, o.Workers, o.Progress = r.Memory, r.TempDir, r.Workers, r.Progress
	return o
}

func (o *Options) checkResources() error {
	_, budgetErr := o.budget()
	var dirErr error
	if o.TempDir != "" {
		_, dirErr = os.Stat(o.TempDir)
	}
	return errors.Join(budgetErr, dirErr)
}

// Progress says how far a build has come. It first reads all records, and then makes the shards.
type Progress struct {
	Records int64   // read so far
	Shards  float64 // the share of the work on shards that is done, from 0 to 1
}

// ParseConfig returns the settings and explicit mapping that the build starts from. Its error lists
// all that is wrong with them or cannot be reproduced.
func (o *Options) ParseConfig() (*mapping.Config, error) {
	opts := mapping.Options{Shards: o.Shards, Node: o.restores, ReadFile: o.ReadFile}
	opts.Basis = *cmp.Or(o.basis, &mapping.Basis{Lucene: o.Target.LuceneMajor(), Files: o.Files, PassThrough: o.Target != repository.Native})
	if target := cmp.Or(o.Target, repository.OpenSearch); !o.restores && target != repository.Native {
		opts.ForServer, opts.FlatSort, opts.LongSort = true, target.Layout().ParentField == "", !target.Layout().IntSorts
	}
	if o.Target.Product() == repository.Elasticsearch {
		opts.Dialect = mapping.Elasticsearch
	}
	if o.TypeField != "" {
		opts.Keywords = []string{o.TypeField}
	}
	config, err := mapping.ParseConfig(o.Config, opts)
	if err == nil && !o.restores {
		err = checkLayout(config.Mapping, o.Target)
	}
	return config, err
}

// MinMemory is the smallest budget.
const MinMemory = 16 << 20

// DefaultMemory returns the budget of a build that sets none: 128 MiB a core, and at least 1 GiB.
func DefaultMemory() int64 { return max(1<<30, int64(runtime.GOMAXPROCS(0))<<27) }

// budget divides a build's memory.
type budget struct {
	workers int
	run     int // for each worker's segment builder
	buffers int // for the records that wait to be spooled
	large   int // for the work on large records
	scratch int // for the spool, sealed runs and merged columns
}

const (
	minWorkerMemory = 48 << 20
	maxRunMemory    = 48 << 20 // larger runs outgrow the processor's cache
	// workerOverhead covers a worker's blocks in flight and its encoders.
	workerOverhead = 12 << 20
)

func (o *Options) budget() (budget, error) {
	memory := int(cmp.Or(o.Memory, DefaultMemory()))
	if memory < MinMemory {
		return budget{}, fmt.Errorf("a memory budget of %d bytes is below the minimum of %d MiB", memory, MinMemory>>20)
	}
	workers := max(1, min(cmp.Or(o.Workers, runtime.GOMAXPROCS(0)), memory/minWorkerMemory))
	run := min(memory/(3*workers), maxRunMemory)
	return budget{workers, run, memory / 8, memory / 3, max(memory-workers*(run+workerOverhead), memory/4)}, nil
}
