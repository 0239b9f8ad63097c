package merge_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/index/merge"
	"github.com/shardsmith/shardsmith/segment"
)

// A simulated segment has these sizes.
const segmentOverhead, docBytes = 800, 200

// shard plays the merges of a policy.
type shard struct {
	policy merge.Policy
	// speed is the bytes that a merge keeps in each step, or 0 if merges take no time.
	speed    int64
	segments []merge.Segment
	// jobs has, at the first segment of each merge under way, that merge.
	jobs []*job

	flushed, merged, largest int64
	mostSegments             int
	mostDeleted              float64
}

type job struct {
	width, docs int
	left        int64
}

func sized(docs int) merge.Segment {
	return merge.Segment{Bytes: segmentOverhead + docBytes*int64(docs), Docs: docs}
}

func count(segments []merge.Segment) (live, all int) {
	for _, s := range segments {
		live, all = live+s.Docs-s.Deleted, all+s.Docs
	}
	return live, all
}

func (s *shard) flush(docs int) {
	s.segments, s.jobs = append(s.segments, sized(docs)), append(s.jobs, nil)
	s.flushed += sized(docs).Bytes
}

// remove deletes the live document of some rank.
func (s *shard) remove(rank int) {
	for i := range s.segments {
		if rank -= s.segments[i].Docs - s.segments[i].Deleted; rank < 0 {
			s.segments[i].Deleted++
			return
		}
	}
}

// step starts all merges that the policy wants, and lets those under way go on.
func (s *shard) step(t rapid.TB) {
	for i := len(s.jobs) - 1; i >= 0; i-- {
		if j := s.jobs[i]; j != nil {
			if j.left -= s.speed; j.left <= 0 {
				s.finish(i)
			}
		}
	}
	for limit := 2 * len(s.segments); ; limit-- {
		run := s.policy.Next(s.segments)
		if run == nil {
			break
		}
		if limit == 0 {
			t.Fatalf("the policy does not end: %v", s.segments)
		}
		s.start(t, run)
	}
	live, all := count(s.segments)
	s.mostSegments, s.mostDeleted = max(s.mostSegments, len(s.segments)), max(s.mostDeleted, 1-float64(live+1)/float64(all+1))
}

func (s *shard) start(t rapid.TB, run []int) {
	for n, i := range run {
		if i != run[0]+n || s.segments[i].Merging {
			t.Fatalf("%v are not free neighbours in %v", run, s.segments)
		}
		s.segments[i].Merging = true
	}
	live, all := count(s.segments[run[0]:][:len(run)])
	if all > segment.MaxDocs {
		t.Fatalf("a merge of %d documents", all)
	}
	s.jobs[run[0]] = &job{len(run), live, sized(live).Bytes}
	if live > 0 {
		s.merged += sized(live).Bytes
	}
	if len(run) > 1 {
		s.largest = max(s.largest, docBytes*int64(live))
	}
	if s.speed == 0 {
		s.finish(run[0])
	}
}

func (s *shard) finish(i int) {
	j := s.jobs[i]
	live, _ := count(s.segments[i : i+j.width])
	result := []merge.Segment{sized(j.docs)}
	result[0].Deleted = j.docs - live
	if j.docs == 0 {
		result = nil
	}
	s.segments = slices.Replace(s.segments, i, i+j.width, result...)
	s.jobs = slices.Replace(s.jobs, i, i+j.width, make([]*job, len(result))...)
}

func TestTieredStaysBounded(t *testing.T) {
	type workload func(s *shard, r *rand.Rand, step int)
	steady := func(docs int) workload {
		return func(s *shard, r *rand.Rand, _ int) { s.flush(docs + r.IntN(docs)) }
	}
	// turning keeps so many documents, and replaces a batch of them in each step.
	turning := func(docs, batch int, rank func(*rand.Rand, int) int) workload {
		return func(s *shard, r *rand.Rand, step int) {
			if step*batch >= docs {
				for n := range batch {
					s.remove(rank(r, docs-n))
				}
			}
			s.flush(batch)
		}
	}
	anywhere, oldest := (*rand.Rand).IntN, func(*rand.Rand, int) int { return 0 }
	recent := func(r *rand.Rand, docs int) int { return docs - 1 - r.IntN(20) }
	mixed := func(s *shard, r *rand.Rand, _ int) { s.flush(int(math.Pow(10, 4*r.Float64()))) }
	for _, c := range []struct {
		name          string
		work          workload
		steps         int
		speed         int64
		segments      int
		amplification float64
		deleted       float64
	}{
		{"small", steady(1), 20_000, 0, 35, 1.5, 0},
		{"large", steady(100_000), 2000, 0, 35, 3.5, 0},
		{"mixed", mixed, 10_000, 0, 45, 4.5, 0},
		{"bursts", func(s *shard, _ *rand.Rand, step int) { s.flush(1 + 10_000*(step%9/8)) }, 10_000, 0, 40, 4, 0},
		{"growing", func(s *shard, _ *rand.Rand, step int) { s.flush(1 + step) }, 5000, 0, 35, 3.5, 0},
		{"sawtooth", func(s *shard, _ *rand.Rand, step int) { s.flush(int(math.Pow(1.3, float64(step%40)))) }, 10_000, 0, 40, 4, 0},
		{"overwrites", turning(2000, 1, anywhere), 20_000, 0, 35, 1.5, 0.2},
		{"overwrites in batches", turning(20_000, 100, anywhere), 3000, 0, 30, 4.5, 0.2},
		{"overwrites of recent documents", turning(5000, 1, recent), 20_000, 0, 30, 1, 0.2},
		{"queue", turning(1000, 1, oldest), 20_000, 0, 25, 1, 0.2},
		{"slow", steady(1), 20_000, 2000, 75, 1.5, 0},
		{"slow and mixed", mixed, 10_000, 1 << 20, 110, 4.5, 0},
		{"slow overwrites", turning(2000, 1, anywhere), 20_000, 2000, 55, 1.5, 0.3},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, r := shard{policy: merge.Tiered{}, speed: c.speed}, rand.New(rand.NewPCG(1, 2))
			for step := range c.steps {
				c.work(&s, r, step)
				if s.step(t); s.mostSegments > 10*c.segments {
					break
				}
			}
			amplification := float64(s.merged) / float64(s.flushed)
			if s.mostSegments > c.segments || amplification > c.amplification || s.mostDeleted > c.deleted || s.largest > 5<<30 {
				t.Errorf("up to %d segments, bytes rewritten %.1f times, up to %.3f deleted, a merge of %d bytes",
					s.mostSegments, amplification, s.mostDeleted, s.largest)
			}
		})
	}
}

func anyShard(t *rapid.T, policy merge.Policy, maxDocs int) *shard {
	s := &shard{policy: policy}
	for i := range rapid.IntRange(0, 60).Draw(t, "segments") {
		s.flush(rapid.IntRange(1, maxDocs).Draw(t, "docs"))
		if rapid.Bool().Draw(t, "has deletes") {
			s.segments[i].Deleted = rapid.IntRange(0, s.segments[i].Docs).Draw(t, "deleted")
		}
	}
	return s
}

func TestEveryPolicyEnds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tiered := merge.Tiered{
			SegmentsPerTier: rapid.IntRange(-1, 12).Draw(t, "tier"), MaxAtOnce: rapid.IntRange(-1, 12).Draw(t, "at once"),
			MaxBytes: rapid.Int64Min(1).Draw(t, "bytes"), MaxDeleted: rapid.Float64Range(-1, 2).Draw(t, "share"),
		}
		policies := []merge.Policy{tiered, merge.Down(tiered.MaxAtOnce), merge.Expunge(tiered.MaxDeleted)}
		which := rapid.IntRange(0, 2).Draw(t, "policy")
		s := anyShard(t, policies[which], segment.MaxDocs)
		s.speed = rapid.SampledFrom([]int64{0, 1 << 36}).Draw(t, "speed")
		before, _ := count(s.segments)
		for range 10 {
			s.step(t)
		}
		if after, _ := count(s.segments); after != before || which == 0 && s.largest > tiered.MaxBytes {
			t.Fatalf("%d of %d documents are left, after a merge of %d bytes", after, before, s.largest)
		}
	})
}

func TestForcedMergesReachTheirGoal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		goal := rapid.IntRange(1, 5).Draw(t, "goal")
		s := anyShard(t, merge.Down(goal), 1e7)
		s.step(t)
		if len(s.segments) > goal || goal == 1 && s.mostDeleted > 0 {
			t.Fatalf("Down left %v", s.segments)
		}
		s = anyShard(t, merge.Expunge(0.25), 1e7)
		few := slices.DeleteFunc(slices.Clone(s.segments), func(s merge.Segment) bool { return s.Deleted == 0 || 4*s.Deleted > s.Docs })
		s.step(t)
		if left := slices.DeleteFunc(s.segments, func(s merge.Segment) bool { return s.Deleted == 0 }); !slices.Equal(left, few) {
			t.Fatalf("Expunge left deletes in %v, want %v", left, few)
		}
	})
}

// settled returns segments that the default policy leaves alone, although each has deleted documents.
func settled() (segments []merge.Segment) {
	for docs := 10_000_000; docs >= 10; docs /= 10 {
		s := sized(docs)
		s.Bytes, s.Deleted = 50*int64(docs), docs/10
		segments = append(segments, slices.Repeat([]merge.Segment{s}, 4)...)
	}
	return segments
}

func TestAFewDeletesCostNothing(t *testing.T) {
	segments := settled()
	var run []int
	if allocs := testing.AllocsPerRun(10, func() { run = merge.Tiered{}.Next(segments) }); allocs > 0 || run != nil {
		t.Errorf("chose %v, with %v allocations", run, allocs)
	}
}

func BenchmarkNothingToMerge(b *testing.B) {
	segments := settled()
	for b.Loop() {
		merge.Tiered{}.Next(segments)
	}
}

func ExampleTiered() {
	segments := []merge.Segment{{Bytes: 90_000, Docs: 900}, {Bytes: 1000, Docs: 10}, {Bytes: 1200, Docs: 12}, {Bytes: 900, Docs: 9}}
	fmt.Println(merge.Tiered{}.Next(segments), merge.Tiered{SegmentsPerTier: 3}.Next(segments))
	// Output: [] [1 2 3]
}
