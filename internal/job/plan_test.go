package job

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/input"
	"github.com/shardsmith/shardsmith/snapshot"
)

func TestAnyDamageToAPlanIsNamed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "plan.json")
	read := func(text []byte) (*Plan, error) {
		expect.Success(t, os.WriteFile(path, text, 0o600))
		return ReadPlan(path)
	}
	plan := &Plan{Job: &snapshot.Job{Parts: make([]snapshot.ScannedPart, 1)}, Repo: `<a>,"checksum":`, Splits: [][]input.Split{{{Size: 100}}}}
	indented, err := json.MarshalIndent(plan, "", "  ")
	expect.Success(t, err)
	if got, err := read(indented); err != nil || got.Repo != plan.Repo {
		t.Fatalf("got %+v, %v", got, err)
	}
	whole, err := json.Marshal(plan)
	expect.Success(t, err)
	for at := range whole {
		flipped := slices.Clone(whole)
		flipped[at] ^= 1 << (at % 8)
		for _, damaged := range [][]byte{flipped, whole[:at]} {
			_, err := read(damaged)
			expect.Error(t, err, path)
		}
	}
}
