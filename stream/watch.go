package stream

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shardsmith/shardsmith/internal/feed"
)

// view is the shared state at one time. It does not change.
type view struct {
	roster feed.Roster // empty unless records name their indices
	feeds  []feed.Feed
}

// watch is a member's latest view.
type watch struct {
	store  *feed.Store
	index  string
	roster func(context.Context) (feed.Roster, error)
	view   atomic.Pointer[view]

	mu        sync.Mutex // so that an older view never replaces a newer
	holdsSeen map[string]time.Time
}

// refresh takes a new view, and lifts the holds that have lasted too long.
func (w *watch) refresh(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	roster, err := w.roster(ctx)
	if err != nil {
		return err
	}
	aliases := slices.Clone(roster.Aliases)
	if w.index != "" && !slices.Contains(aliases, w.index) {
		aliases = append(aliases, w.index)
	}
	feeds, err := w.store.ReadAll(ctx, aliases)
	if err != nil {
		return err
	}
	w.view.Store(&view{roster, feeds})
	seen := map[string]time.Time{}
	for _, f := range feeds {
		if f.Hold == nil {
			continue
		}
		since, known := w.holdsSeen[f.Hold.Token]
		if !known {
			since = time.Now()
		}
		if seen[f.Hold.Token] = since; time.Since(since) > feed.HoldLimit+f.Hold.Extension && err == nil {
			err = w.store.Lift(ctx, f.Alias, f.Hold.Token)
		}
	}
	w.holdsSeen = seen
	return err
}

func (w *watch) holds(track string) (tokens []string) {
	for _, f := range w.view.Load().feeds {
		if f.Hold != nil && f.Hold.Track == track {
			tokens = append(tokens, f.Hold.Token)
		}
	}
	return tokens
}

func (w *watch) tracks() (tracks []string) {
	for _, f := range w.view.Load().feeds {
		for _, t := range f.Targets {
			if t.Track != "" && !slices.Contains(tracks, t.Track) {
				tracks = append(tracks, t.Track)
			}
		}
	}
	return tracks
}
