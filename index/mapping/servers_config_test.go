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

// TestServersKnowOurSettings tries every setting in the tables with each value that passes our check.
func TestServersKnowOurSettings(t *testing.T) {
	values := []string{"-1", "0", "1", "2", "5", "50", "100", "0.5", "true", "false", "100ms", "30s", "100b", "512mb", "0-all", "all", "async", "none", "warn"}
	oracle.Each(t, func(t *testing.T, s oracle.Server) {

		for _, name := range mapping.KnownSettings(dialectOf(s)) {
			if strings.HasPrefix(name, "lifecycle.") { // the test distribution lacks that module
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
