package repository

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/snapshot/lucene"
)

// Target is who restores a snapshot: a product, or a product and its version, as in "opensearch-3.5".
// A version picks the newest format that it reads. A product alone stands for its oldest supported
// version, whose snapshots the later ones restore too. No repository suits two products.
type Target string

// The products.
const (
	OpenSearch    Target = "opensearch"
	Elasticsearch Target = "elasticsearch"
	// Native is shardsmith itself. A shard is one native segment if it was built, and else the files
	// of a live shard.
	Native Target = "native"
)

// NativeFile is the name of the only file of a [Native] shard that was built.
const NativeFile = "_0.native"

// Layout is what a server expects of the segments of an index, given the version that created it.
type Layout struct {
	Format lucene.Format
	// ParentField marks the root documents of a sorted index, unless it is empty.
	ParentField string
	// ForSorted, unless empty, is the older target that a sorted index needs, since the server restores none of its own.
	ForSorted Target
	// SkipIndexes gives one to the date @timestamp, to a date that an index is first sorted by, and where "skip_list" asks.
	SkipIndexes bool
	// IgnoredColumn gives _ignored doc values in place of stored ones.
	IgnoredColumn bool
	// IntSorts sorts an index by a field of 32-bit integers as such, and not as longs.
	IntSorts bool
}

// release is the first version of a product that takes one kind of snapshot, and what such a snapshot
// claims about its maker. The claims are pinned, because the version that created an index selects its [Layout].
type release struct {
	since [2]int // major and minor
	Layout
	snapshot     int    // the release that made the snapshot, as an id
	created      int    // index.version.created
	rootVersion  string // the snapshot's version in the root
	indexVersion int    // the same, as Elasticsearch has numbered it since 8.11
	minReader    string // the oldest Elasticsearch that can parse the root
}

func openSearchRelease(major, minor int, layout Layout) release {
	id := (major*1_000_000 + minor*10_000 + 99) ^ 0x08000000
	layout.IntSorts = true
	return release{since: [2]int{major, minor}, Layout: layout, snapshot: id, created: id, rootVersion: fmt.Sprintf("%d.%d.0", major, minor)}
}

func elasticsearchRelease(major, minor, id, created int, layout Layout) release {
	return release{
		since: [2]int{major, minor}, Layout: layout, snapshot: id, created: created,
		rootVersion: "8.11.0", indexVersion: id, minReader: "7.12.0",
	}
}

const (
	openSearchParent    = "__nested_parent"
	elasticsearchParent = "__root_doc_for_nested"
	elasticsearch8x14   = 8_505_000 // the last with OpenSearch's field schema
)

// releases lists those of each product, oldest first.
var releases = map[Target][]release{
	// Its version in the root is none, so that no server opens the repository.
	Native: {{Layout: Layout{Format: lucene.Lucene103, SkipIndexes: true, IntSorts: true}, rootVersion: string(Native)}},
	OpenSearch: {
		openSearchRelease(2, 18, Layout{Format: lucene.Lucene912}),
		openSearchRelease(3, 0, Layout{Format: lucene.Lucene101}),
		openSearchRelease(3, 1, Layout{Format: lucene.Lucene102}),
		// From 3.2 on a sorted index has a parent field, but before 3.5 none that has it can be restored.
		openSearchRelease(3, 3, Layout{Format: lucene.Lucene103, SkipIndexes: true, ForSorted: "opensearch-3.1"}),
		openSearchRelease(3, 5, Layout{Format: lucene.Lucene103, SkipIndexes: true, ParentField: openSearchParent}),
	},
	Elasticsearch: {
		elasticsearchRelease(8, 16, 8_518_000, elasticsearch8x14, Layout{Format: lucene.Lucene912}),
		elasticsearchRelease(9, 0, 9_009_000, 9_009_000, Layout{Format: lucene.Lucene101, ParentField: elasticsearchParent, IgnoredColumn: true}),
		elasticsearchRelease(9, 1, 9_033_000, 9_033_000, Layout{Format: lucene.Lucene102, ParentField: elasticsearchParent, IgnoredColumn: true, IntSorts: true}),
		elasticsearchRelease(9, 2, 9_039_000, 9_039_000, Layout{Format: lucene.Lucene103, ParentField: elasticsearchParent, IgnoredColumn: true, IntSorts: true}),
	},
}

var targetSyntax = regexp.MustCompile(`^(?:native|(?:opensearch|elasticsearch)(?:-(\d{1,3})(?:\.(\d{1,3})(?:\.\d+(?:-[\w.]+)?)?)?)?)$`)

// release returns the newest that the target has reached. A major version alone stands for its oldest.
func (t Target) release() (release, error) {
	match := targetSyntax.FindStringSubmatch(string(t))
	if match == nil {
		return release{}, fmt.Errorf("unknown target %q: use %s or %s, either with a version as in opensearch-3.5, or %s", t, OpenSearch, Elasticsearch, Native)
	}
	known := releases[t.Product()]
	major, _ := strconv.Atoi(match[1])
	minor, _ := strconv.Atoi(match[2])
	if match[1] == "" || match[2] == "" && major == known[0].since[0] {
		return known[0], nil
	}
	for _, r := range slices.Backward(known) {
		if !r.after([2]int{major, minor}) {
			return r, nil
		}
	}
	return release{}, fmt.Errorf("%s is too old: a snapshot needs %s %d.%d or later",
		strings.Replace(string(t), "-", " ", 1), t.Product(), known[0].since[0], known[0].since[1])
}

func (r release) after(version [2]int) bool { return slices.Compare(r.since[:], version[:]) > 0 }

// Check refuses a target that is unknown or too old.
func (t Target) Check() error {
	_, err := t.release()
	return err
}

// WithVersion returns the target of one version of the product t. An empty version leaves t as it is.
func (t Target) WithVersion(version string) Target {
	if version == "" {
		return t
	}
	return t + "-" + Target(version)
}

// Product returns the target without its version.
func (t Target) Product() Target {
	product, _, _ := strings.Cut(string(t), "-")
	return Target(product)
}

// Layout returns what the target expects of segments. For one that fails [Target.Check], the empty
// one included, that is the zero Layout, which is Lucene 9.12.
func (t Target) Layout() Layout {
	r, _ := t.release()
	return r.Layout
}

// LuceneMajor returns the major version of the Lucene whose files and analyzers the target has: 9 or 10.
func (t Target) LuceneMajor() int { return t.Layout().Format.Major() }

// Oldest returns the oldest version of the product that restores a snapshot for t.
func (t Target) Oldest() (major, minor int) {
	r, _ := t.release()
	return r.since[0], r.since[1]
}
