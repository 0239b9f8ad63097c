package shardsmith

import (
	"errors"
	"fmt"

	"github.com/shardsmith/shardsmith/index"
)

// Option adjusts one call. A call refuses an option that does not suit it. The zero Option does nothing.
type Option struct {
	kind     optionKind
	text     string
	number   int64
	revision Revision
	doc      any
}

// Routing gives the key, such as a tenant, that decides a document's shard in place of its id. Every write and get of
// the document needs the same key. A search takes any number, and visits only their shards: it must still filter.
func Routing(key string) Option { return Option{kind: routingKey, text: key} }

// StoredRouting is [Routing] for the value that a hit or a [Document] has, which a strategy has made of the key.
func StoredRouting(value string) Option { return Option{kind: routingValue, text: value} }

// IfRevision has a put, an update or a delete fail with a [*ConflictError] unless the document is still as it was at r.
func IfRevision(r Revision) Option { return Option{kind: ifRevision, revision: r} }

// ExternalVersion gives a put or a delete a version of your own, from 0 up. It fails with a [*ConflictError] unless
// that is above the document's, or that of its remembered deletion.
func ExternalVersion(version int64) Option { return Option{kind: external, number: version} }

// ExternalVersionGTE is [ExternalVersion], but also takes an equal version.
func ExternalVersionGTE(version int64) Option { return Option{kind: externalGTE, number: version} }

// RetryOnConflict has an update start again up to n times if another write comes between its reading and its writing.
func RetryOnConflict(n int) Option { return Option{kind: retry, number: int64(n)} }

// Upsert gives an update the document to create if there is none.
func Upsert(doc any) Option { return Option{kind: upsert, doc: doc} }

// DocAsUpsert has an update create its partial document if there is none.
func DocAsUpsert() Option { return Option{kind: docAsUpsert} }

// ScriptedUpsert is [Upsert], but runs the update's script on doc first.
func ScriptedUpsert(doc any) Option { return Option{kind: scriptedUpsert, doc: doc} }

// AlwaysWrite has an update make a new version even if it changes nothing.
func AlwaysWrite() Option { return Option{kind: alwaysWrite} }

// Refresh shows a write to searches before it returns. That is cheap enough for every write.
func Refresh() Option { return Option{kind: refreshNow} }

// WaitForRefresh has a write return only once a refresh that was due anyway has shown it to searches.
func WaitForRefresh() Option { return Option{kind: refreshLater} }

// optionKind is a bit for each kind of option, and so also a set of them.
type optionKind uint16

const (
	routingKey optionKind = 1 << iota
	routingValue
	ifRevision
	external
	externalGTE
	retry
	upsert
	docAsUpsert
	scriptedUpsert
	alwaysWrite
	refreshNow
	refreshLater

	anyRouting = routingKey | routingValue
	anyVersion = ifRevision | external | externalGTE
	anyUpsert  = upsert | docAsUpsert | scriptedUpsert
	anyRefresh = refreshNow | refreshLater
)

var optionNames = map[optionKind]string{
	routingKey: "Routing", routingValue: "StoredRouting", ifRevision: "IfRevision", external: "ExternalVersion",
	externalGTE: "ExternalVersionGTE", retry: "RetryOnConflict", upsert: "Upsert", docAsUpsert: "DocAsUpsert",
	scriptedUpsert: "ScriptedUpsert", alwaysWrite: "AlwaysWrite", refreshNow: "Refresh", refreshLater: "WaitForRefresh",
}

// verbs has the name and the options of each write.
var verbs = [...]struct {
	name    string
	options optionKind
}{
	index.Put:    {"Put", anyRouting | anyVersion},
	index.Create: {"Create", anyRouting},
	index.Update: {"Update", anyRouting | ifRevision | retry | anyUpsert | alwaysWrite},
	index.Delete: {"Delete", anyRouting | anyVersion},
}

func (o *Option) check(call string, allowed optionKind) error {
	switch {
	case o.kind&^allowed != 0:
		return fmt.Errorf("the option %s does not suit this %s", optionNames[o.kind], call)
	case o.kind == ifRevision && o.revision.PrimaryTerm == 0:
		return errors.New("the revision of IfRevision is empty: a Response has revisions only if the request asks for seq_no_primary_term")
	}
	return nil
}

// choices are the options of one call.
type choices struct {
	given    optionKind
	routing  string
	revision Revision
	version  int64
	retries  int
	upsert   any
}

func choose(call string, allowed optionKind, opts []Option) (c choices, err error) {
	for i := range opts {
		o := &opts[i]
		if err := o.check(call, allowed); err != nil {
			return c, err
		}
		for _, group := range [...]optionKind{anyRouting, anyVersion, anyUpsert, anyRefresh} {
			if earlier := c.given & group; earlier != 0 && o.kind&group != 0 {
				return c, fmt.Errorf("the option %s cannot follow %s in one %s", optionNames[o.kind], optionNames[earlier], call)
			}
		}
		switch c.given |= o.kind; {
		case o.kind&anyRouting != 0:
			c.routing = o.text
		case o.kind == ifRevision:
			c.revision = o.revision
		case o.kind&anyVersion != 0:
			c.version = o.number
		case o.kind == retry:
			c.retries = int(o.number)
		case o.kind&anyUpsert != 0:
			c.upsert = o.doc
		}
	}
	return c, nil
}

func (c *choices) has(kinds optionKind) bool { return c.given&kinds != 0 }
