package export

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/sieve"
)

// The defaults of [Options].
const (
	DefaultPageSize  = 1000
	DefaultKeepAlive = 5 * time.Minute
	DefaultWorkers   = 8
)

// Options say what to read of a live cluster. All may be left out.
type Options struct {
	// Query is a query of the server's DSL.
	Query json.RawMessage
	// Splits is the number of parts that together have each document once. The default is one for each shard, up to Workers.
	Splits int
	// Only lists the splits to read, from 0. Nil stands for all.
	Only []int
	// Workers is how many splits are read at once.
	Workers  int
	PageSize int
	// KeepAlive is how long the cluster waits for the request for a split's next page.
	KeepAlive time.Duration
	// Expect, if not nil, is told how many documents a split has as it starts.
	Expect func(documents int64)
	// Note, if not nil, is told what the user should know.
	Note func(string)
}

// Live is what a name stands for in a cluster.
type Live struct {
	client  *cluster.Client
	name    string
	indices map[string]cluster.Index
}

// Open looks up an index, an alias, a pattern, or a list of these.
func Open(ctx context.Context, client *cluster.Client, name string) (*Live, error) {
	indices, err := client.Indices(ctx, name)
	if err == nil && len(indices) == 0 {
		err = fmt.Errorf("%s has no open index that matches %q", client, name)
	}
	return &Live{client, name, indices}, err
}

// Indices returns the names of the concrete indices, in order.
func (l *Live) Indices() []string { return slices.Sorted(maps.Keys(l.indices)) }

// Documents writes those that match. Their lines name their index if the name was a pattern or a list,
// or stands for several indices. It returns nil only if it has written every one that the cluster counted.
func (l *Live) Documents(ctx context.Context, opts Options, write Write) error {
	shards := 0
	for _, name := range l.Indices() {
		var mappings struct {
			Source sieve.Definition `json:"_source"`
		}
		x := l.indices[name]
		if err := json.Unmarshal(x.Mappings, &mappings); err != nil && len(x.Mappings) > 0 {
			return fmt.Errorf("the mappings of index %q: %w", name, err)
		}
		if err := mappings.Source.CheckWhole(x.Setting("index.mapping.source.mode")); err != nil {
			return fmt.Errorf("index %q: %w", name, err)
		}
		n, _ := strconv.Atoi(x.Setting("index.number_of_shards"))
		shards = max(shards, n)
	}
	if err := l.client.Do(ctx, http.MethodPost, cluster.Path(l.name, "_refresh"), nil, nil); err != nil && opts.Note != nil {
		opts.Note(fmt.Sprintf("The export lacks what was written since the last refresh, as it cannot ask for one: %v", err))
	}
	// Each split's search visits every shard, so more splits than workers only cost time.
	opts.Workers = cmp.Or(opts.Workers, DefaultWorkers)
	opts.Splits, opts.PageSize = cmp.Or(opts.Splits, min(shards, opts.Workers), 1), cmp.Or(opts.PageSize, DefaultPageSize)
	opts.KeepAlive = cmp.Or(opts.KeepAlive, DefaultKeepAlive)
	if opts.Only == nil {
		for split := range opts.Splits {
			opts.Only = append(opts.Only, split)
		}
	}
	var writing sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(opts.Workers)
	for _, split := range opts.Only {
		group.Go(func() error {
			s := scroll{Live: l, Options: opts, split: split}
			s.page.withIndex = len(l.indices) > 1 || isPattern(l.name) || l.name == "_all"
			err := s.run(ctx, func(lines []byte, documents int) error {
				writing.Lock()
				defer writing.Unlock()
				return write(lines, documents)
			})
			if err != nil && opts.Splits > 1 {
				return fmt.Errorf("split %d of %d: %w", split, opts.Splits, err)
			}
			return err
		})
	}
	return group.Wait()
}

// ParseQuery reads a query, a search body that has only a query, or else query-string syntax.
func ParseQuery(text string) (json.RawMessage, error) {
	if text = strings.TrimSpace(text); text == "" {
		return nil, nil
	} else if text[0] != '{' {
		return json.Marshal(map[string]any{"query_string": map[string]string{"query": text}})
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal([]byte(text), &members); err != nil {
		return nil, fmt.Errorf("the query is not valid JSON: %w", err)
	}
	query, isBody := members["query"]
	if delete(members, "query"); !isBody {
		return json.RawMessage(text), nil
	} else if len(members) > 0 {
		return nil, fmt.Errorf("an export takes only a query, and no %s", strings.Join(slices.Sorted(maps.Keys(members)), " or "))
	}
	return query, nil
}
