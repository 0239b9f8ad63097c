//go:build servers

package mapping_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/oracle"
)

func TestServersRefuseTheSameConfigs(t *testing.T) {
	oracle.Each(t, func(t *testing.T, s oracle.Server) {
		index := fmt.Sprintf("/mapping-%d-invalid", os.Getpid())
		for config := range invalidConfigs {
			if status, _ := s.Try(t, "PUT", index, config); status < 300 {
				s.Do(t, "DELETE", index, nil, nil)
				if dialectOf(s) == mapping.OpenSearch {
					t.Errorf("the server accepts %s", config)
				}
			}
		}
	})
}

func TestConfigSurvivesAServer(t *testing.T) {
	oracle.Each(t, func(t *testing.T, s oracle.Server) {
		_, pasted := s.Try(t, "GET", "/"+createIndex(t, s, "full", mustConfig(t, fullConfig, dialectOf(s))), nil)
		config := mustConfig(t, string(pasted), dialectOf(s))
		delete(config.Aliases, "mine") // it has a write index already
		createIndex(t, s, "pasted", config)
	})
}

// TestServersKnowOurSettings tries the settings in the tables with values that pass our check.
func TestServersKnowOurSettings(t *testing.T) {
	values := strings.Fields(`-1 0 1 2 5 50 100 0.5 true false 100ms 30s 100b 512mb 0-all all async none warn _none
		lz4 zlib niofs mmapfs SEGMENT DOCUMENT tiered log_byte_size primaries checksum auto standard`)
	oracle.Each(t, func(t *testing.T, s oracle.Server) {

		for _, name := range mapping.KnownSettings(dialectOf(s)) {
			// The test distribution has no lifecycles, and a simulated index has no replicas.
			if strings.HasPrefix(name, "lifecycle.") || name == "write.wait_for_active_shards" {
				continue
			}
			for _, v := range values {
				body := setting(fmt.Sprintf(`%q:%q`, name, v))
				if _, err := mapping.ParseConfig([]byte(body), mapping.Options{Dialect: dialectOf(s)}); err != nil {
					continue
				}
				if status, reply := s.Try(t, "POST", "/_index_template/_simulate", `{"index_patterns":["mapping-simulated"],"priority":7,"template":`+body+`}`); status >= 300 {
					t.Errorf("%s: %.300s", body, reply)
				}
				if !oracle.Full() {
					break
				}
			}
		}
	})
}
