package repository

// Target is the product that restores a repository's snapshots. No format suits two of them.
type Target string

// The targets.
const (
	OpenSearch    Target = "opensearch"
	Elasticsearch Target = "elasticsearch"
	// Native is shardsmith itself. A shard is one native segment if it was built, and else the files
	// of a live shard.
	Native Target = "native"
)

// NativeFile is the name of the only file of a [Native] shard that was built.
const NativeFile = "_0.native"

// luceneVersion is the release whose format the shards have.
const luceneVersion = "9.12.0"

// versions are what a snapshot claims about its maker. They are pinned, because the version that
// created an index selects the field schema that the server expects of its segments.
type versions struct {
	snapshot     int    // the release that made the snapshot, as an id
	created      int    // index.version.created
	release      string // the snapshot's version in the root
	indexVersion int    // the same, as Elasticsearch has numbered it since 8.11
	minReader    string // the oldest Elasticsearch that can parse the root
}

const (
	openSearch2x18    = 2_18_00_99 ^ 0x08000000
	elasticsearch8x14 = 8_505_000 // the last with OpenSearch's field schema
	elasticsearch8x16 = 8_518_000 // the first with Lucene 9.12
)

var targetVersions = map[Target]versions{
	Native:     {release: string(Native)}, // which is no version, so that no server opens the repository
	OpenSearch: {snapshot: openSearch2x18, created: openSearch2x18, release: "2.18.0"},
	Elasticsearch: {
		snapshot: elasticsearch8x16, created: elasticsearch8x14,
		release: "8.11.0", indexVersion: elasticsearch8x16, minReader: "7.12.0",
	},
}
