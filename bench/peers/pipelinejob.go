package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

// Each task is a process of its own, with one core, as on a cluster.
const jobParts, jobShards = 2, 2

// distributedCase compares the processor time of all stages of a job with that of the local build.
// The sort between them stands for the engine's shuffle, and is not counted.
func (s *pipelineSuite) distributedCase() error {
	return s.eachCorpus(func(c *corpus) error {
		var want, got int64
		err := s.compare("distributed/"+c.name, "local build", func() (took time.Duration, err error) {
			took, got, err = s.runJob(c)
			return took, err
		}, func() (time.Duration, error) {
			local, err := s.ours.build(c.config, c.path, jobShards)
			want = local.documents
			return local.cpu, err
		})
		if err == nil && got != want {
			err = fmt.Errorf("the job has built %d documents, and the local build %d", got, want)
		}
		return err
	})
}

func (s *pipelineSuite) runJob(c *corpus) (cpu time.Duration, documents int64, err error) {
	repo, err := s.emptyDir(repoDir)
	plan := filepath.Join(s.work, "plan.json")
	// stage returns the output of a command, which it pipes as an engine would. The first error sticks.
	stage := func(input []byte, args ...string) []byte {
		if err != nil {
			return nil
		}
		cmd := exec.CommandContext(s.ctx, s.ours.program, append([]string{"job"}, args...)...)
		cmd.Stdin = bytes.NewReader(input)
		output, used, stageErr := timeCommand(cmd)
		cpu, err = cpu+used.cpu, stageErr
		return output
	}
	planned := stage(nil, "plan", "--repo", repo, "--index", indexName, "--config", c.config, "--shards", strconv.Itoa(jobShards),
		"--split-size", strconv.Itoa(len(c.text)/jobParts+1<<20), c.path)
	var described struct{ Parts []struct{} }
	if err == nil {
		err = errors.Join(json.Unmarshal(planned, &described), os.WriteFile(plan, planned, 0o644))
	}
	var mapped, reduced []byte
	for part := range described.Parts {
		mapped = append(mapped, stage(fmt.Appendln(nil, part), "map", "--plan", plan)...)
	}
	for _, lines := range shuffle(mapped) {
		reduced = append(reduced, stage(lines, "reduce", "--plan", plan)...)
	}
	reply := stage(reduced, "commit", "--plan", plan)
	if err != nil {
		return 0, 0, err
	}
	log.Printf("  the shuffle has %.1f MB", float64(len(mapped))/1e6)
	var manifest struct{ Indices []struct{ Documents int64 } }
	err = json.Unmarshal(reply, &manifest)
	for _, index := range manifest.Indices {
		documents += index.Documents
	}
	return cpu, documents, err
}

// shuffle sorts the mappers' lines, and deals them to the reducers.
func shuffle(mapped []byte) (inputs [jobShards][]byte) {
	const keyDigits = 7
	for _, line := range slices.SortedFunc(bytes.Lines(mapped), bytes.Compare) {
		key, _ := strconv.Atoi(string(line[:keyDigits]))
		inputs[key%jobShards] = append(inputs[key%jobShards], line...)
	}
	return inputs
}
