package repository

import (
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
)

func TestSnapshotsOfOneTickKeepTheirOrder(t *testing.T) {
	r := reader{root: &root{
		Snapshots: []rootSnapshot{{UUID: "d", End: 400}, {UUID: "c", End: 200}, {UUID: "a", End: 200}, {UUID: "b", End: 200}},
		Indices:   map[string]rootIndex{"x": {Snapshots: []string{"a", "b", "c"}}, "y": {Snapshots: []string{"c", "d"}}},
	}}
	expect.Success(t, r.sortByTime(t.Context()))
	var order string
	for _, s := range r.Snapshots {
		order += s.UUID
	}
	if order != "abcd" {
		t.Errorf("got %s", order)
	}
}
