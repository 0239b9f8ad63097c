package shards

import "context"

// Upkeep is work for the copies of a shard, which is done in the order of the fields.
type Upkeep struct {
	// Merge merges down to so many Segments. With 0 it only reclaims deletes if asked to, and else what the policy would.
	Merge, OnlyDeletes bool
	Segments           int
	Commit             bool
	Refresh            Refresh
	// DropFilters empties the filter cache of what it has for the shard.
	DropFilters bool
	// OnlyPrimary leaves the replicas out.
	OnlyPrimary bool
}

// Maintain implements [Service].
func (h *Host) Maintain(ctx context.Context, id ID, work Upkeep) (copies int, err error) {
	if work.Merge {
		err = h.ForceMerge(ctx, id, work.Segments, work.OnlyDeletes)
	}
	if err == nil && work.Commit {
		err = h.Commit(ctx, id)
	}
	if err == nil {
		err = h.Show(ctx, id, work.Refresh)
	}
	if err == nil && work.DropFilters {
		err = h.use(id, h.dropFilters)
	}
	if err != nil {
		return 0, err
	}
	return 1, nil
}

func (h *Host) dropFilters(s openShard) error {
	r, err := s.Reader()
	if err != nil {
		return err
	}
	defer r.Close()
	for _, v := range r.Views() {
		h.cache.Drop(v.Segment)
	}
	return nil
}
