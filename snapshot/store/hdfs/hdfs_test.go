package hdfs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/shardsmith/shardsmith/internal/expect"
)

func Example() {
	fmt.Println(New("warehouse", "/search/nightly"))
	// Output: hdfs://warehouse/search/nightly
}

func configure(t *testing.T, properties map[string]string) {
	dir, text := t.TempDir(), ""
	for name, value := range properties {
		text += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>", name, value)
	}
	expect.Success(t, os.WriteFile(filepath.Join(dir, "core-site.xml"), []byte("<configuration>"+text+"</configuration>"), 0o600))
	t.Setenv("HADOOP_CONF_DIR", dir)
}

func nameService(first, second string) map[string]string {
	return map[string]string{
		"fs.defaultFS": "hdfs://pair/", "dfs.nameservices": "pair", "dfs.ha.namenodes.pair": "a,b",
		"dfs.namenode.rpc-address.pair.a": first, "dfs.namenode.rpc-address.pair.b": second,
	}
}

func TestNameNodes(t *testing.T) {
	for host, want := range map[string]string{"": "[a:1 b:2]", "pair": "[a:1 b:2]", "other": "[other:8020]", "other:9000": "[other:9000]"} {
		if got, err := nameNodes(nameService("a:1", "b:2"), host); err != nil || fmt.Sprint(got) != want {
			t.Errorf("%q: %v, %v", host, got, err)
		}
	}
	_, err := nameNodes(hadoopconf.HadoopConf{"fs.defaultFS": "viewfs://all"}, "")
	expect.Error(t, err, "fs.defaultFS")
}

func TestKerberosIsRefused(t *testing.T) {
	configure(t, map[string]string{"hadoop.security.authentication": "kerberos"})
	if _, err := New("", "/a").List(t.Context(), ""); !errors.Is(err, ErrKerberos) {
		t.Error(err)
	}
}
