// Package repository answers: how do a shard's files become a snapshot that a cluster restores?
//
// A repository has the layout that OpenSearch and Elasticsearch use, and a manifest of ours for
// each snapshot, which servers ignore:
//
//	index-N                       generation N of the root; the highest one counts
//	index.latest                  N, as 8 big-endian bytes
//	shardsmith-SNAPSHOT.manifest  the [Manifest]
//	shardsmith-OWNER.lease        the [Lease] of an unfinished build
//	shardsmith-ID.note            what that build needs to resume
//	snap-SNAPSHOT.dat             the snapshot's name, state and indices
//	meta-SNAPSHOT.dat             cluster metadata, empty
//	indices/INDEX/meta-ID.dat     settings, mappings and aliases
//	indices/INDEX/SHARD/snap-SNAPSHOT.dat  the shard's files in one snapshot
//	indices/INDEX/SHARD/index-ID           the shard's files in all snapshots
//	indices/INDEX/SHARD/__ID               one Lucene file
//	indices/INDEX/SHARD/data-ID            one file of a native shard, which snapshots may share
//
// SNAPSHOT, INDEX and ID are 22 characters of base64url. The first 11 of a SNAPSHOT or an ID are
// the OWNER, which all blobs of one build share. Only index.latest is ever overwritten. A
// build writes blobs under fresh names, waits until they are durable, and then adds the next root
// generation if nobody else has. So a failure at any moment leaves the earlier snapshots whole.
package repository

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"strconv"
	"strings"
)

const (
	latestBlob     = "index.latest"
	rootPrefix     = "index-"
	manifestPrefix = "shardsmith-"
	snapshotPrefix = "snap-"
	metadataPrefix = "meta-"
	lucenePrefix   = "__"
	nativePrefix   = "data-"
	manifestSuffix = ".manifest"
	leaseSuffix    = ".lease"
	noteSuffix     = ".note"
	indicesDir     = "indices"
)

// concurrentCalls is how many small requests to a store are in flight at once.
const concurrentCalls = 16

func newID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // never fails
	return base64.RawURLEncoding.EncodeToString(id[:])
}

// indexID names an index's folder. A root has one folder for each index name, and builders that
// know nothing of each other write into it before they commit, so the id follows from the name.
// It never starts with an underscore, for which go:embed would leave the folder out.
func indexID(index string) string {
	id := hashID(index)
	if id[0] == '_' {
		return "A" + id[1:]
	}
	return id
}

// ownerLength is how much of an id names the lease under which its blob was written.
const ownerLength = 11

func ownerOf(id string) string { return id[:min(len(id), ownerLength)] }

// newOwnedID returns a fresh id with the same owner as another.
func newOwnedID(id string) string { return ownerOf(id) + newID()[ownerLength:] }

// blobPrefixes start the names of the blobs that have an id. At the top, rootPrefix starts a root instead.
var blobPrefixes = []string{manifestPrefix, snapshotPrefix, metadataPrefix, lucenePrefix, nativePrefix, rootPrefix}

// ownerOfBlob returns the owner in a blob's name without its folder, or "" if it has none.
func ownerOfBlob(name string) string {
	for _, prefix := range blobPrefixes {
		if id, ok := strings.CutPrefix(name, prefix); ok {
			return ownerOf(id)
		}
	}
	return ""
}

func hashID(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:16])
}

func rootBlob(generation int64) string  { return rootPrefix + strconv.FormatInt(generation, 10) }
func manifestBlob(uuid string) string   { return manifestPrefix + uuid + manifestSuffix }
func leaseBlob(id string) string        { return manifestPrefix + id + leaseSuffix }
func noteBlob(id string) string         { return manifestPrefix + id + noteSuffix }
func snapshotBlob(uuid string) string   { return snapshotPrefix + uuid + ".dat" }
func metadataBlob(id string) string     { return metadataPrefix + id + ".dat" }
func indexDir(index string) string      { return indicesDir + "/" + indexID(index) }
func indexBlob(index, id string) string { return indexDir(index) + "/" + metadataBlob(id) }

// shardDir is the folder of one shard.
type shardDir string

func dirOf(index string, shard int) shardDir {
	return shardDir(indexDir(index) + "/" + strconv.Itoa(shard))
}

func (d shardDir) blob(name string) string     { return string(d) + "/" + name }
func (d shardDir) snapshot(uuid string) string { return d.blob(snapshotBlob(uuid)) }
func (d shardDir) catalog(id string) string    { return d.blob(rootPrefix + id) }
