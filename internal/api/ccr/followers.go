package ccr

import (
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/api/params"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node/follow"
	"github.com/shardsmith/shardsmith/internal/rest"
)

// require raises an error that names the members which a body lacks. It takes pairs of a name and a value.
func require(pairs ...string) {
	var problems []string
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] == "" {
			problems = append(problems, pair[0]+" is missing")
		}
	}
	if problems != nil {
		fault.Raise(failure.Validation(problems...))
	}
}

func (a api) follow(r *rest.Request) (any, error) {
	f, leader := meta.NewFollower{Name: r.Text("index"), Pace: follow.DefaultPace}, ""
	for key, v := range dsl.Root(r.Body).Members() {
		switch key {
		case "remote_cluster":
			f.Remote = v.Text()
		case "leader_index":
			leader = v.Text()
		case "data_stream_name":
			f.Stream = v.Text()
		case "settings":
			f.Settings = v.Raw()
		default:
			readPace(&f.Pace, key, v)
		}
	}
	require("remote_cluster", f.Remote, "leader_index", leader)
	waits, patience := r.Has("wait_for_active_shards") && params.Copies(r) != 0, r.Duration("timeout", 30*time.Second)
	x, err := a.Follow(r.Context, f, leader)
	copied := false
	if err == nil && waits {
		copied, err = a.AwaitCopy(r.Context, x, patience)
	}
	if err != nil {
		return nil, err
	}
	return object{
		"follow_index_created": true, "index_following_started": copied,
		"follow_index_shards_acked": copied && params.ShardsAcknowledged(r, a.node, x),
	}, nil
}

func (a api) pause(r *rest.Request) (any, error) {
	return rest.Acknowledged, a.Pause(r.Context, r.Text("index"))
}

func (a api) resume(r *rest.Request) (any, error) {
	pace := follow.DefaultPace
	if len(r.Body) > 0 {
		for key, v := range dsl.Root(r.Body).Members() {
			readPace(&pace, key, v)
		}
	}
	return rest.Acknowledged, a.Resume(r.Context, r.Text("index"), pace)
}

func (a api) unfollow(r *rest.Request) (any, error) {
	untold, err := a.Unfollow(r.Context, r.Text("index"))
	if untold != nil {
		r.Warn("the leader keeps operations for the index until its lease expires: " + untold.Error())
	}
	return rest.Acknowledged, err
}

func (a api) forget(r *rest.Request) (any, error) {
	var follower string
	for key, v := range dsl.Root(r.Body).Members() {
		switch key {
		case "follower_index_uuid":
			follower = v.Text()
		case "follower_cluster", "follower_index", "leader_remote_cluster": // which the UUID implies
			v.Text()
		default:
			v.Unknown()
		}
	}
	require("follower_index_uuid", follower)
	x := a.node.Meta.State().Indices[r.Text("index")]
	if x == nil {
		return nil, failure.IndexNotFound(r.Text("index"))
	}
	err := a.Release(r.Context, follow.Link{Index: x.Name, UUID: x.UUID, Follower: follower})
	return object{"_shards": object{"total": x.Shards(), "successful": x.Shards(), "failed": 0, "failures": []any{}}}, err
}

// followers returns those among the indices that a request names.
func (a api) followers(r *rest.Request) []*meta.Index {
	indices, err := a.node.Meta.State().Resolve(r.List("index"), meta.Selection{Open: true, Closed: true, Hidden: true, AllowNoIndices: true})
	fault.Check(err)
	return slices.DeleteFunc(slices.Clone(indices), func(x *meta.Index) bool { return x.Following == nil })
}

func (a api) info(r *rest.Request) (any, error) {
	infos := []object{}
	for _, x := range a.followers(r) {
		f := x.Following
		info := object{"follower_index": x.Name, "remote_cluster": f.Remote, "leader_index": f.Leader, "status": "paused"}
		if !f.Paused {
			info["status"], info["parameters"] = "active", showPace(f.Pace)
		}
		infos = append(infos, info)
	}
	return object{"follower_indices": infos}, nil
}

func (a api) followStats(r *rest.Request) (any, error) {
	wanted := map[string]bool{}
	for _, x := range a.followers(r) {
		wanted[x.Name] = true
	}
	return byIndex(slices.DeleteFunc(a.Stats(r.Context).Shards, func(s follow.ShardStats) bool { return !wanted[s.Follower] })), nil
}

func (a api) stats(r *rest.Request) (any, error) {
	stats := a.Stats(r.Context)
	return object{"auto_follow_stats": stats.Auto, "follow_stats": byIndex(stats.Shards)}, nil
}

// byIndex groups shards that are in order.
func byIndex(shards []follow.ShardStats) object {
	indices := []object{}
	for len(shards) > 0 {
		n, lag := 0, int64(0)
		for ; n < len(shards) && shards[n].Follower == shards[0].Follower; n++ {
			lag += max(shards[n].LeaderCheckpoint-shards[n].FollowerCheckpoint, 0)
		}
		indices = append(indices, object{"index": shards[0].Follower, "total_global_checkpoint_lag": lag, "shards": shards[:n]})
		shards = shards[n:]
	}
	return object{"indices": indices}
}
