// Package job answers: how does a build run on Hadoop or Spark?
//
// A [Plan] gives a [snapshot.Job] its input and its repository. The engines only shuffle lines between
// runs of our own program, and retry them. Whatever the user typed travels in the plan's file, so a
// task's command line is always the same few words.
package job

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"iter"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/internal/input"
	"github.com/shardsmith/shardsmith/snapshot"
)

// Plan is all that the stages of a build share. It holds no secret.
type Plan struct {
	*snapshot.Job
	Repo      string          `json:"repo"`
	Resources Resources       `json:"resources"`
	Splits    [][]input.Split `json:"splits"` // of each part
	// Done is the snapshot, if an earlier job has built it. Then the tasks have nothing to do.
	Done *snapshot.Manifest `json:"done,omitempty"`
}

// Resources are those of each task.
type Resources struct {
	Memory  int64  `json:"memory"`
	Workers int    `json:"workers"`
	TempDir string `json:"temp_dir,omitempty"`
}

// fileCost stands for the time that it takes to open a file, in bytes.
const fileCost = 256 << 10

// Group joins neighbouring splits into parts of up to about size bytes, so that small files share a task.
func Group(splits []input.Split, size int64) (parts [][]input.Split) {
	var filled int64
	for _, split := range splits {
		if len(parts) == 0 || filled+split.Bytes > size {
			parts, filled = append(parts, nil), 0
		}
		parts[len(parts)-1], filled = append(parts[len(parts)-1], split), filled+split.Bytes+fileCost
	}
	return parts
}

// checksumMember ends a plan's JSON, with the CRC-32 of all before it but the white space between tokens.
const checksumMember = `,"checksum":`

func withChecksum(members []byte) []byte {
	return fmt.Appendf(slices.Clip(members), `%s"%08x"}`, checksumMember, crc32.ChecksumIEEE(members))
}

// MarshalJSON implements [json.Marshaler].
func (p *Plan) MarshalJSON() ([]byte, error) {
	type plain Plan
	text, err := json.Marshal((*plain)(p))
	return withChecksum(bytes.TrimSuffix(text, []byte("}"))), err
}

// ErrNotAPlan matches the error of [ReadPlan] for a file of another kind.
var ErrNotAPlan = errors.New("not a plan")

// ReadPlan reads a plan's file, and gives its options the resources of a task.
func ReadPlan(path string) (*Plan, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	p, compact := new(Plan), new(bytes.Buffer)
	if err := cmp.Or(json.Compact(compact, text), json.Unmarshal(text, p)); err != nil {
		return nil, fmt.Errorf("%s is %w: %w", path, ErrNotAPlan, err)
	}
	if p.Job == nil || len(p.Splits) != len(p.Parts) {
		return nil, fmt.Errorf("%s is %w", path, ErrNotAPlan)
	}
	if text = compact.Bytes(); !bytes.Equal(text, withChecksum(text[:max(bytes.LastIndex(text, []byte(checksumMember)), 0)])) {
		return nil, fmt.Errorf("the plan %s does not match its checksum, so it is damaged or has been edited: make a new one", path)
	}
	p.Options.Memory, p.Options.Workers, p.Options.TempDir = p.Resources.Memory, p.Resources.Workers, p.Resources.TempDir
	return p, nil
}

// Numbers returns the input of so many tasks: a line with the number of each.
func Numbers(tasks int) io.Reader {
	var lines strings.Builder
	for number := range tasks {
		_, _ = fmt.Fprintln(&lines, number)
	}
	return strings.NewReader(lines.String())
}

// eachNumber visits the numbers in some of those lines.
func eachNumber(in io.Reader, tasks int, visit func(int) error) error {
	lines := bufio.NewScanner(in)
	for lines.Scan() {
		fields := strings.Fields(lines.Text()) // Hadoop may put the line's offset first.
		if len(fields) == 0 {
			continue
		}
		number, err := strconv.Atoi(fields[len(fields)-1])
		if err != nil || number < 0 || number >= tasks {
			return fmt.Errorf("each line of the standard input must be the number of a part, from 0 to %d, not %.40q", tasks-1, lines.Text())
		}
		if err := visit(number); err != nil {
			return err
		}
	}
	return lines.Err()
}

// PartTask is [snapshot.Job.Scan] or [snapshot.Job.Map].
type PartTask func(ctx context.Context, part int, records iter.Seq2[snapshot.Record, error], out io.Writer) error

// RunParts runs a task on each of the parts whose numbers it reads.
func (p *Plan) RunParts(ctx context.Context, task PartTask, numbers io.Reader, out io.Writer) error {
	config, err := p.Options.ParseConfig()
	if err != nil {
		return err
	}
	var before, records int64
	if tell := p.Options.Progress; tell != nil {
		defer func() { p.Options.Progress = tell }()
		p.Options.Progress = func(done snapshot.Progress) {
			records = before + done.Records
			tell(snapshot.Progress{Records: records})
		}
	}
	return eachNumber(numbers, len(p.Splits), func(part int) error {
		before = records
		reader, err := input.OpenSplits(ctx, p.Splits[part], input.Options{Fields: config.Mapping})
		if err != nil {
			return err
		}
		defer func() { _ = reader.Close() }()
		return task(ctx, part, reader.Records(ctx), out)
	})
}
