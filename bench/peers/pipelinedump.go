package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"
)

const (
	elasticdumpVersion = "6.125.1"
	elasticdumpName    = "elasticdump-" + elasticdumpVersion
)

// elasticdump installs that tool, and returns a function that times it.
func (s *pipelineSuite) elasticdump() (func(args ...string) (time.Duration, error), error) {
	dir, err := cacheDir(elasticdumpName)
	if err != nil {
		return nil, err
	}
	program := filepath.Join(dir, "node_modules", ".bin", "elasticdump")
	if _, err = os.Stat(program); err != nil {
		_, err = output(exec.CommandContext(s.ctx, "npm", "install", "--prefix", dir,
			"--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "elasticdump@"+elasticdumpVersion))
	}
	return func(args ...string) (time.Duration, error) {
		cmd := exec.CommandContext(s.ctx, program, append(args, "--type=data", "--quiet", "--noRefresh", "--throttleInterval=0")...)
		cmd.Env = append(os.Environ(), "NODE_OPTIONS=--max-old-space-size=4096 --max-semi-space-size=64")
		_, took, err := timeCommand(cmd)
		return took.wall, err
	}, err
}

// withNode runs work on each corpus, with one node of ours.
func (s *pipelineSuite) withNode(work func(*node, *corpus) error) error {
	n, err := s.ours.serve()
	if err != nil {
		return err
	}
	return errors.Join(s.eachCorpus(func(c *corpus) error { return work(n, c) }), n.close())
}

func (n *node) indexURL() string { return "http://" + n.processes[0].address + indexPath }

// filling times what fills a new index without replicas or refresh, until its documents can be searched.
// The first time, it also checks them.
func (s *pipelineSuite) filling(n *node, c *corpus, want digest, fill timer) timer {
	checked := false
	return func() (time.Duration, error) {
		if err := n.reset(c.settled, map[string]any{"refresh_interval": -1}); err != nil {
			return 0, err
		}
		n.awaitIdle()
		took, err := fill()
		start := time.Now()
		if err == nil {
			err = n.do("POST", indexPath+"/_refresh", nil, nil)
		}
		if took += time.Since(start); err == nil {
			err = n.expectCount(matchAll, c.records)
		}
		if err == nil && !checked {
			checked = true
			_, err = s.dumping(want, s.exporting("--from", n.indexURL()))()
		}
		return took, err
	}
}

func (s *pipelineSuite) loading(n *node, path string) timer {
	return func() (time.Duration, error) { return s.timeOurs("result", "load", "--to", n.indexURL(), path) }
}

// dumpFile, in the work folder, holds the latest export.
const dumpFile = "dump.json"

func (s *pipelineSuite) exporting(flags ...string) timer {
	return func() (time.Duration, error) { return s.timeOurs(dumpFile, append([]string{"export"}, flags...)...) }
}

// dumping times what writes the dump file, and counts its lines. The first time, it also checks them.
func (s *pipelineSuite) dumping(want digest, dump timer) timer {
	checked, path := false, filepath.Join(s.work, dumpFile)
	return func() (time.Duration, error) {
		if err := os.RemoveAll(path); err != nil {
			return 0, err
		}
		took, err := dump()
		if err == nil {
			err, checked = want.check(path, !checked), true
		}
		return took, err
	}
}

// loadCase has both sides read the same file, in the form that elasticdump needs.
func (s *pipelineSuite) loadCase() error {
	elasticdump, err := s.elasticdump()
	if err != nil {
		return err
	}
	return s.withNode(func(n *node, c *corpus) error {
		path := filepath.Join(s.work, "hits.json")
		want, err := digestOf(c.text)
		if err = errors.Join(err, writeSynced(path, c.writeHits)); err != nil {
			return err
		}
		concurrency := "--concurrency=" + strconv.Itoa(2*s.threads)
		theirs, err := quickest(elasticdumpName, func(flags ...string) timer {
			return s.filling(n, c, want, func() (time.Duration, error) {
				return elasticdump(append(flags, "--input="+path, "--output="+n.indexURL())...)
			})
		}, []string{"--limit=2000", concurrency}, []string{"--limit=10000", concurrency})
		if err != nil {
			return err
		}
		return s.compare("load/"+c.name, elasticdumpName, s.filling(n, c, want, s.loading(n, path)), theirs)
	})
}

func (c *corpus) writeHits(w *bufio.Writer) error {
	for line := range c.lines {
		id, before, after, err := cutID(line)
		if err == nil {
			_, err = fmt.Fprintf(w, "{\"_id\":%s,\"_source\":%s%s}\n", id, before, after)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *pipelineSuite) exportCase() error {
	elasticdump, err := s.elasticdump()
	if err != nil {
		return err
	}
	return s.withNode(func(n *node, c *corpus) error {
		want, err := digestOf(c.text)
		if err == nil {
			_, err = s.filling(n, c, want, s.loading(n, c.path))()
		}
		if err != nil {
			return err
		}
		theirs, err := quickest(elasticdumpName, func(flags ...string) timer {
			return s.dumping(want, func() (time.Duration, error) {
				return elasticdump(append(flags, "--input="+n.indexURL(), "--output="+filepath.Join(s.work, dumpFile),
					`--searchBody={"sort":["_doc"],"version":true}`)...)
			})
		}, []string{"--limit=2000"}, []string{"--limit=10000"})
		if err != nil {
			return err
		}
		return s.compare("export/"+c.name, elasticdumpName, s.dumping(want, s.exporting("--from", n.indexURL())), theirs)
	})
}

// exportRepoCase gives OpenSearch a shard for each core, and scrolls them side by side with our own export.
func (s *pipelineSuite) exportRepoCase() error {
	server, err := startOpenSearch(s.bench)
	if err != nil {
		return err
	}
	n := server.node()
	return errors.Join(s.eachCorpus(func(c *corpus) error {
		want, err := digestOf(c.text)
		if err = errors.Join(err, s.snapshotOf(server, c)); err != nil {
			return err
		}
		scrolling := func(flags ...string) timer { return s.exporting(append(flags, "--from", n.indexURL())...) }
		if err := n.warm(scrolling()); err != nil {
			return err
		}
		theirs, err := quickest(n.name, func(flags ...string) timer { return s.dumping(want, scrolling(flags...)) },
			[]string{"--page-size=1000"}, []string{"--page-size=10000"})
		if err != nil {
			return err
		}
		return s.compare("export-repo/"+c.name, n.name, s.dumping(want, s.exporting("--repo", server.repo(), "--index", indexName)), theirs)
	}), server.close())
}

// snapshotOf has OpenSearch index a corpus, and make a snapshot of the segments as they come.
func (s *pipelineSuite) snapshotOf(server *openSearch, c *corpus) error {
	config, err := withSettings(c.settled, map[string]any{"number_of_shards": s.threads, "number_of_replicas": 0, "refresh_interval": -1})
	if err == nil {
		err = server.reset(config)
	}
	if err == nil {
		_, err = s.loading(server.node(), c.path)()
	}
	if err == nil {
		err = server.do("PUT", repositoryPath+"/own?wait_for_completion=true", []byte(`{"indices":"`+indexName+`"}`), nil)
	}
	awaitIdle(server.pid)
	return err
}
