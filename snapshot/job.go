package snapshot

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"

	"github.com/shardsmith/shardsmith/internal/release"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// Job is the plan of a build that is cut into tasks. It travels to them as JSON. The input is cut
// into parts, which together have its records in order, and the stages are
//
//  1. [Job.Scan] for each part, and [Job.Settle] with the output of all;
//  2. [Job.Map] for each part, and [Job.Reduce] with their output, once that is grouped by key;
//  3. [Job.Commit] with the output of all reducers.
//
// Tasks write lines of printable ASCII, each a key, a tab and a value. A key starts with
// [KeyDigits] digits, and that number modulo Reducers is the reducer that should get the line. Hadoop's
// default partitioner agrees. Any task may run more than once, and the lines of a key may come in any
// order. If any are lost, the commit fails. The snapshot has what [Build] makes of the same records.
//
// A bad record does not fail a task, which a scheduler would only repeat. Settle or Commit returns it.
type Job struct {
	// Options are the build's. Their resources and callbacks do not travel, so each process sets its own.
	Options Options `json:"options"`
	// Reducers is from 1 to [MaxReducers]. If it is 0, Settle makes it one for each shard.
	Reducers int `json:"reducers"`

	// The other members are the job's own.
	Program string                     `json:"program"`
	ID      string                     `json:"id"`
	Resume  bool                       `json:"resume"`
	Parts   []ScannedPart              `json:"parts"`
	Indices map[string]json.RawMessage `json:"indices,omitempty"` // what was observed of each
	Lease   repository.Lease           `json:"lease,omitzero"`
}

// ScannedPart is what a [Job] knows of a part of its input.
type ScannedPart struct {
	Digest []byte   `json:"digest,omitempty"`
	Inputs []string `json:"inputs,omitempty"`
	// Checked says that it has records with unmapped fields, and that all have been parsed without an error.
	Checked bool `json:"checked,omitempty"`
}

// The limits of a [Job].
const (
	MaxParts    = 1 << 20
	MaxReducers = 10_000
)

// partBits leaves room in an ordinal for the number of a record in its part.
const partBits = 40

const jobFormat = "shardsmith-job-1 "

// NewJob checks the options and the repository, and starts the plan for an input of so many parts.
func NewJob(ctx context.Context, st store.Store, opts Options, parts, reducers int) (*Job, error) {
	j := &Job{Options: opts, Reducers: reducers, Program: jobFormat + release.Version(), ID: rand.Text(), Resume: opts.Resume}
	if parts < 1 || parts > MaxParts {
		return nil, fmt.Errorf("the input has %d parts, and may have from 1 to %d", parts, MaxParts)
	}
	j.Parts = make([]ScannedPart, parts)
	b, ctx, err := j.newBuild(ctx)
	if err != nil {
		return nil, err
	}
	defer b.close()
	j.Options.Files, j.Options.ReadFile = b.Files, nil // The tasks get them with the plan.
	repo, err := b.begin(ctx, st)
	if err == nil {
		repo.Abort()
	} else if !b.mayRepeat(ctx, st, err) {
		return nil, err
	}
	return j, nil
}

func (j *Job) newBuild(ctx context.Context) (*build, context.Context, error) {
	if own := jobFormat + release.Version(); j.Program != own {
		return nil, nil, fmt.Errorf("the plan is for %q, but this program is %q: use the same for every stage", j.Program, own)
	}
	if j.Reducers < 0 || j.Reducers > MaxReducers {
		return nil, nil, fmt.Errorf("a job has from 1 to %d reducers, not %d", MaxReducers, j.Reducers)
	}
	opts := j.Options
	opts.Resume = j.Resume
	return newBuild(ctx, opts)
}

// startAt has the first pass read a part.
func (j *Job) startAt(b *build, part int) error {
	if part < 0 || part >= len(j.Parts) {
		return fmt.Errorf("there is no part %d: the plan has %d, which count from 0", part, len(j.Parts))
	}
	b.firstOrdinal, b.hashes = int64(part)<<partBits, true
	return nil
}

// scanReport is the result of a scan.
type scanReport struct {
	ScannedPart
	Indices map[string]json.RawMessage `json:"indices"`
}

// Scan observes the indices and the unmapped fields of a part, which counts from 0.
func (j *Job) Scan(ctx context.Context, part int, records iter.Seq2[Record, error], out io.Writer) error {
	b, ctx, err := j.newBuild(ctx)
	if err != nil {
		return err
	}
	defer b.close()
	if err := j.startAt(b, part); err != nil {
		return err
	}
	b.pass, b.Reject = scanning, nil // the mappers report them
	w := j.newLineWriter(out)
	err = b.partition(ctx, records, new(spooler))
	if err = cmp.Or(context.Cause(ctx), err); errors.As(err, new(*Rejection)) {
		w.writeJSON(0, header{kind: failureLine, part: part}, failureOf(err))
		return w.flush()
	} else if err != nil && !errors.Is(err, errTooManyFields) {
		return err
	}
	report := scanReport{ScannedPart{b.digest[:], b.inputs, false}, map[string]json.RawMessage{}}
	for name, x := range b.indices {
		if report.Indices[name], err = x.observed(b.config.Mapping).MarshalJSON(); err != nil {
			return err
		}
		report.Checked = report.Checked || x.inferred && b.rejected == 0
	}
	w.writeJSON(0, header{kind: scanLine, part: part}, report)
	return w.flush()
}

// Settle joins the output of all scans, which fixes the mappings, and begins the snapshot. But if the options say
// Resume, and the repository has the snapshot of the same build, it returns that, and the job is done.
func (j *Job) Settle(ctx context.Context, st store.Store, scans io.Reader) (done *Manifest, err error) {
	b, ctx, err := j.newBuild(ctx)
	if err != nil {
		return nil, err
	}
	defer b.close()
	if err := j.joinScans(ctx, b, scans); err != nil {
		return nil, err
	}
	j.Indices = map[string]json.RawMessage{}
	for name, x := range b.indices {
		if j.Indices[name], err = x.observed(b.config.Mapping).MarshalJSON(); err != nil {
			return nil, err
		}
	}
	indices, err := b.settleAll()
	if err != nil {
		return nil, err
	}
	j.Reducers = cmp.Or(j.Reducers, min(len(shardsOf(indices)), MaxReducers))
	b.digest = j.digest()
	if done := b.finished(ctx, st, indices); done != nil {
		return done, nil
	}
	repo, err := b.begin(ctx, st)
	if err != nil {
		return nil, err
	}
	defer repo.Abort()
	j.Lease = repo.Lease()
	return nil, repo.Keep(ctx)
}

func (j *Job) joinScans(ctx context.Context, b *build, scans io.Reader) error {
	parts := make([]ScannedPart, len(j.Parts))
	var first firstFailure
	err := j.readLines(ctx, scans, func(h header, body []byte) error {
		if h.kind == failureLine {
			return first.add(h, body)
		}
		var report scanReport
		if h.kind != scanLine || h.part >= len(parts) || json.Unmarshal(body, &report) != nil {
			return errors.New("it is not the output of a scan")
		}
		if seen := parts[h.part].Digest; seen != nil && !slices.Equal(seen, report.Digest) {
			return fmt.Errorf("part %d of the input has changed between two scans", h.part)
		}
		parts[h.part] = report.ScannedPart
		return b.join(report.Indices)
	})
	if err = cmp.Or(err, first.err()); err != nil {
		return err
	}
	if lost := slices.IndexFunc(parts, func(p ScannedPart) bool { return len(p.Digest) != len(digest{}) }); lost >= 0 {
		return fmt.Errorf("%w: no scan has reported on part %d", ErrIncomplete, lost)
	}
	j.Parts = parts
	return nil
}

// join adds what other processes have observed of some indices.
func (b *build) join(observed map[string]json.RawMessage) error {
	for _, name := range slices.Sorted(maps.Keys(observed)) {
		x, err := b.index(name)
		if err != nil {
			return err
		}
		if err := x.inference(0, b.config.Mapping).JoinJSON(observed[name]); err != nil {
			return err
		}
	}
	return nil
}

func (j *Job) digest() (d digest) {
	for _, part := range j.Parts {
		var next digest
		copy(next[:], part.Digest)
		d = chain(d, next)
	}
	return d
}

// open returns the build of a settled job, with its indices.
func (j *Job) open(ctx context.Context) (*build, context.Context, []*index, error) {
	if j.Lease.ID == "" || j.Reducers == 0 {
		return nil, nil, nil, errors.New("the plan has not been settled")
	}
	b, ctx, err := j.newBuild(ctx)
	if err != nil {
		return nil, nil, nil, err
	}
	var indices []*index
	if err = b.join(j.Indices); err == nil {
		indices, err = b.settleAll()
	}
	if err != nil {
		b.close()
		return nil, nil, nil, err
	}
	return b, ctx, indices, nil
}

// inputsBefore returns the names of the inputs of the first parts, as the notes of records number them.
func (j *Job) inputsBefore(part int) (inputs []string) {
	for _, p := range j.Parts[:part] {
		inputs = append(inputs, p.Inputs...)
	}
	return inputs
}
