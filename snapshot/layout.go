package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/snapshot/lucene"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// writeLucene writes a shard as the target would have, and fills in the options that follow from that and from
// the config. A field that is laid out otherwise would restore, and then make every write to it fail.
func (b *build) writeLucene(ctx context.Context, dir lucene.Directory, src segment.Source, m *mapping.Mapping, opts lucene.Options) error {
	layout, sortedBy := b.Target.Layout(), firstSortField(m)
	if err := checkLayout(m, b.Target); err != nil {
		return err
	}
	opts.Format, opts.BestCompression, opts.Order, opts.Scratch = layout.Format, b.config.BestCompression, m.Order(), b.pool
	if layout.SkipIndexes {
		opts.SkipIndexes = skipIndexed(m, sortedBy)
	}
	if layout.IgnoredColumn {
		src = withIgnoredColumn(src)
	}
	if layout.ParentField != "" && sortedBy != "" {
		src, opts.ParentField = withParents(src, layout.ParentField), layout.ParentField
	}
	return lucene.Write(ctx, dir, src, opts)
}

// firstSortField returns "" for an index that is not sorted.
func firstSortField(m *mapping.Mapping) string {
	if order := m.Order(); len(order) > 0 {
		return order[0].Field.Name
	}
	return ""
}

// skipIndexed names the fields whose doc values have a skip index. The server takes "skip_list": false for no choice at all.
func skipIndexed(m *mapping.Mapping, sortedBy string) (names []string) {
	for _, f := range m.Fields("*") {
		if f.Parameter("skip_list") == "true" || f.Kind == mapping.Date && (f.Path == "@timestamp" || f.Path == sortedBy) {
			names = append(names, f.Path)
		}
	}
	return names
}

// ErrSortedTarget matches the error about a sorted index that needs the [repository.Layout.ForSorted] of its target.
var ErrSortedTarget = errors.New("the server cannot restore a sorted index in its own format")

// checkLayout refuses what the server would refuse to restore.
func checkLayout(m *mapping.Mapping, target repository.Target) error {
	if older := target.Layout().ForSorted; older != "" && len(m.Order()) > 0 {
		return fmt.Errorf("%s: %w: give the target %s", target, ErrSortedTarget, older)
	}
	if target.Layout().SkipIndexes {
		return nil
	}
	for _, f := range m.Fields("*") {
		if f.Parameter("skip_list") != "" {
			return fmt.Errorf(`field %q: "skip_list" needs the target opensearch-3.3 or later`, f.Path)
		}
	}
	return nil
}

// derivedColumn is a Source with the doc values of one field more, which follow from the rest.
type derivedColumn struct {
	segment.Source
	field  *segment.Field
	fields []*segment.Field
	derive func(*segment.Arena) (segment.Column, error)
}

// withColumn adds a field, or replaces the one of that name.
func withColumn(src segment.Source, field *segment.Field, derive func(*segment.Arena) (segment.Column, error)) *derivedColumn {
	fields := slices.DeleteFunc(slices.Clone(src.Fields()), func(f *segment.Field) bool { return f.Name == field.Name })
	fields = append(fields, field)
	slices.SortFunc(fields, func(a, b *segment.Field) int { return cmp.Compare(a.Name, b.Name) })
	return &derivedColumn{src, field, fields, derive}
}

func (s *derivedColumn) Fields() []*segment.Field { return s.fields }

func (s *derivedColumn) Column(f *segment.Field, mem *segment.Arena) (segment.Column, error) {
	if f == s.field {
		return s.derive(mem)
	}
	return s.Source.Column(f, mem)
}

func fieldNamed(src segment.Source, name string) *segment.Field {
	for _, f := range src.Fields() {
		if f.Name == name {
			return f
		}
	}
	return nil
}
