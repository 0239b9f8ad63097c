package feed

import (
	"context"
	"strings"

	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// Roster lists the indices that a stream's records have named for themselves, and their common track.
type Roster struct {
	Aliases []string                   `json:"aliases"`
	Track   string                     `json:"track"`
	From    *repository.StreamPosition `json:"from,omitempty"`
	TopicID string                     `json:"topic_id"`
}

// sharedPrefix marks a roster's track, which outlasts its targets.
const sharedPrefix = "shared-"

// NewSharedTrack is [NewTrack] for a roster.
func NewSharedTrack() string { return sharedPrefix + NewTrack() }

// UpdateRoster is [Store.Update] for the roster of a group and topic, and returns the result.
func (s *Store) UpdateRoster(ctx context.Context, group, topic string, change func(*Roster) error) (roster Roster, err error) {
	err = update(ctx, s, "roster:"+topic+":"+group, func(r *Roster) error {
		err := change(r)
		roster = *r
		return err
	})
	return roster, err
}

// IsShared reports whether a track is a roster's.
func IsShared(track string) bool { return strings.HasPrefix(track, sharedPrefix) }
