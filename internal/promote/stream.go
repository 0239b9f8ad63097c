package promote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/feed"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// fedMove is an alias that a stream feeds, with the index that it is to have.
type fedMove struct {
	*feed.Feed
	index string
}

// fedMoves finds the streams whose writes must follow a plan. They may go through any alias that it moves.
func (p *promotion) fedMoves(ctx context.Context, plan *plan) ([]fedMove, error) {
	feeds, err := p.feeds.ReadAll(ctx, slices.Concat(plan.add.aliases(), keys(plan.remove)))
	if err != nil {
		return nil, err
	}
	var moves []fedMove
	for _, f := range feeds {
		switch heirs := plan.add.holders(f.Alias); {
		case !f.Fed():
		case len(heirs) == 0:
			return nil, fmt.Errorf("a stream feeds %s by the index's own name, so its writes would not follow the alias: "+
				"run the stream with the alias as its --index, and have it forget the old name", f.Alias)
		case len(heirs) > 1:
			return nil, fmt.Errorf("%w, and %q would have %s", feed.ErrSeveral, f.Alias, strings.Join(heirs, ", "))
		default:
			moves = append(moves, fedMove{&f, heirs[0]})
		}
	}
	return moves, nil
}

// admit fails unless every stream can bring its new index up to date.
func admit(moves []fedMove, restores []*restore) error {
	for _, m := range moves {
		r := restoreNamed(restores, m.index)
		r.Topic = m.Stream.Topic
		switch err := m.Admits(r.target()); {
		case errors.Is(err, feed.ErrNoPosition):
			return fmt.Errorf("%w, so the updates since its input was cut would be lost\nBuild again with --stream-time or --stream-offsets", err)
		case err != nil:
			return err
		}
	}
	return nil
}

// target returns the index as a stream needs to know it, but for its routing.
func (r *restore) target() feed.Target {
	return feed.Target{Index: r.Name, From: r.manifest.Stream, Built: r.built, Versions: r.manifest.Versions}
}

func restoreNamed(restores []*restore, name string) *restore {
	return restores[slices.IndexFunc(restores, func(r *restore) bool { return r.Name == name })]
}

// isFed reports whether a stream keeps an index fresh. Then it was checked before its first write.
func (p *promotion) isFed(ctx context.Context, alias, name string) (bool, error) {
	index, err := p.feeds.Resolve(ctx, name)
	if err != nil {
		return false, err
	}
	aliases, err := p.readAliases(ctx)
	if err != nil {
		return false, err
	}
	feeds, err := p.feeds.ReadAll(ctx, aliases.aliasesBeside(alias))
	return slices.ContainsFunc(feeds, func(f feed.Feed) bool { return keepsFresh(&f, index) }), err
}

func keepsFresh(f *feed.Feed, index feed.Index) bool {
	target := f.Target(index.UUID)
	return f.Fed() && target != nil && target.Track != ""
}

// addTargets keeps each new index's routing and position in the cluster, for the streams that feed its
// aliases now, and for one that is started later.
func (p *promotion) addTargets(ctx context.Context, restores []*restore, moves []fedMove) error {
	for _, r := range restores {
		if r.found == serving {
			continue
		}
		target := r.target()
		var err error
		if target.Routing, err = p.routingOf(ctx, r); err != nil {
			return err
		}
		aliases := []string{r.alias}
		for _, m := range moves {
			if m.index == r.Name && m.Alias != r.alias {
				aliases = append(aliases, m.Alias)
			}
		}
		for _, alias := range aliases {
			if err := p.feeds.Add(ctx, alias, target); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *promotion) routingOf(ctx context.Context, r *restore) (feed.Routing, error) {
	placed := cmp.Or(r.manifest.Routing, &repository.RoutingSpec{})
	routing := feed.Routing{Field: r.manifest.RoutingField, Strategy: placed.Strategy, ShardsPerKey: placed.ShardsPerKey}
	if routing.Field != "" {
		return routing, nil
	}
	var err error
	routing.Carried, err = p.hasRouted(ctx, r.Name)
	return routing, err
}

func (p *promotion) wait() feed.Wait {
	var most int64
	return feed.Wait{Patience: p.Timeout, AllowRejects: p.AllowRejects, Progress: func(behind int64) {
		if most = max(most, behind); most > 0 {
			p.Progress(Progress{CatchingUp, most - behind, most})
		}
	}}
}

// catchUp waits until each index has what its stream has given to the live one.
func (p *promotion) catchUp(ctx context.Context, moves []fedMove) error {
	for _, m := range moves {
		if err := p.feeds.Await(ctx, m.Alias, m.index, p.wait()); err != nil {
			return withStreamAdvice(err)
		}
	}
	return nil
}

func withStreamAdvice(err error) error {
	if errors.Is(err, feed.ErrRejected) {
		return fmt.Errorf("%w\nThey are among the stream's dead letters. Give --allow-rejects to go on without them", err)
	}
	return err
}

// liftHolds lets the streams go on that a killed run has left waiting.
func (p *promotion) liftHolds(ctx context.Context, aliases []string) error {
	feeds, err := p.feeds.ReadAll(ctx, aliases)
	for _, f := range feeds {
		if err == nil && f.Hold != nil {
			err = p.feeds.Lift(ctx, f.Alias, f.Hold.Token)
		}
	}
	return err
}

// dropGoneTargets ends the feeding of an alias's deleted indices.
func (p *promotion) dropGoneTargets(ctx context.Context, alias string) error {
	f, err := p.feeds.Read(ctx, alias)
	if err != nil {
		return err
	}
	for _, target := range f.Targets {
		index, err := p.feeds.Resolve(ctx, target.Index)
		if gone := errors.Is(err, feed.ErrSeveral) || err == nil && index.UUID != target.UUID; gone {
			err = p.feeds.Drop(ctx, alias, target.Index)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
