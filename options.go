package shardsmith

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/routing"
)

// Options says how an index is opened. A nil pointer and every zero stand for the defaults.
type Options struct {
	// Config is the body of a create-index request: settings and mappings, as JSON. Without one, each field
	// gets its type from its first value. It is stored. A later Open may add fields and change settings,
	// unless documents might contradict that, which is an error.
	Config string
	// Name is the _index of hits and scripts, and the name in snapshots: the folder's, or "index" in memory. It is stored.
	Name string
	// Shards is the number of shards: 1, or as Config says. It is stored.
	Shards int
	// ShardsPerKey, if it is set, spreads the documents of each [Routing] key over so many shards. It is stored.
	ShardsPerKey int
	// Strategy turns [Routing] keys into routing values in a way of your own. Its name is stored, and every Open needs it.
	Strategy routing.Strategy
	// Plugins add the types of analyzers, tokenizers and filters that Config names. Every Open needs them.
	Plugins []analysis.Plugin
	// Files holds the files that Config names in settings such as synonyms_path. Their content is stored,
	// so only the Open that first names one needs it, and a later change to the file has no effect.
	Files fs.FS

	// ReadOnly takes no lock and writes nothing. The index shows the commits of a writer, if there is one.
	ReadOnly bool

	// The rest is not stored, and overrides the settings in Config.

	// RefreshInterval is how long a write may stay out of searches, and how long a read-only index may
	// go without looking for a new commit: 1 s. If it is negative, only [Index.Refresh] does either.
	RefreshInterval time.Duration
	// CommitInterval is how long after a write a commit starts at the latest, which shows it to other processes: 5 s.
	CommitInterval time.Duration
	// Async acknowledges a write before it is synced, which it is within SyncInterval: 5 s.
	// Until then the write outlasts the process, but not a loss of power.
	Async        bool
	SyncInterval time.Duration
	// RememberDeletes is how long the version of a deleted document still counts: 60 s.
	RememberDeletes time.Duration
	// BufferBytes bounds the memory of the writes that are in no segment yet, for all shards together: 128 MiB.
	// Writers wait when it is full.
	BufferBytes int
	// TranslogBytes is the size of a shard's uncommitted writes that starts a commit early: 512 MiB.
	TranslogBytes int64
	// FilterCacheBytes bounds the memory that remembers the matches of recurring filters: 32 MiB, or none if it is negative.
	FilterCacheBytes int
	// MergePolicy is merge.Tiered by default.
	MergePolicy MergePolicy
}

const (
	defaultName             = "index"
	defaultBufferBytes      = 128 << 20
	defaultFilterCacheBytes = 32 << 20
)

// checked returns a copy of the options, which may be nil.
func (o *Options) checked() (*Options, error) {
	if o == nil {
		return new(Options), nil
	}
	var problems []error
	refuseNegative := func(name string, value int64) {
		if value < 0 {
			problems = append(problems, fmt.Errorf("a negative Options.%s has no meaning", name))
		}
	}
	refuseNegative("Shards", int64(o.Shards))
	refuseNegative("ShardsPerKey", int64(o.ShardsPerKey))
	refuseNegative("CommitInterval", int64(o.CommitInterval))
	refuseNegative("SyncInterval", int64(o.SyncInterval))
	refuseNegative("RememberDeletes", int64(o.RememberDeletes))
	refuseNegative("BufferBytes", int64(o.BufferBytes))
	refuseNegative("TranslogBytes", o.TranslogBytes)
	switch {
	case o.Strategy == nil:
	case isBuiltIn(o.Strategy.Name()):
		problems = append(problems, fmt.Errorf("Options.Strategy has the name %q, which is reserved: Options.ShardsPerKey chooses the built-in ones", o.Strategy.Name()))
	case o.ShardsPerKey != 0:
		problems = append(problems, errors.New("Options.Strategy and Options.ShardsPerKey exclude each other"))
	}
	return new(*o), errors.Join(problems...)
}

// readFile reads one of Files.
func (o *Options) readFile(name string) ([]byte, error) {
	if o.Files == nil {
		return nil, errors.New("Options.Files must hold it")
	}
	return mapping.FilesIn(o.Files)(name)
}

func isBuiltIn(strategy string) bool {
	return strategy == "" || strategy == "default" || strategy == "spread"
}

// strategyName returns the name of the strategy that the options ask for, if any.
func (o *Options) strategyName() string {
	switch {
	case o.Strategy != nil:
		return o.Strategy.Name()
	case o.ShardsPerKey > 0:
		return "spread"
	}
	return ""
}

// settings returns those of each shard.
func (o *Options) settings(config *mapping.Config) index.Settings {
	return index.Settings{
		RefreshInterval: o.RefreshInterval, CommitInterval: o.CommitInterval, Async: o.Async, SyncInterval: o.SyncInterval,
		RememberDeletes: o.RememberDeletes, TranslogBytes: o.TranslogBytes, MergePolicy: o.MergePolicy,
		BufferBytes: max(cmp.Or(o.BufferBytes, defaultBufferBytes)/config.Routing.Shards(), 1),
	}.Or(config)
}
