// Package storetest answers: how does a test get a place of its own in a real S3 or HDFS?
package storetest

import (
	"crypto/rand"
	"os"
	"testing"
)

// The credentials and the bucket of tools/seaweedfs.
const (
	AccessKey = "shardsmith"
	SecretKey = "shardsmith-secret"
	Bucket    = "shardsmith"
)

// UseEndpoint points the process, and those that it starts, at one endpoint for all of AWS, with static credentials.
func UseEndpoint(t testing.TB, endpoint string) {
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": endpoint, "AWS_ENDPOINT_URL_S3": endpoint, "AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": AccessKey, "AWS_SECRET_ACCESS_KEY": SecretKey, "AWS_SESSION_TOKEN": "", "AWS_PROFILE": "",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
}

// S3 returns the URL of a new folder in the server at TEST_S3, and calls [UseEndpoint].
func S3(t testing.TB) string {
	UseEndpoint(t, required(t, "TEST_S3"))
	return "s3://" + Bucket + "/" + rand.Text()
}

// HDFS returns the URL of a new folder in the file system at TEST_HDFS.
func HDFS(t testing.TB) string {
	return "hdfs://" + required(t, "TEST_HDFS") + "/tmp/" + rand.Text()
}

func required(t testing.TB, variable string) string {
	t.Helper()
	if os.Getenv(variable) == "" {
		t.Fatalf("%s must say where a server is: see docs/testing.md", variable)
	}
	return os.Getenv(variable)
}
