package lifecycle

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/meta"
)

func TestAgeCountsFromARolloverInTheMillisecondOfCreation(t *testing.T) {
	created := time.UnixMilli(5000).Add(300 * time.Microsecond)
	for noted, want := range map[string]time.Time{`{"time":5000}`: time.UnixMilli(5000), `{"time":4999}`: created} {
		x := &meta.Index{Created: created, Config: new(mapping.Config), Rollovers: map[string]json.RawMessage{"a": []byte(noted)}}
		m := &managed{Index: x}
		if got, err := m.findOrigin(); err != nil || !got.Equal(want) {
			t.Errorf("with the rollover %s the age counts from %v, not %v: %v", noted, got, want, err)
		}
	}
}
