package allocation

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/replication"
)

// world plays the nodes' part.
type world struct {
	*testing.T
	*meta.State
	now time.Time
}

func newWorld(t *testing.T, nodes ...string) *world {
	w := &world{t, new(meta.State).Clone(), time.Unix(1e9, 0)}
	for _, id := range nodes {
		w.join(id)
	}
	return w
}

func (w *world) join(id string) {
	w.Members[id] = &meta.Member{ID: id, Name: id, Attributes: map[string]string{"_name": id, "zone": id[:1]}}
}

func (w *world) put(name, settings string) *meta.Index {
	config, err := meta.ParseConfig([]byte(`{"settings":{`+settings+`}}`), mapping.Options{})
	expect.Success(w, err)
	w.Indices[name] = &meta.Index{Name: name, UUID: name, Config: config}
	return w.Indices[name]
}

// step lets the allocation take a step, and the nodes finish what it has asked of them.
func (w *world) step() (changed bool) {
	before := maps.Clone(w.Placements)
	changed = Step(w.State, w.now)
	for uuid, all := range w.Placements {
		for number, p := range all {
			if nodes := w.nodesOf(p.Copies); len(slices.Compact(nodes)) != len(p.Copies) {
				w.Fatalf("two copies share a node: %+v", p)
			}
			if was := before[uuid]; was != nil && was[number].Origin == nil && !was[number].IsInSync(p.Primary) {
				w.Fatalf("%+v has followed %+v", p, was[number])
			}
			if !w.Works(&p, p.Primary) {
				continue
			}
			inSync := slices.DeleteFunc(slices.Clone(p.Copies), func(id replication.ID) bool { return !w.Works(&p, id) && id != p.Primary })
			if p.Origin != nil || p.Successor != "" || !slices.Equal(inSync, p.InSync) {
				if p.Origin, p.InSync, changed = nil, inSync, true; p.IsInSync(p.Successor) {
					p.Primary, p.Successor = p.Successor, ""
				}
				w.Place(uuid, number, p)
			}
		}
	}
	return changed
}

func (w *world) nodesOf(ids []replication.ID) (nodes []string) {
	for _, id := range ids {
		nodes = append(nodes, meta.NodeOf(id))
	}
	slices.Sort(nodes)
	return nodes
}

// settle returns how many copies serve on each node in the end.
func (w *world) settle() map[string]int {
	for steps := 0; w.step(); steps++ {
		if steps == 500 {
			w.Fatalf("the moving does not end: %+v", w.Placements)
		}
	}
	counts := map[string]int{}
	for _, all := range w.Placements {
		for _, p := range all {
			for _, node := range w.nodesOf(w.Serving(&p)) {
				counts[node]++
			}
		}
	}
	return counts
}

func (w *world) want(counts string) {
	w.Helper()
	if got := fmt.Sprint(w.settle()); got != "map["+counts+"]" {
		w.Fatalf("got %s, want %s", got, counts)
	}
}

func TestGrowDrainAndReplace(t *testing.T) {
	w := newWorld(t, "a")
	x := w.put("x", `"number_of_shards":6,"number_of_replicas":1`)
	w.want("a:6")
	if refusal := Explain(w.State, x, 0, w.now)["a"]; refusal.Decider != "same_shard" {
		t.Errorf("got %+v", refusal)
	}
	w.join("b")
	w.join("c")
	w.want("a:4 b:4 c:4")
	w.Transient["cluster.routing.allocation.exclude._name"] = "a"
	w.want("b:6 c:6")
	clear(w.Transient)
	w.want("a:4 b:4 c:4")
	w.Members["b"].Left = w.now
	w.want("a:4 c:4")
	w.now = w.now.Add(time.Minute)
	w.want("a:6 c:6")
	w.join("d")
	w.want("a:4 c:4 d:4")
	w.put("x", `"number_of_shards":6,"number_of_replicas":0`)
	w.want("a:2 c:2 d:2")
	w.put("x", `"number_of_shards":6,"number_of_replicas":0,"routing.allocation.require.zone":"c"`)
	w.want("c:6")
	w.put("x", `"number_of_shards":6,"auto_expand_replicas":"0-all"`)
	w.want("a:6 c:6 d:6")
}

func TestAShardWaitsForItsLastCopy(t *testing.T) {
	w := newWorld(t, "a", "b")
	w.put("x", `"number_of_replicas":1`)
	w.want("a:1 b:1")
	w.Members["b"].Left = w.now
	w.want("a:1")
	w.Members["a"].Left, w.Members["b"].Left, w.now = w.now, time.Time{}, w.now.Add(time.Hour)
	w.want("")
	w.Members["a"].Left = time.Time{}
	w.want("a:1 b:1")
}

func TestAPrimaryComesBackIfItsHeirHasDoneNothing(t *testing.T) {
	w := newWorld(t, "a", "b")
	w.put("x", `"number_of_replicas":1`)
	w.want("a:1 b:1")
	w.Members["a"].Left = w.now
	Step(w.State, w.now)
	w.Members["a"].Left, w.Members["b"].Left = time.Time{}, w.now
	w.want("a:1")
}

func TestACopyCatchesUpWhereThereIsRoom(t *testing.T) {
	w := newWorld(t, "a", "b", "c")
	w.put("x", `"number_of_replicas":1`)
	w.want("a:1 b:1")
	w.Members["b"].Full = true
	w.want("a:1 b:1")
	p := *w.Placement("x", 0)
	p.InSync = []replication.ID{p.Primary}
	w.Place("x", 0, p)
	w.want("a:1 c:1")
}

func TestAnyHistoryEndsEven(t *testing.T) {
	for seed := range uint64(100) {
		r, nodes := rand.New(rand.NewPCG(seed, 0)), []string{"a", "b", "c", "d", "e"}
		w := newWorld(t, nodes[:3]...)
		for range 40 {
			node, name := nodes[r.IntN(5)], fmt.Sprint(r.IntN(4))
			switch w.now = w.now.Add(20 * time.Second); r.IntN(6) {
			case 0:
				w.put(name, fmt.Sprintf(`"number_of_shards":%d,"number_of_replicas":%d`, 1+2*(name[0]-'0'), r.IntN(3)))
			case 1:
				if w.Members[node].Up() {
					w.Members[node].Left = w.now
				}
			case 2:
				w.Transient["cluster.routing.allocation.exclude._id"] = node
			default:
				w.join(node)
			}
			w.step()
		}
		clear(w.Transient)
		for _, node := range nodes {
			w.join(node)
		}
		counts, total := w.settle(), 0
		for _, x := range w.Indices {
			total += x.Shards() * Wanted(w.State, x)
		}
		for _, node := range nodes {
			if total -= counts[node]; counts[node] > counts["a"]+2 || counts[node] < counts["a"]-2 {
				t.Fatalf("seed %d: %v", seed, counts)
			}
		}
		if total != 0 {
			t.Fatalf("seed %d: %d copies are missing", seed, total)
		}
	}
}

func TestANewIndexIsEvenWithoutMoves(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		nodes, shards, replicas := 2+random.IntN(2), 1+random.IntN(6), 1+random.IntN(2)
		w := newWorld(t, []string{"a", "b", "c"}[:nodes]...)
		w.Transient[RecoveriesSetting] = "100"
		w.put("x", fmt.Sprintf(`"number_of_shards":%d,"number_of_replicas":%d`, shards, replicas))
		Step(w.State, w.now)
		for _, number := range random.Perm(shards) { // in which their nodes have made them
			p := w.Placements["x"][number]
			p.Origin = nil
			w.Place("x", number, p)
			Step(w.State, w.now)
		}
		for w.step() {
			if slices.ContainsFunc(w.Placements["x"], func(p meta.Placement) bool { return p.Leaving != "" }) {
				t.Fatalf("a copy moves, of %d shards with %d replicas on %d nodes", shards, replicas, nodes)
			}
		}
	}
}
