package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// widthSuite takes data of unusual shapes through the life of an index.
type widthSuite struct {
	Shapes *regexp.Regexp `placeholder:"REGEXP" help:"Only the shapes whose names match: tiny, huge, wide, sparse, distinct, scripts, shards, indices, deletes, points, nested."`
	Growth bool           `help:"Instead of OpenSearch, compare with ten times our time for a tenth of the data."`
	Least  time.Duration  `default:"100ms" help:"How long a request that changes nothing is repeated."`

	*bench `kong:"-"`
	ours   *shardsmith
}

func (s *widthSuite) Run(b *bench) (err error) {
	s.bench = b
	if s.ours, err = installShardsmith(b); err != nil {
		return err
	}
	ours, err := s.ours.serve()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, ours.close()) }()
	theirs := ours
	if !s.Growth {
		if theirs, err = b.openSearchNode(b.openSearchProcess(b.Port, b.heapSize(), "", widthSettings)).start(); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, theirs.close()) }()
	}
	var failed []string
	for _, shape := range dataShapes {
		if s.Shapes != nil && !s.Shapes.MatchString(shape.name) {
			continue
		}
		if err := s.compare(shape, ours, theirs); err != nil {
			log.Printf("%s: %v", shape.name, err)
			failed = append(failed, shape.name)
		}
	}
	if failed != nil {
		return fmt.Errorf("these shapes have failed: %v", failed)
	}
	return nil
}

const widthSettings = "cluster.max_shards_per_node: 5000\nindices.mapping.dynamic_timeout: 10m\nsearch.max_open_scroll_context: 5000\n" +
	"cluster.routing.allocation.node_initial_primaries_recoveries: 16\nindices.recovery.max_bytes_per_sec: 0\n"

// life is what one side does with a shape, step by step.
type life struct {
	*widthSuite
	*node
	dataShape
	rounds [][][]byte
	input  string

	steps   []string
	times   map[string][]time.Duration
	answers map[string]searchReply
	err     error
}

func (s *widthSuite) newLife(n *node, shape dataShape, input string) (*life, error) {
	l := &life{widthSuite: s, node: n, dataShape: shape, input: filepath.Join(s.work, input), answers: map[string]searchReply{}}
	rounds, left := shape.generate()
	for _, round := range rounds {
		l.rounds = append(l.rounds, round.bodies(4<<20))
	}
	return l, errors.Join(os.WriteFile(l.input, left, 0o644), os.WriteFile(l.input+".json", shape.config(), 0o644))
}

func (s *widthSuite) compare(shape dataShape, ourNode, theirNode *node) error {
	other, peer, scale := shape, theirNode.name, 1.0
	if s.Growth {
		other, peer, scale = shape.tenth(), "linear", 10
	}
	ours, err := s.newLife(ourNode, shape, "ours.ndjson")
	if err != nil {
		return err
	}
	theirs, err := s.newLife(theirNode, other, "theirs.ndjson")
	if err == nil {
		err = theirNode.warm(func() (time.Duration, error) { return 0, theirs.live() })
	}
	theirs.times = nil
	for run := 0; run < s.Runs && err == nil; run++ {
		err = errors.Join(ours.live(), theirs.live())
	}
	if err != nil {
		return err
	}
	for _, r := range shape.searches() {
		if !s.Growth {
			err = errors.Join(err, differentAnswers(r, ours.answers[r.Case], theirs.answers[r.Case]))
		}
	}
	for _, step := range ours.steps {
		const ms = float64(time.Millisecond)
		r := row{Suite: "width", Case: shape.name + "/" + step, Peer: peer, Unit: "ms", Ours: float64(median(ours.times[step])) / ms}
		for _, rival := range theirs.rivals(step) {
			r.Theirs += scale * float64(median(theirs.times[rival])) / ms
		}
		r.Ratio = r.Theirs / r.Ours
		err = errors.Join(err, s.print(r))
	}
	return err
}

// rivals are the steps that do the work of one of ours.
func (l *life) rivals(step string) []string {
	if len(l.times[step]) > 0 {
		return []string{step}
	} else if same, found := strings.CutPrefix(step, libraryPrefix); found {
		return []string{same}
	}
	return map[string][]string{"cli-build": {"create", "bulk", "merge", "snapshot"}, "cli-export": {"scroll"}, "cli-load": {"bulk"}}[step]
}

// differentAnswers leaves out scores, which depend on the deletes that each side has merged away.
func differentAnswers(r requestCase, ours, theirs searchReply) error {
	err := cmp.Or(differ("total", ours.Hits.Total, theirs.Hits.Total, 0), differ("aggregations", ours.Aggregations, theirs.Aggregations, r.Error))
	if err == nil && bytes.Contains(r.Body, []byte(`"sort"`)) {
		ranks := func(reply searchReply) (all []any) {
			for _, hit := range reply.Hits.Hits {
				all = append(all, hit["sort"])
			}
			return all
		}
		err = differ("hits", ranks(ours), ranks(theirs), scoreError)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", r.Case, err)
	}
	return err
}

const everyIndex = indexPath + "*"

// live goes once from creating the indices to deleting them.
func (l *life) live() error {
	repo := filepath.Join(l.processes[0].repos, fmt.Sprint(time.Now().UnixNano()))
	config, err := withSettings(l.config(), l.tuning, map[string]any{"requests.cache.enable": false})
	if err != nil {
		return err
	}
	unthrottled := `,"max_snapshot_bytes_per_sec":"0","max_restore_bytes_per_sec":"0"`
	if l.isOurs() {
		unthrottled = ""
	}
	l.err = l.do("PUT", repositoryPath, fmt.Appendf(nil, `{"type":"fs","settings":{"location":%q%s}}`, repo, unthrottled), nil)
	l.change("create", func() (err error) {
		for i := 0; i < max(l.indices, 1) && err == nil; i++ {
			err = l.do("PUT", "/"+l.index(i), config, nil)
		}
		return cmp.Or(err, l.awaitStarted())
	})
	l.change("bulk", func() (err error) {
		for _, bodies := range l.rounds {
			err = cmp.Or(err, l.send("", bodies, l.node.threads), l.do("POST", everyIndex+"/_refresh", nil, nil))
		}
		return err
	})
	for _, r := range l.searches() {
		var answer searchReply
		l.err = cmp.Or(l.err, l.do("POST", everyIndex+"/_search", r.Body, &answer))
		l.answers[r.Case] = answer
		l.read(r.Case, "POST", everyIndex+"/_search", string(r.Body))
	}
	l.read("get", "GET", "/"+l.index(0)+"/_doc/0", "")
	l.read("mapping", "GET", everyIndex+"/_mapping", "")
	l.read("field-caps", "GET", everyIndex+"/_field_caps?fields=*", "")
	l.read("stats", "GET", everyIndex+"/_stats", "")
	l.read("cat-shards", "GET", "/_cat/shards", "")
	l.read("health", "GET", "/_cluster/health", "")
	l.time("scroll", func() (time.Duration, error) {
		return l.run("export", "--from", "http://"+l.processes[0].address+everyIndex)
	})
	l.ask("new-field", "PUT", everyIndex+"/_mapping", `{"properties":{"late":{"type":"keyword"}}}`)
	l.ask("update", "POST", "/"+l.index(0)+"/_update/0?refresh=true", `{"doc":{"late":"yes"}}`)
	l.ask("update-by-query", "POST", everyIndex+"/_update_by_query?refresh=true", `{"query":{"terms":{"group":["g0","g2"]}},"script":"ctx._source.n += 1"}`)
	l.ask("delete-by-query", "POST", everyIndex+"/_delete_by_query?refresh=true", `{"query":{"terms":{"group":["g4","g6"]}}}`)
	l.ask("merge", "POST", everyIndex+"/_forcemerge?max_num_segments=1", "")
	l.ask("snapshot", "PUT", repositoryPath+"/one?wait_for_completion=true", `{"indices":"`+indexName+`*"}`)
	l.ask("close", "POST", everyIndex+"/_close", "")
	l.change("open", func() error { return cmp.Or(l.do("POST", everyIndex+"/_open", nil, nil), l.awaitStarted()) })
	l.ask("delete", "DELETE", everyIndex, "")
	l.change("restore", func() error {
		return cmp.Or(l.do("POST", repositoryPath+"/one/_restore?wait_for_completion=true", nil, nil), l.awaitStarted())
	})
	if l.isOurs() && l.indices == 0 {
		if l.library(); l.rewrites == 0 {
			l.commands(config)
		}
	}
	return errors.Join(l.err, l.do("DELETE", everyIndex+"?expand_wildcards=all", nil, nil), l.do("DELETE", repositoryPath, nil, nil), os.RemoveAll(repo))
}

func (l *life) isOurs() bool { return l.node.name == l.ours.name() }

// commands times what only we have a command for.
func (l *life) commands(config []byte) {
	var repo string
	l.time("cli-build", func() (time.Duration, error) {
		build, dir, err := l.ours.command(l.input+".json", l.input, max(l.shards, 1))
		if err != nil {
			return 0, err
		}
		_, took, err := timeCommand(build)
		repo = dir
		return took.wall, err
	})
	l.time("cli-export", func() (time.Duration, error) { return l.run("export", "--repo", repo, "--index", indexName) })
	l.err = cmp.Or(l.err, l.do("DELETE", indexPath, nil, nil), l.do("PUT", indexPath, config, nil))
	l.change("cli-load", func() error {
		return cmp.Or(second(l.run("load", "--to", "http://"+l.processes[0].address+indexPath, l.input)), l.do("POST", indexPath+"/_refresh", nil, nil))
	})
}

// run times one of our commands, and drops its output.
func (l *life) run(args ...string) (time.Duration, error) {
	var complaint bytes.Buffer
	command := exec.CommandContext(l.node.ctx, l.ours.program, args...)
	command.Stderr = &complaint
	start := time.Now()
	if err := command.Run(); err != nil {
		return 0, fmt.Errorf("%w: %s", err, &complaint)
	}
	return time.Since(start), nil
}

func (l *life) awaitStarted() error {
	return l.do("GET", "/_cluster/health"+everyIndex+"?wait_for_status=green&timeout=10m", nil, nil)
}

// time takes a step, unless an earlier one has failed.
func (l *life) time(step string, run timer) {
	if l.err != nil {
		return
	}
	took, err := run()
	if err != nil {
		l.err = fmt.Errorf("%s on %s: %w", step, l.node.name, err)
	}
	if l.times == nil {
		l.times = map[string][]time.Duration{}
	}
	if l.times[step] = append(l.times[step], took); !slices.Contains(l.steps, step) {
		l.steps = append(l.steps, step)
	}
}

// change times work once, and then waits for the background work that it leaves.
func (l *life) change(step string, work func() error) {
	l.time(step, func() (time.Duration, error) {
		defer l.awaitIdle()
		start := time.Now()
		err := work()
		return time.Since(start), err
	})
}

func (l *life) ask(step, method, path, body string) {
	l.change(step, func() error { return l.do(method, path, []byte(body), nil) })
}

// read times a request that changes nothing.
func (l *life) read(step, method, path, body string) {
	l.time(step, func() (mean time.Duration, err error) {
		err = l.withClients(1, func(_ int, c *client) (err error) {
			mean, err = l.mean(func() error { return second(c.do(method, path, []byte(body))) })
			return err
		})
		return mean, err
	})
}

func (l *life) mean(work func() error) (mean time.Duration, err error) {
	for start, done := time.Now(), time.Duration(1); err == nil && time.Since(start) < l.Least; done++ {
		err = work()
		mean = time.Since(start) / done
	}
	return mean, err
}
