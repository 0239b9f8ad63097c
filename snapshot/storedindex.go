package snapshot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/shardsmith/shardsmith/internal/sieve"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// storedIndex is an index of a snapshot.
type storedIndex struct {
	store     store.Store
	manifest  *Manifest
	described *repository.IndexManifest
}

func (x *storedIndex) openShard(ctx context.Context, shard int) (*repository.ShardReader, error) {
	return repository.OpenShard(ctx, x.store, x.manifest, x.described.Name, shard)
}

// portions lists what there is to read. Files that cannot be read in place are copied into tempRoot.
func (x *storedIndex) portions(tempRoot string) listPortions {
	return func(ctx context.Context, shard int) ([]portion, error) {
		files, err := x.openShard(ctx, shard)
		if err != nil {
			return nil, err
		}
		if x.manifest.Target == repository.Native {
			return []portion{{size: MaxSplits, open: func(ctx context.Context) (documentReader, error) {
				return openNativeShard(ctx, files, tempRoot)
			}}}, nil
		}
		return lucenePortions(ctx, files, tempRoot)
	}
}

// checkSource fails unless the files hold the whole _source of each document.
func (x *storedIndex) checkSource() error {
	var config struct {
		Settings map[string]any
		Mappings struct {
			Source sieve.Definition `json:"_source"`
		}
	}
	if err := json.Unmarshal(x.described.Config, &config); err != nil {
		return fmt.Errorf("its config: %w", err)
	}
	source, mode := config.Mappings.Source, config.Settings["index.mapping.source.mode"]
	if err := source.CheckWhole(mode); err != nil {
		return err
	}
	isOn := func(key string) bool { return fmt.Sprint(config.Settings[key]) == "true" }
	switch {
	case isOn("index.derived_source.enabled"):
		return errors.New("it has a derived _source (index.derived_source.enabled), which only the server can put together")
	case isOn("index.knn.derived_source.enabled"):
		return errors.New("it derives the vectors of its _source (index.knn.derived_source.enabled), which only the server can do")
	case source.HasMode("synthetic", mode):
		return errors.New("it has a synthetic _source, which only the server can put together")
	}
	return nil
}

// tempFolder is made when it is first needed.
type tempFolder struct{ root, made string }

func (f *tempFolder) path() (_ string, err error) {
	if f.made == "" {
		f.made, err = os.MkdirTemp(f.root, "shardsmith-shard-")
	}
	return f.made, err
}

func (f *tempFolder) remove() {
	if f.made != "" {
		_ = os.RemoveAll(f.made)
	}
	f.made = ""
}
