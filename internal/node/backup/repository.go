package backup

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/location"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// maxRepositories is how many can be registered.
const maxRepositories = 1000

func repositoryError(name, format string, args ...any) error {
	return failure.New(http.StatusInternalServerError, "repository_exception", "[%s] "+format, append([]any{name}, args...)...)
}

func repositoryMissing(name string) error {
	return failure.New(http.StatusNotFound, "repository_missing_exception", "[%s] missing", name)
}

func isReadOnly(r meta.Repository) bool { return r.Settings["readonly"] == "true" }

// placeSettings are those that say where a repository of each type is.
var placeSettings = map[string]struct{ required, optional []string }{
	"fs":          {required: []string{"location"}},
	location.S3:   {required: []string{"bucket"}, optional: []string{"base_path"}},
	location.HDFS: {required: []string{"uri", "path"}},
}

func checkRepository(name string, r meta.Repository) error {
	if err := names.CheckSnapshot(strings.ToLower(name)); err != nil {
		return failure.Invalid("repository %s", strings.TrimPrefix(err.Error(), "snapshot "))
	}
	place, known := placeSettings[r.Type]
	if !known {
		return repositoryError(name, "repository type [%s] does not exist: only [fs], [s3] and [hdfs] are supported", r.Type)
	}
	for _, key := range slices.Sorted(maps.Keys(r.Settings)) {
		switch value := r.Settings[key]; {
		case slices.Contains(place.required, key) || slices.Contains(place.optional, key):
		case r.Type == location.S3 && key == "client" && value == "default":
		case key != "readonly" && key != "compress": // which would only concern metadata
			return failure.Invalid("[%s] the repository setting [%s] is not supported", name, key)
		case value != "true" && value != "false":
			return failure.Invalid("[%s] the repository setting [%s] must be true or false, not [%s]", name, key, value)
		}
	}
	for _, key := range place.required {
		if r.Settings[key] == "" {
			return repositoryError(name, "missing %s", key)
		}
	}
	return nil
}

// Register adds a repository, or changes it.
func (s *Service) Register(ctx context.Context, name string, r meta.Repository, verify bool) error {
	if err := checkRepository(name, r); err != nil {
		return err
	}
	if _, err := s.probe(ctx, probeRequest{Name: name, Repository: r, Reach: verify}); err != nil {
		return err
	}
	_, err := s.node.Meta.Update(ctx, func(state *meta.State) error {
		old, exists := state.Repositories[name]
		state.Repositories[name] = r
		if len(state.Repositories) > maxRepositories {
			return failure.Invalid("a cluster has at most %d repositories", maxRepositories)
		}
		if exists && !maps.Equal(old.Settings, r.Settings) {
			return s.checkUnused(state, name)
		}
		return nil
	})
	return err
}

func (s *Service) checkUnused(state *meta.State, name string) error {
	if len(s.jobsOf(state).where(func(j *meta.Job) bool { return j.Repository == name && j.Runs() })) > 0 {
		return failure.New(http.StatusConflict, "repository_conflict_exception", "[%s] trying to modify or unregister repository that is currently used", name)
	}
	return nil
}

// Unregister forgets the repositories that some names and wildcards stand for. Their files stay.
func (s *Service) Unregister(ctx context.Context, patterns []string) error {
	var found []string
	_, err := s.node.Meta.Update(ctx, func(state *meta.State) (err error) {
		found, err = Repositories(state, patterns)
		for i := 0; err == nil && i < len(found); i++ {
			delete(state.Repositories, found[i])
			err = s.checkUnused(state, found[i])
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.edit(ctx, func(all jobs) error {
		all.forget(func(j *meta.Job) bool { return slices.Contains(found, j.Repository) })
		return nil
	})
}

// Repositories returns, in order, those that some names and wildcards stand for. None stands for all.
func Repositories(state *meta.State, patterns []string) ([]string, error) {
	found, missing := pick(slices.Sorted(maps.Keys(state.Repositories)), patterns)
	if len(missing) > 0 {
		return nil, repositoryMissing(missing[0])
	}
	return found, nil
}

// pick returns, in their order, the names that some names, wildcards, "_all" and exclusions stand for,
// and the names without a wildcard that it misses. No pattern stands for all.
func pick(all, patterns []string) (found, missing []string) {
	chosen := map[string]bool{}
	for i, pattern := range patterns {
		pattern, excludes := strings.CutPrefix(pattern, "-")
		if pattern == "_all" {
			pattern = "*"
		}
		if !excludes && !strings.Contains(pattern, "*") && !slices.Contains(all, pattern) {
			missing = append(missing, pattern)
		}
		for _, name := range all {
			if names.Fits(pattern, name) {
				chosen[name] = !excludes
			} else if excludes && i == 0 {
				chosen[name] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(name string) bool { return len(patterns) > 0 && !chosen[name] }), missing
}

func (s *Service) storeOf(name string, r meta.Repository) (st store.Store, err error) {
	if r.Type == "fs" {
		st, err = locate(s.node, r.Settings["location"])
	} else {
		st, err = locateRemote(s.node, r)
	}
	return st, explain(err, "repository_exception", name)
}

// open returns a registered repository. Its location is checked each time, as links and roots may have changed.
func (s *Service) open(name string, toWrite bool) (store.Store, error) {
	r, exists := s.node.Meta.State().Repositories[name]
	if !exists {
		return nil, repositoryMissing(name)
	}
	if toWrite && isReadOnly(r) {
		return nil, repositoryError(name, "cannot change a readonly repository")
	}
	return s.storeOf(name, r)
}

// CleanUp removes the blobs that no snapshot needs, and counts them.
func (s *Service) CleanUp(ctx context.Context, name string) (blobs, bytes int64, err error) {
	st, err := s.open(name, true)
	if err == nil {
		err = s.checkUnused(s.node.Meta.State(), name)
	}
	if err != nil {
		return 0, 0, err
	}
	pruned, err := repository.Prune(ctx, st, repository.PruneOptions{})
	if errors.Is(err, repository.ErrNoRepository) {
		return 0, 0, nil
	} else if err != nil {
		return 0, 0, explain(err, "repository_exception", name)
	}
	return pruned.Leftovers.Blobs, pruned.Leftovers.Bytes, nil
}
