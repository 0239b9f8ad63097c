package snapshot

import (
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// lineage describes an index whose mapping has grown from explicit to settled.
func (o *Options) lineage(explicit, settled *mapping.Mapping) repository.Lineage {
	l := repository.Lineage{Stream: o.Stream, Versions: o.versionScheme(), RoutingField: o.RoutingField}
	for _, f := range settled.Fields("*") {
		if f.Metadata || f.IsAlias() || f.Parent != "" || explicit.Field(f.Path) != nil {
			continue
		}
		if l.Inferred == nil {
			l.Inferred = map[string]string{}
		}
		l.Inferred[f.Path] = f.Type
	}
	return l
}

func (o *Options) versionScheme() repository.VersionScheme {
	switch {
	case o.VersionField != "":
		return repository.FieldVersions(o.VersionField)
	case o.Stream != nil:
		return repository.OffsetVersions
	}
	return ""
}

// storedVersion returns the version of a record's document. Under offsets, a record's own version
// only chooses among those of its id: stored, it could make a replayed update look stale.
func (o *Options) storedVersion(own int64) int64 {
	if o.Stream != nil && o.VersionField == "" {
		return 1
	}
	return own
}
