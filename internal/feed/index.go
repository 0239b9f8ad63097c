package feed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/routing"
)

// Why a name gives no index to write to.
var (
	ErrGone    = errors.New("the index has been deleted")
	ErrSeveral = errors.New("a stream feeds an alias of one index")
)

// Index is a concrete index, as the cluster has it now.
type Index struct {
	Name, UUID string
	Table      routing.Table // as far as its settings tell
}

// Resolve returns the index that a name or an alias stands for, or a zero one if there is none.
func (s *Store) Resolve(ctx context.Context, name string) (Index, error) {
	var reply map[string]cluster.Index
	err := s.client.Get(ctx, cluster.Path(name, "_settings")+"?flat_settings=true", &reply)
	if err != nil && !cluster.HasType(err, "index_not_found_exception") { // a proxy without its cluster may answer 404 too
		return Index{}, err
	}
	if len(reply) > 1 {
		return Index{}, fmt.Errorf("%w, and %s has %d", ErrSeveral, name, len(reply))
	}
	for concrete, x := range reply {
		table, err := x.Table(0)
		return Index{concrete, x.Setting("index.uuid"), table}, err
	}
	return Index{}, nil
}

// Create makes an index from the body of a create-index request, which may be nil, unless it exists.
func (s *Store) Create(ctx context.Context, name string, config json.RawMessage) error {
	if index, err := s.Resolve(ctx, name); err != nil || index.UUID != "" {
		return err
	}
	if config == nil {
		config = json.RawMessage("{}")
	}
	_, err := s.client.CreateIndex(ctx, name, config)
	return err
}

// inletPrefix has a capital, which an alias may have and an index may not. Unlike require_alias, that also
// keeps a delete with a version from creating an index.
const inletPrefix = ".shardsmith-Inlet-"

// IsInlet reports whether an alias is a stream's way into one index, and so must stay with that index.
func IsInlet(alias string) bool { return strings.HasPrefix(alias, inletPrefix) }

// Inlet returns the alias through which a target is written.
func (t Target) Inlet() string { return inletPrefix + t.UUID }

// OpenInlet gives a target its inlet, unless it has it, and returns its index or [ErrGone].
func (s *Store) OpenInlet(ctx context.Context, t Target) (Index, error) {
	index, err := s.Resolve(ctx, t.Inlet())
	if index.UUID == t.UUID || err != nil && !errors.Is(err, ErrSeveral) {
		return index, err
	}
	if err := s.closeInlet(ctx, t); err != nil { // a restored copy may have it
		return index, err
	}
	if index, err = s.Resolve(ctx, t.Index); err != nil {
		return index, err
	} else if index.UUID != t.UUID {
		return index, fmt.Errorf("%s: %w", t.Index, ErrGone)
	}
	add := map[string]any{"index": t.Index, "alias": t.Inlet(), "is_hidden": true}
	err = s.client.Do(ctx, http.MethodPost, "/_aliases", map[string]any{"actions": []any{map[string]any{"add": add}}}, nil)
	if err != nil && !cluster.HasStatus(err, http.StatusNotFound, http.StatusBadRequest) {
		return index, err
	}
	if index, resolveErr := s.Resolve(ctx, t.Index); resolveErr == nil && index.UUID != t.UUID {
		err = fmt.Errorf("%s: %w", t.Index, ErrGone)
	}
	return index, err
}

func (s *Store) closeInlet(ctx context.Context, t Target) error {
	var holders map[string]any
	err := s.client.Get(ctx, cluster.Path("_alias", t.Inlet()), &holders)
	for index := range holders {
		if err == nil {
			err = s.client.Do(ctx, http.MethodDelete, cluster.Path(index, "_alias", t.Inlet()), nil, nil)
		}
	}
	if cluster.HasStatus(err, http.StatusNotFound) {
		return nil
	}
	return err
}
