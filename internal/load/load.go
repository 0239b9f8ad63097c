// Package load answers: how do records reach a live cluster, as a build would have indexed them?
//
// One goroutine identifies the records and deals them to lanes by their ids. Each lane has one request
// under way at a time, so the records of an id arrive in input order, and the cluster's own check of
// external versions picks the winner that a build picks.
package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/bulk"
	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/snapshot"
)

// The defaults of [Options].
const (
	DefaultBatchSize  = 10_000
	DefaultBatchBytes = 2 << 20
	DefaultRequests   = 4
)

// Options describe a load. All may be left out.
type Options struct {
	// Of these count Index, Config, Shards, the fields that hold metadata, the routing strategy,
	// MaxErrors and Reject. Config and Shards apply to the indices that the load creates.
	snapshot.Options

	// A request has at most BatchSize records, and ends with the first that takes it past BatchBytes.
	BatchSize, BatchBytes int
	// Requests is how many are under way at once.
	Requests int
	// Rate limits the records a second.
	Rate float64
	// Patience is as in [bulk.Sender].
	Patience time.Duration

	// OwnIndices says what becomes of records that name another index than Index.
	OwnIndices OwnIndices

	// Again, unless nil, returns the same records once more. It is called at the first that has a new field.
	Again Records

	// Task says that other processes load the same indices, so this one leaves their settings alone.
	Task bool
	// NeedIDs ends the load at a record that has no id, since its place would not be the same again.
	NeedIDs bool

	// Counted is given the counts after each request, one call at a time.
	Counted func(Counts)
	// Note is told what the user should know, from any goroutine.
	Note func(string)
}

// Counts say what became of the records. After a load without error, Read = Indexed + Superseded + Rejected.
type Counts struct {
	Read    int64 `json:"read"`
	Indexed int64 `json:"indexed"`
	// Replaced is the part of Indexed that took the place of a document, of this load or from before.
	Replaced int64 `json:"replaced"`
	// Superseded records met a higher version.
	Superseded int64 `json:"superseded"`
	Rejected   int64 `json:"rejected"`
	// Retried is how often a record had to be sent again.
	Retried int64 `json:"retried"`
}

// Result describes a load, also one that has failed.
type Result struct {
	Counts
	// Unconfirmed records were read, but the load ended before it knew their fate.
	Unconfirmed int64   `json:"unconfirmed,omitempty"`
	Indices     []Index `json:"indices"`
}

// Index is one that a load has written to.
type Index struct {
	Name    string `json:"name"`
	Created bool   `json:"created"`
}

// Records returns the input of a load, which stops waiting for more once ctx has ended.
type Records func(ctx context.Context) iter.Seq2[snapshot.Record, error]

// ErrNoID is the cause when [Options.NeedIDs] ends a load.
var ErrNoID = errors.New("the record has no id, and a repeated task might generate another")

type loader struct {
	Options
	client  *cluster.Client
	sender  bulk.Sender
	config  *mapping.UncheckedConfig
	pacer   pacer
	targets map[string]*target
	opened  []*target
	meant   map[string]cluster.Index // what Index stands for, once that matters
	fields  map[string]*fields       // by index
	dialect *mapping.Dialect         // nil until the cluster has been asked
	// parcelSize is BatchSize, or less under a rate.
	parcelSize int

	mu     sync.Mutex // also serialises the callbacks
	counts Counts
	noted  time.Time // the last retry
	// generated counts the records without an id that were new, and those that replaced a document.
	generated struct{ created, replaced atomic.Int64 }
}

func newLoader(client *cluster.Client, opts Options) (l *loader, err error) {
	l = &loader{Options: opts, client: client, targets: map[string]*target{}, fields: map[string]*fields{}, pacer: pacer{rate: opts.Rate}}
	l.BatchSize, l.BatchBytes = cmp.Or(l.BatchSize, DefaultBatchSize), cmp.Or(l.BatchBytes, DefaultBatchBytes)
	if l.Requests, l.parcelSize = cmp.Or(l.Requests, DefaultRequests), l.BatchSize; l.Rate > 0 {
		l.parcelSize = int(max(1, min(float64(l.BatchSize), l.Rate/burstsPerSecond)))
	}
	if l.Note == nil {
		l.Note = func(string) {}
	}
	l.sender.Client, l.sender.Patience, l.sender.Retrying = client, opts.Patience, l.retrying
	amendments := mapping.Options{Shards: opts.Shards}
	if opts.TypeField != "" {
		amendments.Keywords = []string{opts.TypeField}
	}
	l.config, err = mapping.ReadUnchecked(opts.Config, amendments)
	return l, err
}

// Run sends records to a cluster, and creates the indices that it lacks. Unless it is a task, it turns
// their replicas and refresh off, and at any end puts back what it or an earlier load has turned off.
func Run(ctx context.Context, client *cluster.Client, records Records, opts Options) (Result, error) {
	l, err := newLoader(client, opts)
	if err != nil {
		return Result{}, err
	}
	err = l.send(ctx, records)
	if err == nil && len(l.opened) == 0 && l.Index != "" {
		_, err = l.target(ctx, []byte(l.Index))
	}
	if replaced := l.generated.replaced.Load(); replaced > 0 && l.generated.created.Load() > 0 {
		l.Note(fmt.Sprintf("Of the records without an id, %d replaced the same content from the same place in an input of the same name. "+
			"If they are not repeats, load them again from a file with another name.", replaced))
	}
	if !l.Task {
		err = errors.Join(err, l.finish(context.WithoutCancel(ctx)))
	}
	return l.result(), err
}

// Prepare does for the index of opts what [Run] does before its first record, for the tasks that follow.
func Prepare(ctx context.Context, client *cluster.Client, opts Options) (Result, error) {
	l, err := newLoader(client, opts)
	if err != nil {
		return Result{}, err
	}
	_, err = l.target(ctx, []byte(l.Index))
	return l.result(), err
}

// Finish does what [Run] does after its last record, for the indices that a name or a pattern stands for.
func Finish(ctx context.Context, client *cluster.Client, name string) (Result, error) {
	indices, err := client.Indices(ctx, name)
	if err != nil {
		return Result{}, err
	}
	l := &loader{client: client}
	for _, name := range sortedNames(indices) {
		l.opened = append(l.opened, &target{Index: Index{Name: name}, pauses: pausesOf(map[string]cluster.Index{name: indices[name]})})
	}
	return l.result(), l.finish(ctx)
}

// send runs the lanes until the records end.
func (l *loader) send(ctx context.Context, records Records) error {
	group, lanesCtx := errgroup.WithContext(ctx)
	d := &dealer{loader: l, identifier: snapshot.NewIdentifier(l.Options.Options)}
	for range l.Requests {
		lane := l.newLane()
		d.lanes = append(d.lanes, lane)
		group.Go(func() error { return lane.run(lanesCtx) })
	}
	err := d.deal(lanesCtx, records(lanesCtx))
	return cmp.Or(group.Wait(), err)
}

func (l *loader) finish(ctx context.Context) (err error) {
	for _, t := range l.opened {
		err = errors.Join(err, t.finish(ctx, l.client))
	}
	return err
}

func (l *loader) result() Result {
	r := Result{Counts: l.counts, Indices: []Index{}}
	r.Unconfirmed = r.Read - r.Indexed - r.Superseded - r.Rejected
	for _, t := range l.opened {
		r.Indices = append(r.Indices, t.Index)
	}
	return r
}

func (l *loader) count(more Counts) {
	l.mu.Lock()
	defer l.mu.Unlock()
	c := l.counts
	l.counts = Counts{
		c.Read + more.Read, c.Indexed + more.Indexed, c.Replaced + more.Replaced,
		c.Superseded + more.Superseded, c.Rejected + more.Rejected, c.Retried + more.Retried,
	}
	if l.Counted != nil {
		l.Counted(l.counts)
	}
}

// noteInterval is how often the user hears of retries, at most.
const noteInterval = 10 * time.Second

func (l *loader) retrying(records int, cause error) {
	l.count(Counts{Retried: int64(records)})
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.noted) >= noteInterval {
		l.noted = time.Now()
		l.Note(fmt.Sprintf("Trying again after: %v", cause))
	}
}

// reject sets a record aside, and fails if that is one too many.
func (l *loader) reject(r snapshot.Rejection) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.counts.Rejected++; l.Reject != nil {
		if err := l.Reject(r); err != nil {
			return err
		}
	}
	if l.MaxErrors >= 0 && l.counts.Rejected > int64(l.MaxErrors) {
		return fmt.Errorf("more than %d bad records; the last is %w", l.MaxErrors, &r)
	}
	return nil
}
