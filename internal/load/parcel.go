package load

import (
	"sync"

	"github.com/shardsmith/shardsmith/internal/bulk"
	"github.com/shardsmith/shardsmith/snapshot"
)

// parcel holds copies of the records of one request.
type parcel struct {
	text      []byte
	documents []document
}

var parcels sync.Pool

// newParcel returns one that will hardly have to grow, if the batches are of a usual size.
func (l *loader) newParcel() *parcel {
	if p, ok := parcels.Get().(*parcel); ok {
		return p
	}
	return &parcel{make([]byte, 0, min(l.BatchBytes, DefaultBatchBytes)*9/8), make([]document, 0, min(l.parcelSize, DefaultBatchSize))}
}

type document struct {
	target               *target
	place                snapshot.Place
	id, key, source, end int // in the parcel's text
	version, nanos       int64
	hasID, hasVersion    bool
	// overwrites says that no record of its index had a version so far, so it replaces any document.
	overwrites bool
}

func (p *parcel) add(t *target, id *snapshot.Identity, place snapshot.Place) {
	d := document{target: t, place: place, version: id.Version, nanos: id.Nanos, hasID: id.HasID, hasVersion: id.HasVersion, overwrites: !t.versioned}
	d.id, p.text = len(p.text), append(p.text, id.ID...)
	d.key, p.text = len(p.text), append(p.text, id.RoutingKey...)
	d.source, p.text = len(p.text), append(p.text, id.Source...)
	d.end = len(p.text)
	p.documents = append(p.documents, d)
}

func (p *parcel) release() {
	p.text, p.documents = p.text[:0], p.documents[:0]
	parcels.Put(p)
}

func (p *parcel) action(d *document) bulk.Action {
	id := p.text[d.id:d.key]
	return bulk.Action{
		Index: d.target.Name, ID: id, Routing: d.target.strategy.Routing(id, p.text[d.key:d.source]),
		Versioning: bulk.ExternalGTE, Version: d.version, Source: p.text[d.source:d.end],
	}
}

// record returns one that a load with the same options turns into the same document.
func (p *parcel) record(d *document, defaultIndex string) snapshot.Record {
	r := snapshot.Record{Source: p.text[d.source:d.end], ID: string(p.text[d.id:d.key]), Routing: string(p.text[d.key:d.source]), Hit: true, Place: d.place}
	if d.target.Name != defaultIndex {
		r.Index = d.target.Name
	}
	if d.hasVersion {
		r.Version = new(d.version)
	}
	return r
}
