//go:build servers

package conformance

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/snapshot"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// pair is a restored index and the server's own index of the same documents.
type pair struct {
	trial
	ours, theirs string
	built        repository.IndexManifest
	reworded     object // the final mapping in the server's words
	docs         []document
	except       []string // lines of the dumps that are known to differ
	searches     []object // to compare, beside those that follow from the mapping
}

// primaryTerms differ between indices that are written to before and after a restore.
var primaryTerms = []string{`value "_primary_term"`}

// pair restores one index of a snapshot, and has the server index docs under its final config.
func (t trial) pair(manifest *snapshot.Manifest, index int, docs []document) *pair {
	t.Helper()
	p := &pair{trial: t, built: manifest.Indices[index], docs: docs}
	p.ours = t.restore(manifest.Snapshot, p.built.Name)
	p.theirs = t.create(p.built.Config)
	p.reworded = t.mapping(p.theirs)
	// Elasticsearch has kept _ignored and sorted by integers otherwise since the version that our Lucene 9 snapshots claim.
	// Only a restore gives an index of that version, so the server fills an empty one.
	sorted := strings.Contains(string(p.built.Config), `"index.sort.field"`)
	if t.server.Product == "elasticsearch" && !manifest.Target.Layout().IgnoredColumn && (sorted || t.count(p.ours+"/_count?q=_ignored:*") > 0) {
		empty := t.build(nil, snapshot.Options{Config: p.built.Config, Target: manifest.Target})
		p.theirs, p.except = t.restore(empty.Snapshot, empty.Indices[0].Name), primaryTerms
	}
	for i, refusal := range t.load(p.theirs, docs) {
		if refusal != "" {
			t.Fatalf("the server refuses %.1000s\n%s", docs[i].source, refusal)
		}
	}
	t.merge(p.theirs)
	return p
}

func (p *pair) compare() {
	p.compareContent("restored")
	p.compareCounts()
	p.compareSize()
	p.compareSearches()
	p.compareGets()
	p.write()
	p.except = primaryTerms
	p.compareContent("after writes and a merge")
	p.compareGets()
	p.snapshot()
}

func (p *pair) compareContent(when string) {
	p.checkMappings(when)
	ours, theirs := p.server.ShardDirs(p, p.ours), p.server.ShardDirs(p, p.theirs)
	if len(ours) != len(theirs) {
		p.Fatalf("%d shards, want %d", len(ours), len(theirs))
	}
	oracle.CheckIndex(p, p.server, ours...)
	for shard := range ours {
		if diff := oracle.DiffShards(p, p.server, ours[shard], theirs[shard], p.except...); diff != "" {
			p.Fatalf("%s, shard %d differs:\n%.12000s\nconfig: %s", when, shard, diff, p.built.Config)
		}
	}
}

// checkMappings checks that both indices still have the final mapping. If the server had to add a
// field, that mapping lacked it. A server rewords a mapping that it is sent, but not one that it restores.
func (p *pair) checkMappings(when string) {
	var config struct{ Mappings object }
	if err := json.Unmarshal(p.built.Config, &config); err != nil {
		p.Fatal(err)
	}
	for _, index := range []string{p.ours, p.theirs} {
		if now := p.mapping(index); diffJSON(now, config.Mappings) != "" {
			if diff := diffJSON(now, p.reworded); diff != "" {
				p.Errorf("%s, %s does not have the final mapping, at %s", when, index, diff)
			}
		}
	}
}

// compareCounts holds the manifest against the server's own index.
func (p *pair) compareCounts() {
	if int(p.built.Documents) != len(p.docs) {
		p.Errorf("the manifest has %d documents, want %d", p.built.Documents, len(p.docs))
	}
	for shard, built := range p.built.Shards {
		if want := p.count(fmt.Sprint(p.theirs, "/_count?preference=_shards:", shard)); int(built.Documents) != want {
			p.Errorf("the manifest has %d documents in shard %d, want %d", built.Documents, shard, want)
		}
	}
}

func (p *pair) compareSize() {
	const (
		maxRatio   = 1.05
		meaningful = 100_000 // bytes a shard; below it, headers and chance decide
	)
	ours, theirs := p.size(p.ours), p.size(p.theirs)
	ratio := float64(ours) / float64(theirs)
	p.Logf("%d documents take %d bytes, %.3f times the server's %d", len(p.docs), ours, ratio, theirs)
	if theirs >= meaningful*len(p.built.Shards) && ratio > maxRatio {
		p.Errorf("the index is %.3f times the size of the server's, want at most %v", ratio, maxRatio)
	}
}

// size returns the bytes in an index's segments, of which each shard must have at most one.
func (p *pair) size(index string) (bytes int) {
	var reply struct {
		Indices map[string]struct {
			Shards map[string][]struct {
				Segments map[string]struct {
					Bytes  int `json:"size_in_bytes"`
					Search bool
				}
			}
		}
	}
	p.do("GET", "/"+index+"/_segments", nil, &reply)
	for shard, copies := range reply.Indices[index].Shards {
		count := 0
		for _, segment := range copies[0].Segments {
			if segment.Search {
				count, bytes = count+1, bytes+segment.Bytes
			}
		}
		if count > 1 {
			p.Errorf("shard %s of %s has %d segments", shard, index, count)
		}
	}
	return bytes
}

// targets returns the documents that are fetched, and then updated, deleted and overwritten in turn.
func (p *pair) targets() []document { return spread(p.docs, 30) }

func (p *pair) compareGets() {
	var wanted []object
	for _, d := range p.targets() {
		wanted = append(wanted, object{"_id": d.id, "stored_fields": []string{"*"}, "_source": true})
		if d.routing != "" {
			wanted[len(wanted)-1]["routing"] = d.routing
		}
	}
	if len(wanted) == 0 {
		return
	}
	get := func(index string) []object {
		var reply struct{ Docs []object }
		p.do("POST", "/"+index+"/_mget", object{"docs": wanted}, &reply)
		for _, doc := range reply.Docs {
			for _, own := range []string{"_index", "_seq_no", "_primary_term"} {
				delete(doc, own)
			}
		}
		return reply.Docs
	}
	ours := get(p.ours)
	if ours[0]["found"] != true {
		p.Errorf("get: %s", encode(ours[0]))
	}
	if diff := diffJSON(ours, get(p.theirs)); diff != "" {
		p.Errorf("gets differ at %s", diff)
	}
}

// write makes the same changes to both indices, and merges them. A field whose schema is not the
// server's own shows only now, when the server writes to it.
func (p *pair) write() {
	var body strings.Builder
	for i, d := range p.targets() {
		switch i % 3 {
		case 0:
			body.WriteString(d.action("update") + `{"doc":{},"detect_noop":false}` + "\n")
		case 1:
			body.WriteString(d.action("delete"))
		case 2:
			d.version = 0
			body.WriteString(d.action("index") + d.source + "\n")
		}
	}
	for i, d := range coverFields(p.docs) {
		d.id = fmt.Sprint("added-", i)
		body.WriteString(d.action("create") + d.source + "\n")
	}
	if len(p.docs) == 0 {
		body.WriteString(newDocument("added", "").action("create") + "{}\n")
	}
	ours, theirs := p.bulk(p.ours, body.String()), p.bulk(p.theirs, body.String())
	for i, failure := range ours {
		// An update respells the numbers in the source, and a date format may refuse the result.
		isUpdate := i < len(p.targets()) && i%3 == 0
		if failure != "" && (!isUpdate || theirs[i] == "") || failure == "" && theirs[i] != "" {
			p.Fatalf("write %d failed with %q, and on the server's own index with %q", i, failure, theirs[i])
		}
	}
	p.merge(p.ours)
	p.merge(p.theirs)
}

// coverFields chooses documents so that each field gets several values of each JSON type that it has.
func coverFields(docs []document) (cover []document) {
	const enough = 5
	seen := map[string]int{}
	for _, d := range docs {
		needed := false
		d.leaves(func(path string, value any) {
			key := fmt.Sprintf("%s %T", path, value)
			seen[key]++
			needed = needed || seen[key] <= enough
		})
		if needed {
			cover = append(cover, d)
		}
	}
	return cover
}

// snapshot has the server take its own snapshot of the restored index.
func (p *pair) snapshot() {
	var reply struct {
		Snapshot struct {
			State    string
			Failures any
		}
	}
	p.do("PUT", p.register(p.server.RepoDir(p), false)+"/again?wait_for_completion=true",
		object{"indices": p.ours, "include_global_state": false}, &reply)
	if reply.Snapshot.State != "SUCCESS" {
		p.Errorf("a new snapshot ended as %s: %s", reply.Snapshot.State, encode(reply.Snapshot.Failures))
	}
}
