package cluster

import (
	"strings"
	"testing"
)

func TestBadCommandsAreRefusedByName(t *testing.T) {
	for command, want := range map[string]string{
		`{"allocate":{}}`: "allocate] is unknown",
		`{"move":{"index":"x","shard":0,"from_node":"a"}}`:                                       "lacks [to_node]",
		`{"move":{"index":"x","shard":0,"node":"a"}}`:                                            "node] is unknown",
		`{"allocate_empty_primary":{"index":"x","shard":0,"node":"a","accept_data_loss":false}}`: "[accept_data_loss] to true",
	} {
		if _, err := readOrders([]byte(`{"commands":[` + command + `]}`)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, not %q", command, err, want)
		}
	}
}

func FuzzReadOrders(f *testing.F) {
	f.Add(`{"commands":[{"allocate_stale_primary":{"index":"x","shard":0,"node":"a","accept_data_loss":true}}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		orders, err := readOrders([]byte(body))
		for _, o := range orders {
			if err == nil && (commandKeys[o.kind] == nil || strings.HasSuffix(o.kind, "_primary") && !o.flag) {
				t.Errorf("%+v has passed", o)
			}
		}
	})
}
