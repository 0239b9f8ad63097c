package repository

import (
	"encoding/json"
	"maps"
	"strconv"

	"github.com/shardsmith/shardsmith/index/mapping"
)

// The bodies of the metadata blobs, as servers parse them. An unknown key is fatal in most.

// snapshotBody is snap-SNAPSHOT.dat at the top.
type snapshotBody struct {
	Snapshot snapshotInfo `json:"snapshot"`
}

type snapshotInfo struct {
	Name             string   `json:"name"`
	UUID             string   `json:"uuid"`
	VersionID        int      `json:"version_id"`
	Indices          []string `json:"indices"`
	State            string   `json:"state"`
	GlobalState      bool     `json:"include_global_state"`
	Start            int64    `json:"start_time"`
	End              int64    `json:"end_time"`
	TotalShards      int      `json:"total_shards"`
	SuccessfulShards int      `json:"successful_shards"`
}

// clusterBody is meta-SNAPSHOT.dat at the top.
var clusterBody = json.RawMessage(`{"meta-data":{"version":0,"cluster_uuid":"_na_"}}`)

// indexBody is an index's meta-ID.dat. Its one key is the index's name.
type indexBody map[string]indexMetadata

type indexMetadata struct {
	Version         int                          `json:"version"`
	MappingVersion  int                          `json:"mapping_version"`
	SettingsVersion int                          `json:"settings_version"`
	AliasesVersion  int                          `json:"aliases_version"`
	RoutingShards   int                          `json:"routing_num_shards"`
	State           string                       `json:"state"`
	Settings        map[string]any               `json:"settings"`
	Mappings        []map[string]json.RawMessage `json:"mappings"`
	Aliases         map[string]mapping.Alias     `json:"aliases"`
	PrimaryTerms    []int64                      `json:"primary_terms"`
	InSync          map[int][]string             `json:"in_sync_allocations"`
}

// shardBody is a shard's snap-SNAPSHOT.dat.
type shardBody struct {
	Name         string `json:"name"`
	IndexVersion int    `json:"index_version"`
	Start        int64  `json:"start_time"`
	Duration     int64  `json:"time"`
	FileCount    int    `json:"number_of_files"`
	TotalSize    int64  `json:"total_size"`
	Files        []File `json:"files"`
}

func (w *Writer) snapshotBody(m *Manifest) snapshotBody {
	info := snapshotInfo{
		Name: w.name, UUID: w.uuid, VersionID: w.claims.snapshot,
		State: "SUCCESS", Start: w.start.UnixMilli(), End: m.Time.UnixMilli(),
	}
	for _, index := range m.Indices {
		info.Indices = append(info.Indices, index.Name)
		info.TotalShards += len(index.Shards)
	}
	info.SuccessfulShards = info.TotalShards
	return snapshotBody{info}
}

func (w *Writer) indexBody(spec IndexSpec, m *Manifest) indexBody {
	aliases := map[string]mapping.Alias{}
	maps.Copy(aliases, spec.Aliases)
	// A server cannot even load metadata in which an alias is named like an index. Such an alias is
	// kept only in the manifest, for a promotion, which renames the index.
	for _, index := range m.Indices {
		delete(aliases, index.Name)
	}
	config := spec.config()
	settings := config.Settings
	if settings[replicasSetting] == nil {
		settings[replicasSetting] = "1" // the servers' default, which stored metadata must spell out
	}
	settings["index.version.created"] = strconv.Itoa(w.claims.created)
	settings["index.uuid"] = w.indexUUID(spec.Name)
	settings["index.creation_date"] = strconv.FormatInt(w.start.UnixMilli(), 10)
	settings["index.provided_name"] = spec.Name
	metadata := indexMetadata{
		Version: 1, MappingVersion: 1, SettingsVersion: 1, AliasesVersion: 1,
		RoutingShards: spec.RoutingShards, State: "open", Settings: settings,
		Mappings: []map[string]json.RawMessage{{"_doc": config.Mappings}},
		Aliases:  aliases, InSync: map[int][]string{},
	}
	for shard, r := range spec.Shards {
		metadata.PrimaryTerms = append(metadata.PrimaryTerms, max(r.PrimaryTerm, 1))
		metadata.InSync[shard] = []string{newID()}
	}
	return indexBody{spec.Name: metadata}
}

// indexUUID identifies an index as this snapshot has it, and also names its metadata blob.
func (w *Writer) indexUUID(index string) string {
	return ownerOf(w.uuid) + hashID(w.uuid + index)[ownerLength:]
}

func (w *Writer) shardBody(r Receipt) shardBody {
	return shardBody{
		Name: w.name, IndexVersion: 1, Start: w.start.UnixMilli(),
		FileCount: len(r.Files), TotalSize: totalLength(r.Files), Files: r.Files,
	}
}
