package stream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/shardsmith/shardsmith/internal/feed"
)

// A bolt holds so many tuples, and so many rounds' worth of their bytes. It fails further ones, since it
// must go on reading to answer heartbeats.
const (
	maxWaitingTuples = 100_000
	maxWaitingRounds = 32
)

// bolt writes the tuples that have come while it wrote the last.
type bolt struct {
	*sink
	storm  *multilang
	doc    Document
	places map[string]*boltPlace

	waitingBytes atomic.Int64
}

// boltPlace is where a name led a moment ago.
type boltPlace struct {
	*destination
	err  error
	seen time.Time
}

type waitingTuple struct {
	id json.RawMessage
	write
}

func (t *waitingTuple) size() int { return len(t.record.Key) + len(t.record.Value) + recordOverhead }

// ErrNoHandshake matches the error of [RunBolt] for input that does not come from Storm.
var ErrNoHandshake = errors.New("the first message is not Storm's handshake")

// RunBolt is a Storm multilang bolt that talks on in and out, until in or ctx ends. It acknowledges a tuple
// once its write, or its dead letter, is durable, and fails it otherwise. Versions come from a field, or
// from a tuple's offset; a tuple with neither always wins.
//
// A bolt has no position, so a promotion cannot have it catch up. It refuses an alias that [Run] feeds.
func RunBolt(ctx context.Context, in io.Reader, out io.Writer, opts Options) (Stats, error) {
	s, err := newSink(opts)
	if err != nil {
		return Stats{}, err
	}
	defer s.close()
	b := &bolt{sink: s, storm: newMultilang(in, out), places: map[string]*boltPlace{}}
	waiting := make(chan waitingTuple, maxWaitingTuples)
	var readErr error
	go func() {
		defer close(waiting)
		readErr = b.listen(waiting)
	}()
	for {
		select {
		case <-ctx.Done():
			return s.counts(), nil
		case first, open := <-waiting:
			if !open {
				return s.counts(), readErr
			}
			tuples, size := []waitingTuple{first}, first.size()
			for len(waiting) > 0 && size < s.roundBytes() {
				tuples = append(tuples, <-waiting)
				size += tuples[len(tuples)-1].size()
			}
			b.waitingBytes.Add(-int64(size))
			if err := b.process(ctx, tuples); err != nil {
				return s.counts(), err
			}
		}
	}
}

func (b *bolt) listen(waiting chan<- waitingTuple) error {
	var hello handshake
	if err := b.storm.read(&hello); err != nil {
		return fmt.Errorf("%w: %w", ErrNoHandshake, err)
	} else if hello.PIDDir == "" {
		return fmt.Errorf("%w: it has no pidDir", ErrNoHandshake)
	}
	if err := os.WriteFile(filepath.Join(hello.PIDDir, strconv.Itoa(os.Getpid())), nil, 0o666); err != nil {
		return err
	}
	err := b.storm.write(map[string]int{"pid": os.Getpid()})
	for err == nil {
		var t tuple
		switch err = b.storm.read(&t); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
		case t.Stream == "__heartbeat":
			err = b.storm.write(command{Command: "sync"})
		case t.Comp == "__system":
			err = b.storm.write(command{Command: "ack", ID: t.ID})
		default:
			w := waitingTuple{id: t.ID}
			w.record, w.Err = t.record(hello.Context.Fields[t.Comp][t.Stream])
			if len(waiting) == cap(waiting) || b.waitingBytes.Load() >= maxWaitingRounds*int64(b.roundBytes()) {
				err = b.storm.write(command{Command: "fail", ID: t.ID})
			} else {
				b.waitingBytes.Add(int64(w.size()))
				waiting <- w
			}
		}
	}
	return err
}

// process answers each tuple. It returns only the faults that would last.
func (b *bolt) process(ctx context.Context, tuples []waitingTuple) error {
	r := newRound()
	defer r.release()
	sendErr := b.send(ctx, r, tuples)
	var buryErr error
	if sendErr == nil {
		buryErr = b.bury(ctx, r.badRecords())
		b.count(r)
	}
	var answers []any
	if err := cmp.Or(sendErr, buryErr); err != nil {
		answers = append(answers, command{Command: "error", Message: err.Error()})
	}
	for i, t := range tuples {
		answer := command{Command: "ack", ID: t.id}
		if sendErr != nil || buryErr != nil && r.writes[i].Err != nil {
			answer.Command = "fail"
		}
		answers = append(answers, answer)
	}
	if err := b.storm.write(answers...); err != nil || !isLasting(sendErr) {
		return err
	}
	return sendErr
}

func (b *bolt) send(ctx context.Context, r *round, tuples []waitingTuple) error {
	if b.Index != "" {
		to, err := b.find(ctx, b.Index)
		if err != nil {
			return err
		}
		b.doc.routing = &to.Routing
	}
	for _, t := range tuples {
		r.writes = append(r.writes, t.write)
		w := &r.writes[len(r.writes)-1]
		if w.Err != nil {
			continue
		}
		w.Err = b.mapRecord(&t.record, &b.doc)
		if w.skip, w.index = b.doc.Skip, cmp.Or(b.doc.Index, b.Index); w.wanted() {
			w.Err = b.checkNamed(w.index)
		}
		if !w.wanted() {
			continue
		}
		to, err := b.find(ctx, w.index)
		if err == nil && b.doc.routing != &to.Routing { // that index may have another routing field
			b.doc.routing = &to.Routing
			w.Err = b.mapRecord(&t.record, &b.doc)
		}
		switch {
		case errors.Is(err, feed.ErrGone) || errors.Is(err, feed.ErrSeveral):
			w.Err = err
		case err != nil:
			return err
		case w.Err == nil:
			b.direct(r, w, &b.doc, to)
		}
	}
	r.cancelDeleted()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	out := &lanes{sink: b.sink, mayWrite: func(context.Context) error { return nil }}
	out.start(ctx, fail)
	out.submit(r)
	out.stop()
	return context.Cause(ctx)
}

// find returns the index that a name stands for. It creates only one that it has never seen.
func (b *bolt) find(ctx context.Context, name string) (*destination, error) {
	place := b.places[name]
	if place != nil && time.Since(place.seen) < watchEvery {
		return place.destination, place.err
	}
	index, err := b.store.Resolve(ctx, name)
	switch {
	case err != nil:
		return nil, err
	case place != nil && index.UUID == "":
		place.err, place.seen = lastingf("%s: %w", name, feed.ErrGone), time.Now()
		return nil, place.err
	case place != nil && index.UUID == place.UUID:
		place.err, place.seen = nil, time.Now()
		return place.destination, nil
	case index.UUID == "":
		if index, err = b.create(ctx, name); err != nil {
			return nil, err
		}
	}
	f, err := b.store.Read(ctx, name)
	if err != nil {
		return nil, err
	} else if f.Fed() {
		return nil, lastingf("%s is fed by the group %s, which must be its only writer", name, f.Stream.Group)
	}
	target := cmp.Or(f.Target(index.UUID), &feed.Target{Index: index.Name, UUID: index.UUID, Routing: b.ownRouting()})
	to, err := b.open(ctx, *target)
	if err == nil {
		b.places[name] = &boltPlace{destination: to, seen: time.Now()}
	}
	return to, err
}
