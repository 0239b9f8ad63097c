// Package cloud answers: with which credentials, and in which region, does the process call AWS?
package cloud

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/logging"

	"github.com/shardsmith/shardsmith/internal/remote"
)

// idleConnections to one host are enough for the parallel reads and writes of a build.
const idleConnections = 64

var loaded struct {
	sync.Mutex
	variables []string
	config    *aws.Config
}

// Config returns what AWS's own tools would use: the AWS_* variables, the shared files, and the role of the
// machine or the container. It sends nothing: credentials are fetched when they are first needed. Callers
// share those and the connections for as long as the variables stay the same.
func Config(ctx context.Context) (aws.Config, error) {
	variables := slices.DeleteFunc(os.Environ(), func(v string) bool { return !strings.HasPrefix(v, "AWS_") })
	loaded.Lock()
	defer loaded.Unlock()
	if loaded.config != nil && slices.Equal(variables, loaded.variables) {
		return *loaded.config, nil
	}
	cfg, err := config.LoadDefaultConfig(ctx, config.WithLogger(logging.Nop{}))
	if err != nil {
		return cfg, fmt.Errorf("the AWS configuration: %w", err)
	}
	client, ok := cfg.HTTPClient.(*awshttp.BuildableClient) // it has AWS_CA_BUNDLE's certificates
	if !ok {
		client = awshttp.NewBuildableClient()
	}
	cfg.HTTPClient = client.WithTransportOptions(func(t *http.Transport) {
		t.DialContext, t.MaxIdleConnsPerHost = remote.Dial, idleConnections
	}).Freeze()
	cfg.Credentials = explained{cfg.Credentials}
	loaded.variables, loaded.config = variables, &cfg
	return cfg, nil
}

// explained says what to do about missing credentials, of which the SDK names only the last place it tried.
type explained struct{ aws.CredentialsProvider }

func (e explained) Retrieve(ctx context.Context) (aws.Credentials, error) {
	credentials, err := e.CredentialsProvider.Retrieve(ctx)
	if err != nil {
		err = fmt.Errorf("no AWS credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or give the machine a role (%w)", err)
	}
	return credentials, err
}
