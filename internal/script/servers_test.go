//go:build servers

package script

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/oracle"
)

type object = map[string]any

// eachServer runs a test on each OpenSearch 3, with an index of one document.
func eachServer(t *testing.T, test func(t *testing.T, s oracle.Server, index string)) {
	oracle.Each(t, func(t *testing.T, s oracle.Server) {
		if s.Product != "opensearch" || !strings.HasPrefix(s.Version, "3.") {
			t.Skip("scripts follow OpenSearch 3")
		}
		s.AllowScripts(t)
		s.Try(t, "DELETE", "/scripts", nil)
		s.Do(t, "PUT", "/scripts", object{"mappings": object{"enabled": false}}, nil)
		s.Do(t, "PUT", "/scripts/_doc/1?refresh", object{}, nil)
		test(t, s, "/scripts")
		s.Do(t, "DELETE", "/scripts", nil, nil)
	})
}

// generators yields one for each random program.
func generators(count int) func(func(*generator) bool) {
	seed, _ := strconv.ParseUint(os.Getenv("TEST_SEED"), 10, 64)
	if oracle.Full() {
		count *= 10
	}
	return func(yield func(*generator) bool) {
		for i := 0; i < count && yield(&generator{Rand: rand.New(rand.NewPCG(seed, uint64(i)))}); {
			i++
		}
	}
}

// compareField reports whether the script runs.
func compareField(t *testing.T, s oracle.Server, index, source string) bool {
	t.Helper()
	status, reply := s.Try(t, "POST", index+"/_search", object{"script_fields": object{"f": object{"script": object{"source": source, "params": testParams}}}})
	var response struct {
		Hits struct {
			Hits []struct{ Fields struct{ F json.RawMessage } }
		}
	}
	got, err := evaluate(source)
	if status != 200 || err != nil {
		if status == 200 || err == nil {
			t.Errorf("%s\n  ours: %s %v\nserver: %.200s … %s", source, got, err, reply, reply[max(0, len(reply)-250):])
		}
		return false
	}
	if err := json.Unmarshal(reply, &response); err != nil {
		t.Fatal(err)
	}
	want := response.Hits.Hits[0].Fields.F
	if want == nil {
		want = []byte("[]")
	}
	if canonical(t, []byte(got)) != canonical(t, want) {
		t.Errorf("%s\n  ours: %s\nserver: %s", source, got, want)
	}
	return true
}

func TestServerAgreesOnTheCases(t *testing.T) {
	eachServer(t, func(t *testing.T, s oracle.Server, index string) {
		sources, _ := readCases(t)
		for _, source := range sources {
			compareField(t, s, index, source)
		}
	})
}

func TestServerAgreesOnRandomPrograms(t *testing.T) {
	eachServer(t, func(t *testing.T, s oracle.Server, index string) {
		ran, total := 0, 0
		for g := range generators(60) {
			if total++; compareField(t, s, index, g.body()+g.fill(4, "return [$N, $I, $B, $S, i, l, b, (int) c, f, d, di, dn, s, list, '' + m]")) {
				ran++
			}
		}
		if t.Logf("%d of %d programs run", ran, total); 2*ran < total {
			t.Error("too few programs run")
		}
	})
}

func TestServerAgreesOnUpdates(t *testing.T) {
	const source = `{"z":1,"big":9007199254740993,"huge":18446744073709551615,"x":1.50,"text":"a\"\né","tags":["a","b",3],"o":{"q":null,"b":{}}}`
	eachServer(t, func(t *testing.T, s oracle.Server, index string) {
		for g := range generators(20) {
			script := g.body()
			for range 3 {
				script += g.fill(3, "ctx._source.z += $N;", "ctx._source.big++;", "ctx._source.x *= $N;", "ctx._source.text += $N;", "ctx._source.remove('x');",
					"ctx._source[$S + 'k'] = $N;", "ctx._source.tags.add($S);", "ctx._source.tags.removeIf(e -> e == 'a');", "ctx._source.o.b.list = $L;",
					"ctx._source.o.putAll(params.map);", "ctx._source.o.q = ctx._source.o.none?.x ?: m;", "if ($B) { ctx.op = 'noop' }", "ctx._source.id = ctx._id + ctx.op;")
			}
			script = strings.ReplaceAll(script, "{ return ", "{ dn = ")
			s.Do(t, "PUT", index+"/_doc/2", []byte(source), nil)
			status, reply := s.Try(t, "POST", index+"/_update/2", object{"script": object{"source": script, "params": testParams}})
			var edit Edit
			err := fault.Try(func() {
				edit = Compile(script, Update).Update(Edit{"index", []byte(source)}, testParams, object{"_id": "2"}, nil)
			})
			if (err == nil) != (status == 200) || (edit.Op == "noop") != strings.Contains(string(reply), `"result":"noop"`) {
				t.Errorf("%s\n  ours: %s %v\nserver: %s", script, edit.Op, err, reply)
			} else if _, want := s.Try(t, "GET", index+"/_source/2", nil); edit.Op == "index" && string(want) != string(edit.Source) {
				t.Errorf("%s\n  ours: %s\nserver: %s", script, edit.Source, want)
			}
		}
	})
}

func TestServerAgreesOnLogarithmsAndPowers(t *testing.T) {
	eachServer(t, func(t *testing.T, s oracle.Server, index string) {
		const source = "def l = []; for (double x = 0.001; x < 700; x *= 1.0137) { l.add(%s) } return l"
		for _, call := range []string{"Math.log(x)", "Math.log10(x)", "Math.exp(-x)", "Math.pow(x, 1.7)"} {
			script := fmt.Sprintf(source, call)
			var response struct {
				Hits struct {
					Hits []struct{ Fields struct{ F []float64 } }
				}
			}
			s.Do(t, "POST", index+"/_search", object{"script_fields": object{"f": object{"script": script}}}, &response)
			var got []float64
			if text, err := evaluate(script); err != nil || json.Unmarshal([]byte(text), &got) != nil {
				t.Fatal(text, err)
			}
			differing := 0
			for i, want := range response.Hits.Hits[0].Fields.F {
				if gap := toBits(got[i]) - toBits(want); gap*gap > 1 {
					t.Errorf("%s is %v, want %v", call, got[i], want)
				} else if gap != 0 {
					differing++
				}
			}
			if t.Logf("%s: %d of %d differ in the last bit", call, differing, len(got)); differing > len(got)/50 {
				t.Error("too many differ")
			}
		}
	})
}
