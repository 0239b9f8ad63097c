package index

import (
	"cmp"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/fault"
)

// grow replaces old by the mapping that the first of some steps needs. Each new mapping costs a sync and a segment,
// so it also gets the fields of the steps that follow.
func (w *writer) grow(old, needed *mapping.Mapping, steps []step) error {
	ahead, _ := grownFor(old, steps) // a document that fails here does so again in its turn
	return w.opts.Mappings.CompareAndSwap(w.ctx, old, cmp.Or(ahead, needed))
}

func grownFor(m *mapping.Mapping, steps []step) (grown *mapping.Mapping, err error) {
	defer fault.Contain(&err, "a normalizer")
	var arrivals []mapping.Arrival
	for i := range steps {
		if op := &steps[i].op; op.Kind == IndexOperation {
			arrivals = append(arrivals, mapping.Arrival{Source: op.Source, Meta: metaOf(op, []byte(op.ID+op.Routing)), Numbers: steps[i].numbers()})
		}
	}
	return m.GrownFor(arrivals), nil
}
