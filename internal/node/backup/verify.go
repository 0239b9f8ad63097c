package backup

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/shardsmith/shardsmith/internal/member"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

const unverified = "repository_verification_exception"

// probeRequest asks whether a repository lies under a node's roots and, with Reach, whether the node can use it.
// The answer is its fingerprint.
type probeRequest struct {
	Name string
	meta.Repository
	Reach bool
	// Marker is a blob that the asking node has written, unless the repository is read-only.
	Marker string
}

// Verify checks that the nodes reach one and the same repository and, unless it is read-only, can write to it. It returns those that have answered.
func (s *Service) Verify(ctx context.Context, name string) ([]*meta.Member, error) {
	r, exists := s.node.Meta.State().Repositories[name]
	if !exists {
		return nil, repositoryMissing(name)
	}
	return s.probe(ctx, probeRequest{Name: name, Repository: r, Reach: true})
}

// probe asks every node. One that has only just gone is passed over, since each use of a repository checks its place again.
func (s *Service) probe(ctx context.Context, r probeRequest) ([]*meta.Member, error) {
	st, err := s.storeOf(r.Name, r.Repository)
	if err != nil {
		return nil, err
	}
	if r.Reach && !isReadOnly(r.Repository) {
		r.Marker = store.TempPrefix + meta.NewUUID()
		defer func() { _ = st.Delete(context.WithoutCancel(ctx), r.Marker) }() // each node tries deleting too
		if err := st.PutIfAbsent(ctx, r.Marker, nil); err != nil {
			return nil, explain(err, unverified, r.Name)
		}
	}
	const attempts = 3 // as a build may add a snapshot between two nodes' looks
	for attempt := 1; ; attempt++ {
		state := s.node.Meta.State()
		members := s.node.Members(state)
		prints := make([]string, len(members))
		err := parallel.SideBySide(len(members), func(i int) error {
			err := member.Repeatable(ctx, s.askProbe(ctx, members[i].ID, &r, &prints[i]))
			if shards.IsElsewhere(err) {
				members[i], prints[i] = nil, ""
				return nil
			}
			return onNode(state, members[i].ID, err)
		})
		if err != nil {
			return nil, err
		}
		if err = differing(members, prints); err == nil || attempt == attempts {
			return slices.DeleteFunc(members, func(m *meta.Member) bool { return m == nil }), explain(err, unverified, r.Name)
		}
	}
}

const sharingAdvice = "every node must reach the same place, such as a shared file system"

func differing(members []*meta.Member, prints []string) error {
	first := slices.IndexFunc(prints, func(text string) bool { return text != "" })
	for i, text := range prints {
		if text != "" && text != prints[first] {
			return errors.New("the nodes [" + members[first].Name + "] and [" + members[i].Name + "] see different snapshots there: " + sharingAdvice)
		}
	}
	return nil
}

func (s *Service) probeHere(ctx context.Context, r *probeRequest, fingerprint *string) error {
	st, err := s.storeOf(r.Name, r.Repository)
	if err != nil || !r.Reach {
		return err
	}
	if *fingerprint, err = repository.Fingerprint(ctx, st); err == nil && r.Marker != "" {
		*fingerprint, err = "", probeWriting(ctx, st, r.Marker)
	}
	return explain(err, unverified, r.Name)
}

func probeWriting(ctx context.Context, st store.Store, marker string) error {
	if _, err := store.ReadAll(ctx, st, marker); errors.Is(err, fs.ErrNotExist) {
		return errors.New(st.String() + " lacks what another node has just written: " + sharingAdvice)
	} else if err != nil {
		return err
	}
	blob := store.TempPrefix + meta.NewUUID()
	return errors.Join(st.PutIfAbsent(ctx, blob, nil), st.Delete(context.WithoutCancel(ctx), blob))
}
