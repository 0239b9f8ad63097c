//go:build servers

package conformance

import (
	"regexp"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/snapshot"
)

// aroundElasticsearchFaults respells strings that 8.19.4 and 9.1.4 damage. They leave the backslash
// of a short escape in a keyword that is read twice, and make "?" of a lone surrogate in a keyword.
var aroundElasticsearchFaults = strings.NewReplacer(`\\`, `\u005c`, `\"`, `\u0022`, `\/`, `\u002f`,
	`"\ud83d"`, `"\ufffd"`, `a\ude00b`, `a\ufffdb`)

// checkOdd is like check, for documents that may be invalid. The builder and the server must
// reject the same ones.
func (t trial) checkOdd(docs []document, opts snapshot.Options) {
	t.Helper()
	if t.server.Product == "elasticsearch" {
		for i, d := range docs {
			docs[i] = newDocument(d.id, aroundElasticsearchFaults.Replace(d.source))
		}
	}
	rejections := make([]string, len(docs))
	opts.MaxErrors = len(docs)
	opts.Reject = func(r snapshot.Rejection) error {
		rejections[r.Record.Place.Line-1] = r.Cause.Error()
		return nil
	}
	manifest := t.build(docs, opts)
	judge := t.create(manifest.Indices[0].Config)
	refusals := t.load(judge, docs)
	fields := fieldsOf(t.mapping(judge), "", "")
	lenient := strings.Contains(string(opts.Config), `"mapping.ignore_malformed":true`)

	var valid []document
	disputes := 0
	for i, d := range docs {
		switch ours, theirs := rejections[i], refusals[i]; {
		case ours == "" && theirs == "":
			valid = append(valid, d)
		case ours != "" && theirs != "", t.isDocumentedRejection(ours, fields, lenient):
		default:
			if disputes++; disputes <= 20 {
				t.Errorf("only one side rejects %.5000s\nbuilder: %.500s\n server: %s", d.source, ours, theirs)
			}
		}
	}
	if disputes > 0 {
		t.Errorf("%d disputes under %s", disputes, opts.Config)
		manifest = t.build(valid, opts) // to find what else differs
	}
	t.Logf("both accept %d of %d documents", len(valid), len(docs))
	// A refused document can leave a deleted one behind, which counts in scores. So load again.
	t.pair(manifest, 0, valid).compare()
}

var rejectedValue = regexp.MustCompile(`^field "(.*?)" \(\w+\): value (.)`)

// isDocumentedRejection reports whether docs/mappings.md lets the builder reject a value that this
// server drops. One snapshot serves OpenSearch 2 and 3, which ignore different malformed values.
func (t trial) isDocumentedRejection(rejection string, fields []field, lenientIndex bool) bool {
	match := rejectedValue.FindStringSubmatch(rejection)
	if match == nil {
		return false
	}
	at := slices.IndexFunc(fields, func(f field) bool { return f.name == match[1] })
	if at < 0 {
		return false
	}
	kind, own, isVersion2 := fields[at].kind, fields[at].params["ignore_malformed"], strings.HasPrefix(t.server.Version, "2.")
	switch {
	case t.server.Product != "opensearch": // which does not read a binary value that it will not keep
		return kind == "binary" && !fields[at].hasDocValues() && fields[at].params["store"] != true
	case kind == "binary": // whether the server's parser recovers depends on the text
		return lenientIndex
	case own == false: // version 2 lets the index setting outrank it
		return lenientIndex && isVersion2
	case own == nil && !lenientIndex:
		return false
	case rangeBounds[kind] != nil:
		return !isVersion2 && (match[2] != "{" || strings.HasSuffix(rejection, "starts after its end"))
	case match[2] == "{": // version 2 rejects it, or for scaled_float reads its members as the parent's
		return !isVersion2 || kind == "scaled_float"
	}
	return kind == "unsigned_long" && strings.HasSuffix(rejection, "is out of range") && !isVersion2
}
