package meta

import (
	"context"

	"github.com/shardsmith/shardsmith/index/mapping"
)

// Reading returns the state for a trial of a change whose analysis settings may name files. Their content
// becomes part of an index's config, so no other node reads them.
func (s *State) Reading(files mapping.ReadFile) *State {
	reading := *s
	reading.readFile = files
	return &reading
}

// Reading returns a store whose updates can read such files.
func Reading(store Store, files mapping.ReadFile) Store { return readingStore{store, files} }

type readingStore struct {
	Store
	files mapping.ReadFile
}

func (r readingStore) Update(ctx context.Context, change func(*State) error) (*State, error) {
	return r.Store.Update(ctx, func(s *State) error {
		s.readFile = r.files
		defer func() { s.readFile = nil }()
		return change(s)
	})
}
