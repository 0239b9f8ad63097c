package export

import (
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
)

func TestAConfigLeavesOutWhatOnlyItsClusterKnows(t *testing.T) {
	config, err := configOf("x", []byte(`{"settings":{"index":{"replication":{"async":"true"},"blocks":{"write":"true"},"refresh_interval":"5s"}}}`), 0)
	expect.Success(t, err)
	if s := config.Settings; s["index.replication.async"] != nil || s["index.blocks.write"] != nil || s["index.refresh_interval"] != "5s" {
		t.Errorf("got %v", s)
	}
}
