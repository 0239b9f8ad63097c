package shardsmith

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/routing"
)

// The metadata file holds a definition as JSON, inside the magic, version and checksum of a [vfs.Format].
// It is replaced as a whole, and gains a field before any shard logs a document that has it.
const metadataFile = "metadata"

var metadataFormat = vfs.Format{Magic: "shardsmith index", Version: 1}

// definition is what an index is, apart from its documents.
type definition struct {
	// ID tells an index from a later one in the same folder.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Strategy is the name of the routing strategy.
	Strategy     string `json:"strategy"`
	ShardsPerKey int    `json:"shards_per_key,omitempty"`
	// Dialect is that of the build that the index was restored from, if any.
	Dialect mapping.Dialect `json:"dialect,omitempty"`
	// Config is a create-index body.
	Config json.RawMessage `json:"config"`
	Basis  mapping.Basis   `json:"basis,omitzero"`
}

// parse reads the config, which in a node's snapshot may have settings that only a node obeys.
func (d definition) parse(plugins []analysis.Plugin, read mapping.ReadFile) (*mapping.Config, error) {
	return mapping.ParseConfig(d.Config, mapping.Options{Dialect: d.Dialect, Plugins: plugins, Node: true, ExactNumbers: true, Basis: d.Basis, ReadFile: read})
}

// catalog is an index's definition in usable form. It keeps the mapping of the shards.
type catalog struct {
	name     string
	strategy routing.Strategy
	plugins  []analysis.Plugin
	config   atomic.Pointer[mapping.Config]

	mu     sync.Mutex
	dir    vfs.Dir // where changes are stored, if anywhere
	stored definition
}

// defineCatalog returns the catalog of a new index, in a folder unless that is "".
func defineCatalog(o *Options, folder string) (*catalog, error) {
	config, err := mapping.ParseConfig([]byte(o.Config), mapping.Options{Shards: o.Shards, Plugins: o.Plugins, ExactNumbers: true, ReadFile: o.readFile})
	if err != nil {
		return nil, err
	}
	if absolute, err := filepath.Abs(folder); folder != "" && err == nil {
		folder = absolute
	}
	d := definition{Name: cmp.Or(o.Name, names.IndexAfter(filepath.Base(folder)), defaultName), Strategy: o.strategyName(), ShardsPerKey: o.ShardsPerKey}
	if err := names.CheckIndex(d.Name); err != nil {
		return nil, err
	}
	return newCatalog(d, config, o)
}

// parseCatalog returns the catalog of a definition that was stored, here or in a snapshot.
func parseCatalog(d definition, o *Options) (*catalog, error) {
	config, err := d.parse(o.Plugins, o.readFile)
	if err != nil {
		return nil, fmt.Errorf("the index's config cannot be used (is one of its Options.Plugins missing?): %w", err)
	}
	return newCatalog(d, config, o)
}

func newCatalog(d definition, config *mapping.Config, o *Options) (c *catalog, err error) {
	d.ID, d.Strategy = cmp.Or(d.ID, rand.Text()), cmp.Or(d.Strategy, "default")
	c = &catalog{name: d.Name, strategy: o.Strategy, plugins: o.Plugins, stored: d}
	c.config.Store(config)
	switch asked := o.strategyName(); {
	case o.Name != "" && o.Name != d.Name:
		err = fmt.Errorf("the index has the name %q, not %q", d.Name, o.Name)
	case asked != "" && asked != d.Strategy:
		err = fmt.Errorf("the index has the routing strategy %q, not %q", d.Strategy, asked)
	case o.ShardsPerKey != 0 && o.ShardsPerKey != d.ShardsPerKey:
		err = fmt.Errorf("the index has %d shards per key, not %d", d.ShardsPerKey, o.ShardsPerKey)
	case isBuiltIn(d.Strategy):
		c.strategy, err = routing.NewStrategy(d.Strategy, config.Routing, d.ShardsPerKey)
	case o.Strategy == nil:
		err = fmt.Errorf("the index has the routing strategy %q, which Options.Strategy must supply", d.Strategy)
	}
	return c, err
}

func readDefinition(dir vfs.Dir) (d definition, err error) {
	content, err := metadataFormat.Read(dir, metadataFile)
	if err != nil {
		return d, err
	}
	if err := json.Unmarshal(content, &d); err != nil {
		return d, fmt.Errorf("%s: %w: %w", dir.Path(metadataFile), ErrCorrupt, err)
	}
	return d, nil
}

// definition returns the definition as it is now.
func (c *catalog) definition() (definition, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.stored.with(c.config.Load())
}

func (d definition) with(config *mapping.Config) (_ definition, err error) {
	d.Basis = config.Basis
	d.Config, err = json.Marshal(config)
	return d, err
}

// amended returns the config with what the options add to it, or nil if that is nothing.
func (c *catalog) amended(o *Options) (*mapping.Config, error) {
	if o.Config == "" && o.Shards == 0 {
		return nil, nil
	}
	config := c.config.Load()
	opts := mapping.Options{Dialect: config.Mapping.Dialect(), Plugins: o.Plugins, ExactNumbers: true, Basis: config.Basis, ReadFile: o.readFile}
	_, err := mapping.ParseConfig(c.stored.Config, opts)
	opts.Shards, opts.Node = o.Shards, err != nil // only a node's index may have a node's settings
	next, err := config.Amend([]byte(o.Config), opts)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the options do not suit the index: %w", err)
	case next == config:
		return nil, nil
	case o.ReadOnly:
		return nil, fmt.Errorf("Options.Config has fields or settings that the index lacks, and %w", ErrReadOnly)
	}
	return next, nil
}

// store makes a config the current one, durably. The caller has the lock, or is alone.
func (c *catalog) store(config *mapping.Config) error {
	if c.dir != nil {
		d, configErr := c.stored.with(config)
		content, err := json.Marshal(d)
		if err := errors.Join(configErr, err); err != nil {
			return err
		}
		if err := vfs.Replace(c.dir, metadataFile, metadataFormat.Encode(content)); err != nil {
			return err
		}
	}
	c.config.Store(config)
	return nil
}

// reload takes the config that another process has stored.
func (c *catalog) reload(dir vfs.Dir) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	d, err := readDefinition(dir)
	switch {
	case err != nil:
		return err
	case d.ID != c.stored.ID:
		return fmt.Errorf("%s is of another index than the one that was opened", dir.Path(metadataFile))
	case bytes.Equal(d.Config, c.stored.Config):
		return nil
	}
	config, err := d.parse(c.plugins, nil)
	if err != nil {
		return err
	}
	c.stored = d
	c.config.Store(config)
	return nil
}

// Current implements index.Mappings.
func (c *catalog) Current() *mapping.Mapping { return c.config.Load().Mapping }

// CompareAndSwap implements index.Mappings.
func (c *catalog) CompareAndSwap(ctx context.Context, old, next *mapping.Mapping) error {
	awaitEarlierWrites(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	config := *c.config.Load()
	if config.Mapping != old {
		return nil
	}
	config.Mapping = next
	return c.store(&config)
}
