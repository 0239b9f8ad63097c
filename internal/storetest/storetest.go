// Package storetest answers: how does a test get a place of its own in a real S3 or HDFS?
package storetest

import (
	"crypto/rand"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"
)

// The credentials and the bucket of tools/seaweedfs.
const (
	AccessKey = "shardsmith"
	SecretKey = "shardsmith-secret"
	Bucket    = "shardsmith"
)

// Main is the TestMain of each package that can open an s3:// location or sign a request. Whatever the
// environment says, its tests and their processes then know only static credentials, and an endpoint
// on loopback that refuses everything.
func Main(m *testing.M) {
	refuser := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	defer refuser.Close()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range Variables(refuser.URL) {
		_ = os.Setenv(name, value) // which fails only for a malformed name
	}
	m.Run()
}

// Variables point a process at one endpoint for all of AWS, with static credentials.
func Variables(endpoint string) map[string]string {
	return map[string]string{
		"AWS_ENDPOINT_URL": endpoint, "AWS_ENDPOINT_URL_S3": endpoint, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "false",
		"AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": AccessKey, "AWS_SECRET_ACCESS_KEY": SecretKey, "AWS_SESSION_TOKEN": "", "AWS_PROFILE": "",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	}
}

// UseEndpoint sets the [Variables] for one test. The endpoint must be on loopback.
func UseEndpoint(t testing.TB, endpoint string) {
	if u, err := url.Parse(endpoint); err != nil || u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback() {
		t.Fatalf("the endpoint %q is not a URL on loopback", endpoint)
	}
	for name, value := range Variables(endpoint) {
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
