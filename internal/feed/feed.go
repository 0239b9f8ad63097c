package feed

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// Why a target cannot catch up.
var (
	ErrNoPosition = errors.New("the build has no stream position")
	ErrMismatch   = errors.New("the build does not fit the stream")
	ErrNoStream   = errors.New("no stream is making progress")
	ErrFault      = errors.New("the stream cannot feed the index")
	ErrRejected   = errors.New("the index rejects records that the live one took")
)

// Feed is the state of one alias, or of a concrete index that stands in its place.
type Feed struct {
	Alias   string   `json:"-"`
	Stream  *Stream  `json:"stream,omitempty"` // nil until one has registered
	Targets []Target `json:"targets,omitempty"`
	Hold    *Hold    `json:"hold,omitempty"`
}

// Stream is what feeds an alias.
type Stream struct {
	Topic      string                   `json:"topic"`
	TopicID    string                   `json:"topic_id"` // differs once the topic is recreated
	Partitions int32                    `json:"partitions"`
	Group      string                   `json:"group"`
	Versions   repository.VersionScheme `json:"versions"`
	// Began, unless zero, is when the stream last went on without the records that it had read before.
	Began time.Time `json:"began,omitzero"`
}

// Target is a concrete index that an alias has, had or will have.
type Target struct {
	Index   string  `json:"index"`
	UUID    string  `json:"uuid"`
	Routing Routing `json:"routing"`
	// From is where its track starts; nil is the earliest record.
	From *repository.StreamPosition `json:"from,omitempty"`
	// Built is the time of the build that gave From, if one did. Partitions is how many the topic had
	// when the stream and the target met.
	Built      time.Time `json:"built,omitzero"`
	Partitions int32     `json:"partitions,omitempty"`
	// Versions is the build's scheme, if it has one.
	Versions repository.VersionScheme `json:"versions,omitempty"`
	// Track names its cursors, and is empty if it is not fed. [Store.Add] sets it.
	Track string `json:"track,omitempty"`
	// Base is added to versions from offsets, to lift them above those from an earlier topic.
	Base int64 `json:"base,omitempty"`
}

// Cut returns when a build's position was taken, or for offsets the nearest time that is known. It is zero
// if the position is not a build's.
func (t Target) Cut() time.Time {
	if t.Built.IsZero() || t.From == nil || t.From.Time.IsZero() {
		return t.Built
	}
	return t.From.Time
}

// Routing says how a record's _routing is found for a target.
type Routing struct {
	// Field is the build's routing field.
	Field string `json:"field,omitempty"`
	// Carried says that the documents have routing keys although there is no Field, as exported ones do.
	// The stream's own routing field then applies. With neither, only a record's _routing does.
	Carried      bool   `json:"carried,omitempty"`
	Strategy     string `json:"strategy,omitempty"`
	ShardsPerKey int    `json:"shards_per_key,omitempty"`
}

// Hold asks the members to announce no more writes on a track.
type Hold struct {
	Track string `json:"track"`
	Token string `json:"token"`
	// Extension is added to [HoldLimit].
	Extension time.Duration `json:"extension,omitempty"`
}

// HoldLimit is how long a member obeys a hold, from when it first sees it.
const HoldLimit = 20 * time.Second

// Fed reports whether a stream has registered. It need not be running.
func (f *Feed) Fed() bool { return f.Stream != nil }

// Target returns the target with a UUID, or nil.
func (f *Feed) Target(uuid string) *Target {
	if i := slices.IndexFunc(f.Targets, func(t Target) bool { return t.UUID == uuid }); i >= 0 {
		return &f.Targets[i]
	}
	return nil
}

// Admits says why the stream, if there is one, could not bring a build up to date.
func (f *Feed) Admits(t Target) error {
	from, versions := t.From, t.Versions
	switch s := f.Stream; {
	case s == nil:
		return nil
	case from == nil:
		return fmt.Errorf("%w, and %s is fed from the topic %s", ErrNoPosition, f.Alias, s.Topic)
	case from.Topic != "" && from.Topic != s.Topic:
		return fmt.Errorf("%w: its offsets are of the topic %s, and %s is fed from %s", ErrMismatch, from.Topic, f.Alias, s.Topic)
	case versions != s.Versions:
		return fmt.Errorf("%w: its version scheme is %q, and that of the stream into %s is %q", ErrMismatch, versions, f.Alias, s.Versions)
	case !t.Built.IsZero() && t.Cut().Before(s.Began):
		return fmt.Errorf("%w: its position is from before %s, when the stream was reset and the earlier records of %s were gone: build again",
			ErrMismatch, s.Began.Format(time.RFC3339), s.Topic)
	}
	for partition := range from.Offsets {
		if partition >= f.Stream.Partitions {
			return fmt.Errorf("%w: it has an offset in partition %d, and the topic %s has %d partitions",
				ErrMismatch, partition, f.Stream.Topic, f.Stream.Partitions)
		}
	}
	return nil
}

// NewTrack returns a name that no track has had.
func NewTrack() string { return rand.Text() }

func feedID(alias string) string { return "feed:" + alias }

// Read returns an alias's feed, which is empty if the cluster has none. It writes nothing.
func (s *Store) Read(ctx context.Context, alias string) (*Feed, error) {
	feeds, err := s.ReadAll(ctx, []string{alias})
	if err != nil {
		return nil, err
	}
	return &feeds[0], nil
}

// ReadAll is [Store.Read] for several aliases.
func (s *Store) ReadAll(ctx context.Context, aliases []string) ([]Feed, error) {
	ids := make([]string, len(aliases))
	for i, alias := range aliases {
		ids[i] = feedID(alias)
	}
	feeds, _, err := get[Feed](ctx, s, ids)
	for i := range feeds {
		feeds[i].Alias = aliases[i]
	}
	return feeds, err
}

// Update changes a feed. It calls change again if another has written meanwhile.
func (s *Store) Update(ctx context.Context, alias string, change func(*Feed) error) error {
	return update(ctx, s, feedID(alias), func(f *Feed) error {
		f.Alias = alias
		return change(f)
	})
}

// Add makes an index a target, unless it is one. A stream that feeds the alias, now or later, replays
// into it from t.From. An empty t.UUID is looked up.
func (s *Store) Add(ctx context.Context, alias string, t Target) error {
	if t.UUID == "" {
		index, err := s.Resolve(ctx, t.Index)
		if err != nil {
			return err
		}
		if t.UUID = index.UUID; t.UUID == "" {
			return fmt.Errorf("there is no index %s", t.Index)
		}
	}
	if t.From != nil {
		t.Track = NewTrack()
	}
	var replaced []Target // deleted indices of the same name
	err := s.Update(ctx, alias, func(f *Feed) error {
		if replaced = nil; f.Target(t.UUID) != nil {
			return nil
		}
		if f.Fed() {
			t.Partitions = f.Stream.Partitions
		}
		replaced = f.remove(func(old Target) bool { return old.Index == t.Index })
		f.Targets = append(f.Targets, t)
		return f.Admits(t)
	})
	if err != nil {
		return err
	}
	return s.retire(ctx, replaced)
}

func (f *Feed) remove(unwanted func(Target) bool) (removed []Target) {
	f.Targets = slices.DeleteFunc(f.Targets, func(t Target) bool {
		if unwanted(t) {
			removed = append(removed, t)
		}
		return unwanted(t)
	})
	return removed
}

// Drop ends the feeding of an index, if it is a target. The index may be deleted at once, or already be gone.
func (s *Store) Drop(ctx context.Context, alias, index string) error {
	return s.drop(ctx, alias, func(t Target) bool { return t.Index == index })
}

// DropTarget is [Store.Drop] by UUID.
func (s *Store) DropTarget(ctx context.Context, alias, uuid string) error {
	return s.drop(ctx, alias, func(t Target) bool { return t.UUID == uuid })
}

func (s *Store) drop(ctx context.Context, alias string, unwanted func(Target) bool) error {
	var dropped []Target
	if err := s.Update(ctx, alias, func(f *Feed) error { dropped = f.remove(unwanted); return nil }); err != nil {
		return err
	}
	return s.retire(ctx, dropped)
}

// Forget makes an alias one that no stream has fed. Its targets keep only their routing, and
// the base that their documents' versions have.
func (s *Store) Forget(ctx context.Context, alias string) error {
	var fed []Target
	err := s.Update(ctx, alias, func(f *Feed) error {
		fed, f.Stream, f.Hold = slices.Clone(f.Targets), nil, nil
		for i, t := range f.Targets {
			f.Targets[i] = Target{Index: t.Index, UUID: t.UUID, Routing: t.Routing, Base: t.Base}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.retire(ctx, fed)
}

// retire removes the inlets and cursors of former targets.
func (s *Store) retire(ctx context.Context, targets []Target) (err error) {
	for _, t := range targets {
		if t.Track != "" {
			err = cmp.Or(err, s.closeInlet(ctx, t), s.DeleteTrack(ctx, t.Track))
		}
	}
	return err
}
