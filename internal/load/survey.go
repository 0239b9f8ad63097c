package load

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/snapshot"
)

// lookAheadBatches is how much of an input that cannot be read again is held back after a record with a new field.
const lookAheadBatches = 16

// lookAhead is the records that wait for their fields to be typed.
type lookAhead struct {
	held  []snapshot.Record
	bytes int
	// surveyed says that the records which are being dealt have been looked at.
	surveyed bool
}

// meetNewField sees to it that a record's fields are mapped before it is dealt.
func (d *dealer) meetNewField(ctx context.Context, r *snapshot.Record) error {
	if d.Again == nil {
		return d.hold(ctx, r)
	}
	slow := time.AfterFunc(2*time.Second, func() { d.Note("Reading all of the input first, to find the types of its new fields.") })
	err := d.survey(ctx, d.Again(ctx), true)
	if slow.Stop(); err != nil {
		return err
	}
	d.surveyed = true
	return d.add(ctx, r)
}

func (d *dealer) hold(ctx context.Context, r *snapshot.Record) error {
	own := *r
	own.Source = bytes.Clone(r.Source)
	own.ID, own.Index, own.Routing, own.Type = strings.Clone(r.ID), strings.Clone(r.Index), strings.Clone(r.Routing), strings.Clone(r.Type)
	if r.Version != nil {
		own.Version = new(*r.Version)
	}
	d.held, d.bytes = append(d.held, own), d.bytes+len(own.Source)
	if len(d.held)/lookAheadBatches < d.BatchSize && d.bytes/lookAheadBatches < d.BatchBytes {
		return nil
	}
	return d.release(ctx, false)
}

// release deals the records that are held.
func (d *dealer) release(ctx context.Context, atEnd bool) error {
	held := d.held
	if held == nil {
		return nil
	}
	d.lookAhead = lookAhead{surveyed: true}
	defer func() { d.surveyed = false }()
	err := d.survey(ctx, func(yield func(snapshot.Record, error) bool) {
		for i := 0; i < len(held) && yield(held[i], nil); i++ {
		}
	}, atEnd)
	for ; len(held) > 0 && err == nil; held = held[1:] {
		err = d.add(ctx, &held[0])
	}
	d.read += int64(len(held))
	return err
}

// survey adds the new fields of some records to their indices. What is wrong with the records shows when they are dealt.
func (d *dealer) survey(ctx context.Context, records iter.Seq2[snapshot.Record, error], seesAll bool) error {
	ordinal, bad := int64(0), 0
	for r, err := range records {
		if ordinal++; ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil || bad > d.MaxErrors && d.MaxErrors >= 0 { // so the load will end here
			seesAll = false
			break
		}
		id, err := d.identifier.Identify(&r)
		if err != nil {
			bad++
			continue
		}
		t, err := d.targetOf(ctx, &r, id.Index)
		if errors.As(err, new(badName)) || errors.Is(err, snapshot.ErrNoIndex) {
			bad++
			continue
		} else if err != nil {
			return err
		}
		if f := t.fields; f.take(d.identifier) && f.lackSome(&id) {
			f.inference.Observe(f.parser, mapping.Place{Ordinal: ordinal, Input: r.Place.Input, Line: r.Place.Line})
			f.observed = true
		}
	}
	for _, t := range d.opened {
		if t.fields != nil && t.fields.observed {
			if err := d.addFields(ctx, t.fields, seesAll); err != nil {
				return err
			}
		}
	}
	return nil
}
