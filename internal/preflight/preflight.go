// Package preflight answers: will a server take an index's config, and make the same tokens of its text?
//
// It first asks in ways that change nothing: a simulated template, and _analyze with the analyzer spelt out.
// What those cannot settle is asked of an empty hidden index, which it deletes again.
package preflight

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/cluster"
)

// Check is the preflight at one server.
type Check struct {
	Client *cluster.Client
	Server cluster.Info
	// ReadOnly forbids the temporary index.
	ReadOnly bool
	// Note is told what could not be checked, and why.
	Note func(string)
}

// Start asks a cluster what it runs. The version is that of its oldest node, which may get any shard.
func Start(ctx context.Context, client *cluster.Client, note func(string)) (_ *Check, err error) {
	c := &Check{Client: client, Note: note}
	if c.Server, err = client.Info(ctx); err != nil || c.Server.Shardsmith {
		return c, err
	}
	oldest, err := client.Oldest(ctx, c.Server)
	if errors.As(err, new(*cluster.Error)) {
		c.skip("whether some node is older than "+c.Server.String(), err)
		return c, nil
	}
	c.Server = oldest
	return c, err
}

func (c *Check) skip(what string, why error) {
	c.Note(fmt.Sprintf("The preflight could not check %s: %v", what, why))
}

// isDenied reports whether the user lacks a privilege, or a service does not offer the API.
func isDenied(err error) bool {
	return cluster.HasStatus(err, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed)
}

// question is one thing that the server is asked: without an index if the name is empty, and else of that one.
type question struct {
	about string
	ask   func(ctx context.Context, index string) error
	// isConfig marks the one that the creation of an index answers.
	isConfig bool
	// open says why it could not be answered without an index.
	open error
}

const aboutConfig = "the settings and mappings"

var (
	errNeedsIndex = errors.New("only an index can have such an analyzer")
	errReadOnly   = errors.New("a dry run makes none")
)

// Run checks the sample's config and texts, and returns how many texts the server has analysed as we do.
func (c *Check) Run(ctx context.Context, s *Sample) (texts int, err error) {
	if basis := s.config.Basis; c.Server.Shardsmith && (basis.Files != nil || basis.PassThrough) {
		return 0, nil // Our node takes these from the snapshot, and would refuse them in a request.
	}
	name := "shardsmith-preflight-" + strings.ToLower(rand.Text()[:12])
	body := trialBody(s.config.Settings, s.mapping)
	questions := []question{{about: aboutConfig, isConfig: true, ask: func(ctx context.Context, _ string) error {
		return c.simulate(ctx, name, body)
	}}}
	for _, p := range s.finish(c.Note) {
		questions = append(questions, question{about: "the tokens of the " + p.String(), ask: func(ctx context.Context, index string) error {
			sent, err := c.compare(ctx, p, index)
			if err == nil {
				texts += sent
			}
			return err
		}})
	}
	var open []question
	for _, q := range questions {
		q.open = q.ask(ctx, "")
		if isDenied(q.open) || cluster.HasStatus(q.open, http.StatusBadRequest, http.StatusInternalServerError) || errors.Is(q.open, errNeedsIndex) {
			open = append(open, q)
		} else if q.open != nil {
			return 0, q.open
		}
	}
	if open != nil {
		err = c.askIndex(ctx, name, body, open)
	}
	return texts, err
}

// trialBody returns the config for one empty shard that nothing else sees, and that any node may hold.
func trialBody(settings map[string]any, m *mapping.Mapping) *mapping.Config {
	settings = maps.Clone(settings)
	maps.DeleteFunc(settings, func(key string, _ any) bool {
		switch key = strings.TrimPrefix(key, "index."); key {
		case "number_of_routing_shards", "routing_partition_size", "auto_expand_replicas", "write.wait_for_active_shards":
			return true
		}
		return strings.HasPrefix(key, "routing.allocation.") || strings.HasPrefix(key, "blocks.")
	})
	maps.Copy(settings, map[string]any{
		"index.number_of_shards": "1", "index.number_of_replicas": "0", "index.hidden": "true", "index.analyze.max_token_count": "1000000",
	})
	return &mapping.Config{Settings: settings, Mapping: m}
}

// simulate has the server check a config as that of a template, which it does not keep.
func (c *Check) simulate(ctx context.Context, name string, body *mapping.Config) error {
	const priority = 2_000_000_011 // which must differ from that of any template for all names
	template := map[string]any{"index_patterns": []string{name}, "priority": priority, "template": body}
	return c.Client.Do(ctx, http.MethodPost, "/_index_template/_simulate?filter_path=overlapping", template, nil)
}

// askIndex puts the open questions to a temporary index.
func (c *Check) askIndex(ctx context.Context, name string, body *mapping.Config, open []question) (err error) {
	denial := errReadOnly
	if !c.ReadOnly {
		// Whoever may not delete the index must not create it.
		if denial = c.delete(ctx, name); denial == nil {
			defer func() {
				if failure := c.delete(ctx, name); failure != nil {
					err = errors.Join(err, fmt.Errorf("the preflight may have left the empty index %s, which can be deleted: %w", name, failure))
				}
			}()
			denial = c.change(ctx, http.MethodPut, name, body)
		}
		if cluster.HasStatus(denial, http.StatusBadRequest, http.StatusInternalServerError) {
			return c.refusal(denial)
		} else if denial != nil && !isDenied(denial) {
			return denial
		}
	}
	for _, q := range open {
		if denial != nil && q.isConfig && !isDenied(q.open) {
			return c.refusal(q.open)
		} else if denial != nil {
			c.skip(q.about, fmt.Errorf("%w; and as for a temporary index: %w", q.open, denial))
		} else if q.isConfig {
			continue
		} else if err := q.ask(ctx, name); isDenied(err) {
			c.skip(q.about, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (c *Check) refusal(err error) error {
	return fmt.Errorf("%s does not take %s: %w", c.Server, aboutConfig, err)
}

// changeTimeout bounds the creation and the deletion of the temporary index.
const changeTimeout = 30 * time.Second

// change outlasts an interrupt. A server goes on creating an index when its client has left, and a deletion could overtake that.
func (c *Check) change(ctx context.Context, method, name string, body any) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), changeTimeout)
	defer cancel()
	return c.Client.Do(ctx, method, cluster.Path(name), body, nil)
}

func (c *Check) delete(ctx context.Context, name string) error {
	if err := c.change(ctx, http.MethodDelete, name, nil); !cluster.HasType(err, "index_not_found_exception") {
		return err
	}
	return nil
}
