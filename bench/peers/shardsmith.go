package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// indexName is what every side calls its index.
const indexName = "bench"

// repoDir, in the work folder, holds the latest of our builds.
const repoDir = "repo"

// shardsmith is our side: the command as users build and run it.
type shardsmith struct {
	*bench
	program string
}

func installShardsmith(b *bench) (*shardsmith, error) {
	s := &shardsmith{b, filepath.Join(b.work, "shardsmith")}
	_, err := output(exec.CommandContext(b.ctx, "go", "build", "-C", b.root, "-o", s.program, "./cmd/shardsmith"))
	return s, err
}

func (*shardsmith) name() string  { return "shardsmith" }
func (*shardsmith) warmsUp() bool { return false }
func (*shardsmith) close() error  { return nil }

func (s *shardsmith) plans(c *corpus) ([]plan, error) {
	return []plan{{"defaults", func() (built, error) { return s.build(c.config, c.path, 1) }}}, nil
}

// command returns a build into an empty repository.
func (s *shardsmith) command(config, input string, shards int, flags ...string) (cmd *exec.Cmd, repo string, err error) {
	repo, err = s.emptyDir(repoDir)
	args := append([]string{"build", "--repo", repo, "--index", indexName, "--config", config, "--shards", strconv.Itoa(shards)}, flags...)
	return exec.CommandContext(s.ctx, s.program, append(args, input)...), repo, err
}

// settle returns the config that a build of the corpus ends up with.
func (s *shardsmith) settle(c *corpus) ([]byte, error) {
	cmd, _, err := s.command(c.config, c.path, 1, "--dry-run")
	if err != nil {
		return nil, err
	}
	config, err := output(cmd)
	return []byte(config), err
}

func (s *shardsmith) build(config, input string, shards int, flags ...string) (result built, err error) {
	cmd, repo, err := s.command(config, input, shards, flags...)
	if err != nil {
		return result, err
	}
	var reply []byte
	if reply, result.cost, err = timeCommand(cmd); err != nil {
		return result, err
	}
	var manifest struct{ Indices []struct{ Documents int64 } }
	if err := json.Unmarshal(reply, &manifest); err != nil {
		return result, fmt.Errorf("reading the manifest: %w", err)
	}
	for _, index := range manifest.Indices {
		result.documents += index.Documents
	}
	result.luceneDir = func() (string, error) { return s.extract(repo) }
	result.bytes, err = dirSize(repo)
	return result, err
}

func (s *shardsmith) extract(repo string) (string, error) {
	dir, err := s.emptyDir("extracted")
	if err != nil {
		return "", err
	}
	return dir, repository.Extract(s.ctx, store.NewFolder(repo), "", indexName, 0, dir)
}
