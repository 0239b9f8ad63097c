package snapshot

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// outcome is all that a user can tell of a build.
type outcome struct {
	Counts   [3]int64
	Configs  map[string]string
	Shards   map[string][]string
	Rejected []string
}

func (o *outcome) reject(r Rejection) error {
	o.Rejected = append(o.Rejected, r.Error()+" "+string(r.Line()))
	return nil
}

func (o *outcome) read(t *testing.T, st store.Store, m *Manifest) *outcome {
	t.Helper()
	slices.Sort(o.Rejected)
	o.Counts, o.Configs, o.Shards = [3]int64{m.Read, m.Rejected, m.Superseded}, map[string]string{}, map[string][]string{}
	for _, x := range m.Indices {
		described, _ := json.Marshal([]any{x.Config, x.Routing, x.Lineage})
		o.Configs[x.Name] = string(described)
		for shard := range x.Shards {
			name := fmt.Sprintf("%s/%d", x.Name, shard)
			expect.Success(t, Scan(t.Context(), st, m, ScanOptions{Index: x.Name, Split: shard, Splits: len(x.Shards), Workers: 1},
				func(block []byte, d *Document) ([]byte, error) {
					o.Shards[name] = append(o.Shards[name], fmt.Sprintf("%s %s %d %s", d.ID, d.Routing, d.Version, d.Source))
					return block, nil
				}, func([]byte, int) error { return nil }))
		}
	}
	return o
}

func buildLocally(t *testing.T, records []Record, opts Options) *outcome {
	t.Helper()
	st, o := store.NewFolder(t.TempDir()), new(outcome)
	opts.Reject = o.reject
	m, err := Build(t.Context(), st, sequence(records), opts)
	expect.Success(t, err)
	return o.read(t, st, m)
}

func sequence(records []Record) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		for _, r := range records {
			if !yield(r, nil) {
				return
			}
		}
	}
}

func recordsOf(sources ...string) (records []Record) {
	for r := range lines(sources...) {
		records = append(records, r)
	}
	return records
}

// awkwardRecords have repeated and missing ids, two indices, fields that widen late, and faults that either pass finds.
func awkwardRecords(random *rand.Rand, n int) (records []Record) {
	values := []string{
		`"known":"a\tb\r\u2028é"`, `"known":"x","n":1`, `"known":"` + strings.Repeat("long ", 4000) + `"`, `"o":[{"a":1},{"a":2}]`, `"o":{"b":"new"}`,
		`"_index":"other","n":"text"`, "\"known\":\"\xff\"", `"o":{"a":"no number"}`, `"clash":1`, `"clash":{"a":1}`, `"wide":1e999`, `"wide":"x"`, `"cut":`,
	}
	for i := range n {
		source := fmt.Sprintf("{\"_version\":\"2020-01-01T00:00:00.00000000%dZ\",\r\"tenant\":\"t%d\",%s}", random.IntN(3), random.IntN(3), values[random.IntN(len(values))])
		r := Record{Source: []byte(source), Place: Place{fmt.Sprintf("file%d", i/70), int64(i + 1), int64(i)}}
		if random.IntN(5) > 0 {
			r.ID = "id\t" + strconv.Itoa(random.IntN(n/3))
		}
		records = append(records, r)
	}
	return append(records, Record{Source: []byte(`{"tenant":"t0","n":1.5}`), Place: Place{"last", 0, 77}},
		Record{Source: []byte("raw"), Err: errors.New("unreadable"), Place: Place{"last", 0, 99}})
}

const awkwardConfig = `{"mappings":{"properties":{"known":{"type":"text"},"tenant":{"type":"keyword"},
	"o":{"type":"nested","properties":{"a":{"type":"long"}}}}}}`

// testJob runs the stages of a job, each with a copy of the plan that has been through JSON.
type testJob struct {
	*testing.T
	st    store.Store
	plan  *Job
	parts [][]Record
}

func planJob(t *testing.T, st store.Store, parts [][]Record, opts Options, reducers int) (*testJob, *Manifest, error) {
	t.Helper()
	plan, err := NewJob(t.Context(), st, opts, len(parts), reducers)
	expect.Success(t, err)
	j := &testJob{t, st, plan, parts}
	var scans bytes.Buffer
	for part, records := range slices.Backward(parts) {
		expect.Success(t, j.task().Scan(t.Context(), part, sequence(records), &scans))
	}
	done, err := plan.Settle(t.Context(), st, strings.NewReader(scans.String()+scans.String()))
	return j, done, err
}

func startJob(t *testing.T, parts [][]Record, opts Options, reducers int) *testJob {
	t.Helper()
	j, _, err := planJob(t, store.NewFolder(t.TempDir()), parts, opts, reducers)
	expect.Success(t, err)
	return j
}

func (j *testJob) task() (plan *Job) {
	text, err := json.Marshal(j.plan)
	expect.Success(j.T, errors.Join(err, json.Unmarshal(text, &plan)))
	return plan
}

func (j *testJob) mapAll() []string {
	var out bytes.Buffer
	for part, records := range j.parts {
		expect.Success(j.T, j.task().Map(j.Context(), part, sequence(records), &out))
	}
	return slices.Collect(strings.Lines(out.String()))
}

// hadoopsReducer follows the default partitioner.
func hadoopsReducer(key string, reducers int) int {
	hash := int32(1)
	for _, c := range []byte(key) {
		hash = 31*hash + int32(int8(c))
	}
	return int(hash&math.MaxInt32) % reducers
}

func keyOf(line string) string { return line[:strings.IndexByte(line, '\t')] }

// reduceAll keeps the order of each key's lines.
func (j *testJob) reduceAll(mapped []string) []string {
	inputs := make([]bytes.Buffer, j.plan.Reducers)
	for _, line := range slices.SortedStableFunc(slices.Values(mapped), func(a, b string) int { return strings.Compare(keyOf(a), keyOf(b)) }) {
		inputs[hadoopsReducer(keyOf(line), len(inputs))].WriteString(line)
	}
	var out bytes.Buffer
	for i := range inputs {
		expect.Success(j.T, j.task().Reduce(j.Context(), j.st, &inputs[i], &out))
	}
	return slices.Collect(strings.Lines(out.String()))
}

func (j *testJob) commit(reduced []string) (*outcome, error) {
	plan, o := j.task(), new(outcome)
	plan.Options.Reject = o.reject
	m, err := plan.Commit(j.Context(), j.st, strings.NewReader(strings.Join(reduced, "")))
	if err != nil {
		return nil, err
	}
	return o.read(j.T, j.st, m), nil
}

func TestAJobEqualsTheLocalBuild(t *testing.T) {
	for seed, opts := range []Options{
		{Shards: 1},
		{Shards: 3, Target: repository.Native, Stream: &repository.StreamPosition{Offsets: map[int32]int64{0: 1 << 60}}},
		{Shards: 8, RoutingField: "tenant", RoutingStrategy: "spread", ShardsPerKey: 2},
	} {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		shuffled := func(lines []string) []string {
			random.Shuffle(len(lines), func(a, b int) { lines[a], lines[b] = lines[b], lines[a] })
			return lines
		}
		opts.Index, opts.Config, opts.MaxErrors = "test", []byte(awkwardConfig), -1
		records := awkwardRecords(random, 400)
		j := startJob(t, append(slices.Collect(slices.Chunk(records, []int{250, 3, 90}[seed])), nil), opts, []int{0, 2, 3}[seed])
		mapped := j.mapAll()
		for _, line := range mapped {
			if i := strings.IndexFunc(strings.Replace(line, "\t", "", 1), func(r rune) bool { return r <= ' ' || r > '~' }); i != len(line)-2 {
				t.Fatalf("a line has an unsafe character at %d", i)
			}
		}
		cutOff := j.reduceAll(shuffled(mapped)[:len(mapped)/2])
		repeated := shuffled(append(j.mapAll(), mapped...))
		reduced := shuffled(slices.Concat(cutOff, j.reduceAll(repeated), j.reduceAll(mapped)))
		want := buildLocally(t, records, opts)
		if want.Counts[1] == 0 || want.Counts[2] == 0 || len(want.Configs) != 2 {
			t.Fatalf("the records are too tame: %v", want.Counts)
		}
		for range 2 { // the second commit changes nothing
			got, err := j.commit(reduced)
			expect.Success(t, err)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Fatalf("seed %d: %.3000s", seed, diff)
			}
		}
		if all, _ := repository.List(t.Context(), j.st); len(all) != 1 {
			t.Errorf("there are %d snapshots", len(all))
		}
	}
}

func TestAJobNoticesEachLostLine(t *testing.T) {
	records := recordsOf(`{"_id":"a","c":1}`, `{"_id":"b"}`, `bad`, `{"_id":"a"}`, `{"_id":"c","c":{"d":1}}`, `{"_id":"d"}`)
	opts := Options{Index: "test", Shards: 6, MaxErrors: 2}
	j := startJob(t, slices.Collect(slices.Chunk(records, 3)), opts, 2)
	mapped := j.mapAll()
	reduced := j.reduceAll(mapped)
	without := func(lines []string, i int) []string { return slices.Delete(slices.Clone(lines), i, i+1) }
	for i := range mapped {
		if _, err := j.commit(j.reduceAll(without(mapped, i))); !errors.Is(err, ErrIncomplete) {
			t.Errorf("without the mappers' line %d: %v", i, err)
		}
	}
	for i, line := range reduced {
		if _, err := j.commit(without(reduced, i)); !errors.Is(err, ErrIncomplete) {
			t.Errorf("without the reducers' line %d: %v", i, err)
		}
		if _, err := j.commit(append(without(reduced, i), line[:len(line)-5])); !errors.Is(err, errBadLine) {
			t.Errorf("with the reducers' line %d cut off: %v", i, err)
		}
	}
	other := startJob(t, j.parts, opts, 2)
	if _, err := other.commit(reduced); !errors.Is(err, errBadLine) {
		t.Errorf("with another job's lines: %v", err)
	}
	got, err := j.commit(reduced)
	expect.Success(t, err)
	if diff := cmp.Diff(buildLocally(t, records, opts), got); diff != "" {
		t.Error(diff)
	}
}

func TestAJobAddsUpBadRecords(t *testing.T) {
	const config = `{"mappings":{"properties":{"n":{"type":"long"}}}}`
	for name, sources := range map[string][]string{
		"the scan":        {`{}`, `{}`, `bad`, `worse`},
		"a mapper":        {`{}`, `{}`, `{}`, `{}`, `{"n":"x"}`, `{"n":"y"}`},
		"a reducer":       {`{"c":1}`, `{"c":{}}`, `{"c":{}}`},
		"only the commit": {`{"c":1}`, `{"n":"x"}`, `{}`, `{"c":{}}`},
	} {
		records, opts := recordsOf(sources...), Options{Index: "test", Config: []byte(config), MaxErrors: 1}
		_, want := Build(t.Context(), store.NewFolder(t.TempDir()), sequence(records), opts)
		j, _, err := planJob(t, store.NewFolder(t.TempDir()), slices.Collect(slices.Chunk(records, (len(records)+1)/2)), opts, 2)
		if err == nil {
			_, err = j.commit(j.reduceAll(j.mapAll()))
		}
		if !errors.As(err, new(*Rejection)) || !strings.HasSuffix(want.Error(), err.Error()) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
}

func TestAJobRefusesMisuse(t *testing.T) {
	records := recordsOf(`{"_id":"1"}`, `{"_id":"2"}`, `{"_id":"3"}`, `{"_id":"4"}`, `{"_id":"5"}`)
	j := startJob(t, [][]Record{records, records}, Options{Index: "test", Shards: 2}, 1)
	var out bytes.Buffer
	unsettled, err := NewJob(t.Context(), j.st, j.plan.Options, 2, 0)
	expect.Success(t, err)
	_, unscanned := unsettled.Settle(t.Context(), j.st, &out)
	stale := j.task()
	stale.Program += "-old"
	for want, err := range map[string]error{
		"no scan has reported on part 0": unscanned,
		"has not been settled":           unsettled.Map(t.Context(), 0, lines(), &out),
		"the same for every stage":       stale.Map(t.Context(), 0, lines(), &out),
		"there is no part 2":             j.plan.Map(t.Context(), 2, lines(), &out),
		"changed since it was scanned":   j.plan.Map(t.Context(), 0, sequence(records[1:]), &out),
		"sort the lines by key":          j.plan.Reduce(t.Context(), j.st, strings.NewReader(strings.Join(j.mapAll(), "")), &out),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAFinishedJobIsNotRepeated(t *testing.T) {
	for _, name := range []string{"", "named"} {
		parts, opts := [][]Record{recordsOf(`{"a":1}`)}, Options{Index: "test", Snapshot: name, Resume: true}
		j := startJob(t, parts, opts, 0)
		_, err := j.commit(j.reduceAll(j.mapAll()))
		expect.Success(t, err)
		if _, done, err := planJob(t, j.st, parts, opts, 0); done == nil {
			t.Errorf("%q is built again: %v", name, err)
		}
		_, done, err := planJob(t, j.st, [][]Record{recordsOf(`{"a":2}`)}, opts, 0)
		if done != nil || errors.Is(err, repository.ErrNameTaken) != (name != "") {
			t.Errorf("%q with other records: %v, %v", name, done, err)
		}
	}
}

func TestKeysSteerHadoop(t *testing.T) {
	for _, reducers := range []int{1, 16, 31, 961, MaxReducers} {
		for number := 0; number < 1_100_000; number += 1 + number/20 {
			key := string(keyFor(number, reducers))
			if n, _ := strconv.Atoi(key[:KeyDigits]); n != number || hadoopsReducer(key, reducers) != number%reducers {
				t.Fatalf("%d of %d has the key %q", number, reducers, key)
			}
		}
	}
}

func FuzzJobLines(f *testing.F) {
	f.Add([]byte("body"), []byte("0000000000\tAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA\n"))
	f.Add(bytes.Repeat([]byte{0xff, '\n'}, pipeBuffer), []byte("\t"))
	noise := make([]byte, 2*pipeBuffer)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	f.Add(noise, []byte{})
	f.Fuzz(func(t *testing.T, body, junk []byte) {
		j, want := &Job{ID: "fuzz"}, header{recordsLine, 1, 2, 3}
		var out bytes.Buffer
		w := j.newLineWriter(&out)
		w.write(0, want, body)
		expect.Success(t, w.flush())
		out.Write(junk)
		read := 0
		err := j.readLines(t.Context(), &out, func(h header, got []byte) error {
			if read++; read == 1 && (h != want || !bytes.Equal(got, body)) {
				t.Errorf("got %v and %q", h, got)
			}
			return nil
		})
		if read == 0 || read == 1 && (err == nil) != (len(junk) == 0) {
			t.Errorf("read %d lines: %v", read, err)
		}
	})
}
