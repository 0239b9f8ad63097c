package s3

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func TestOnlyLoopbackIsKnown(t *testing.T) {
	client, err := New("bucket", "", Options{}).client()
	expect.Success(t, err)
	options := client.Options()
	if endpoint := aws.ToString(options.BaseEndpoint); !strings.HasPrefix(endpoint, "http://127.0.0.1:") || !options.UsePathStyle {
		t.Errorf("the endpoint is %q", endpoint)
	}
}
