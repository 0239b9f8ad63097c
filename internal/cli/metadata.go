package cli

import "github.com/shardsmith/shardsmith/snapshot"

// metadataFlags say where records have their metadata, for every command that indexes users' files.
type metadataFlags struct {
	IDField         string `group:"Metadata" placeholder:"F" help:"The field that holds the id."`
	IndexField      string `group:"Metadata" placeholder:"F" help:"The field that names the index."`
	TypeField       string `group:"Metadata" placeholder:"F" help:"The field that holds the document's type; it becomes a keyword."`
	RoutingField    string `group:"Metadata" placeholder:"F" help:"The field that holds the routing key."`
	VersionField    string `group:"Metadata" placeholder:"F" help:"The field that holds the version, an integer or a date; the highest wins."`
	RoutingStrategy string `group:"Metadata" placeholder:"default|spread" help:"Whether a routing key has one shard, or several."`
	ShardsPerKey    int    `group:"Metadata" placeholder:"N" help:"How many shards spread gives each key."`
}

// withMetadata returns opts with the flags' values.
func (f *metadataFlags) withMetadata(opts snapshot.Options) snapshot.Options {
	opts.IDField, opts.IndexField, opts.TypeField, opts.RoutingField = f.IDField, f.IndexField, f.TypeField, f.RoutingField
	opts.VersionField, opts.RoutingStrategy, opts.ShardsPerKey = f.VersionField, f.RoutingStrategy, f.ShardsPerKey
	return opts
}

// textColumns returns the columns of tables whose cells are names.
func (f *metadataFlags) textColumns() []string {
	return []string{f.IDField, f.IndexField, f.TypeField, f.RoutingField}
}
