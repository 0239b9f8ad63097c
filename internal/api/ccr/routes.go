// Package ccr answers: what do the APIs for remote clusters and follower indices take and answer?
package ccr

import (
	"encoding/json"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/follow"
	"github.com/shardsmith/shardsmith/internal/node/remotes"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/rest"
)

type object = map[string]any

type api struct {
	node *node.Node
	*follow.Service
}

// Routes returns the APIs, and what ends the followers' work.
func Routes(n *node.Node) (routes []rest.Route, stop func()) {
	a := api{n, follow.New(n)}
	// Each may wait for another cluster, or for a write, and so gives up its turn.
	route := func(name string, changes bool, body rest.BodyRule, params string, handle func(*rest.Request) (any, error), paths ...string) rest.Route {
		return rest.Route{Name: name, Paths: paths, Params: params, Body: body, Changes: changes, Handle: func(r *rest.Request) (any, error) {
			r.Yield()
			return handle(r)
		}}
	}
	const reads, changes = false, true
	return []rest.Route{
		route("cluster.remote_info", reads, rest.NoBody, "", a.remoteInfo, "GET /_remote/info"),

		route("ccr.follow", changes, rest.RequiredBody, "wait_for_active_shards", a.follow, "PUT /{index}/_ccr/follow"),
		route("ccr.pause_follow", changes, rest.NoBody, "", a.pause, "POST /{index}/_ccr/pause_follow"),
		route("ccr.resume_follow", changes, rest.OptionalBody, "", a.resume, "POST /{index}/_ccr/resume_follow"),
		route("ccr.unfollow", changes, rest.NoBody, "", a.unfollow, "POST /{index}/_ccr/unfollow"),
		route("ccr.forget_follower", changes, rest.RequiredBody, "", a.forget, "POST /{index}/_ccr/forget_follower"),
		route("ccr.follow_info", reads, rest.NoBody, "", a.info, "GET /{index}/_ccr/info"),
		route("ccr.follow_stats", reads, rest.NoBody, "", a.followStats, "GET /{index}/_ccr/stats"),
		route("ccr.stats", reads, rest.NoBody, "", a.stats, "GET /_ccr/stats"),

		route("ccr.put_auto_follow_pattern", changes, rest.RequiredBody, "", a.putPattern, "PUT /_ccr/auto_follow/{name}"),
		route("ccr.get_auto_follow_pattern", reads, rest.NoBody, "", a.getPatterns, "GET /_ccr/auto_follow", "GET /_ccr/auto_follow/{name}"),
		route("ccr.delete_auto_follow_pattern", changes, rest.NoBody, "", a.deletePattern, "DELETE /_ccr/auto_follow/{name}"),
		route("ccr.pause_auto_follow_pattern", changes, rest.NoBody, "", a.pausePattern(true), "POST /_ccr/auto_follow/{name}/pause"),
		route("ccr.resume_auto_follow_pattern", changes, rest.NoBody, "", a.pausePattern(false), "POST /_ccr/auto_follow/{name}/resume"),

		route("ccr.leader_feed", reads, rest.RequiredBody, "", a.feed, "POST "+follow.FeedPath),
		route("ccr.leader_describe", reads, rest.RequiredBody, "", a.describe, "POST "+follow.DescribePath),
		route("ccr.leader_list", reads, rest.RequiredBody, "", a.list, "POST "+follow.ListPath),
		route("ccr.leader_release", reads, rest.RequiredBody, "", a.release, "POST "+follow.ReleasePath),
	}, a.Stop
}

// probePatience is how long _remote/info waits for an address.
const probePatience = 3 * time.Second

func (a api) remoteInfo(r *rest.Request) (any, error) {
	state := a.node.Meta.State()
	names := remotes.Names(state)
	infos := make([]object, len(names))
	err := parallel.SideBySide(len(names), func(i int) error {
		remote, err := remotes.Lookup(state, names[i])
		if err != nil {
			return err
		}
		answering, problem := a.Remotes.Probe(r.Context, remote.Name, probePatience)
		info := object{"mode": "sniff", "seeds": remote.Addresses, "num_nodes_connected": answering, "max_connections_per_cluster": len(remote.Addresses)}
		if remote.Proxy {
			info = object{"mode": "proxy", "proxy_address": remote.Addresses[0], "num_proxy_sockets_connected": answering}
		}
		info["connected"], info["skip_unavailable"], info["initial_connect_timeout"] = answering > 0, remote.SkipUnavailable, remotes.ConnectTimeout.String()
		if remote.HasCredentials() {
			info["cluster_credentials"] = remotes.Redacted
		}
		if infos[i] = info; problem != nil {
			info["error"] = problem.Error()
		}
		return nil
	})
	response := object{}
	for i, name := range names {
		response[name] = infos[i]
	}
	return response, err
}

// fromFollower reads what another cluster has sent.
func fromFollower[T any](r *rest.Request) (request T) {
	if err := json.Unmarshal(r.Body, &request); err != nil {
		fault.Raise(failure.Invalid("the request is not one that a follower makes: %v", err))
	}
	return request
}

func (a api) feed(r *rest.Request) (any, error) {
	request := fromFollower[follow.FeedRequest](r)
	feed, err := a.Feed(r.Context, &request)
	if err == nil && request.Transfer == 0 { // a piece of the files is small, and its refusal would end the whole copy
		err = node.MeterOf(r.Context).Charge(len(feed))
	}
	return rest.Binary(feed), err
}

func (a api) describe(r *rest.Request) (any, error) {
	definition, err := a.Describe(fromFollower[follow.Link](r).Index)
	return json.RawMessage(definition), err
}

func (a api) list(r *rest.Request) (any, error) { return a.List(fromFollower[follow.Filter](r)) }

func (a api) release(r *rest.Request) (any, error) {
	return rest.Acknowledged, a.Release(r.Context, fromFollower[follow.Link](r))
}
