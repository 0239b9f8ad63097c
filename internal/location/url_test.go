package location

import (
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]URL{
		"s3://bucket":             {S3, "bucket", ""},
		"S3A://my.bucket/a b/%2/": {S3, "my.bucket", "a b/%2"},
		"hdfs:///data":            {HDFS, "", "data"},
		"hdfs://[::1]:9000/a/b":   {HDFS, "[::1]:9000", "a/b"},
	} {
		if got, err := Parse(text); err != nil || got != want {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
	for text, mention := range map[string]string{
		"gs://b": "gs:// is not supported", "s3:///a": "bucket's name", "s3://host:9000/b": "AWS_ENDPOINT_URL_S3", "s3://key:secret/x@b": "bucket's name",
		"hdfs://me:secret@host/a": "HADOOP_USER_NAME", "s3://b/a/../c": `".."`, "s3://b//a": "empty", "hdfs://h/.": `"."`,
	} {
		_, err := Parse(text)
		if expect.Error(t, err, mention); strings.Contains(err.Error(), "secret") {
			t.Error(err)
		}
	}
}

func TestAURLThatLacksASlashIsNoFolder(t *testing.T) {
	for _, text := range []string{"s3:/bucket/a", "S3A:/bucket", "hdfs:/data"} {
		_, err := Open(text)
		expect.Error(t, err, "lacks a slash")
	}
	for _, folder := range []string{"C:/data", "./s3:/a", "s3"} {
		if IsURL(folder) {
			t.Errorf("%s is taken for a URL", folder)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("s3://bucket/a/b/")
	f.Add("hdfs://host:1/a=1/b c")
	f.Fuzz(func(t *testing.T, text string) {
		u, err := Parse(text)
		if again, _ := Parse(u.String()); err == nil && (again != u || !(URL{u.Scheme, u.Host, ""}).Holds(u)) {
			t.Errorf("%+v reads back as %+v", u, again)
		}
	})
}
