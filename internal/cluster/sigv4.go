package cluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/shardsmith/shardsmith/internal/cloud"
)

// signer signs requests with AWS's Signature Version 4.
type signer struct {
	service, region string
	credentials     aws.CredentialsProvider
	v4              *v4.Signer
}

// managedHost finds the region in the name of a domain or a collection.
var managedHost = regexp.MustCompile(`\.([a-z]{2,}(?:-[a-z]+)+-\d+)\.(?:es\.amazonaws\.com|aoss\.amazonaws\.com|on\.aws)(?:\.cn)?$`)

// signer returns nil unless the options ask for one.
func (o Options) signer(host string, hasAuthorization bool) (*signer, error) {
	switch {
	case o.SigV4 == "" && o.Region == "":
		return nil, nil
	case o.SigV4 == "":
		return nil, errors.New("an AWS region is only for SigV4 signing: name the service too, es or aoss")
	case o.SigV4 != "es" && o.SigV4 != "aoss":
		return nil, fmt.Errorf("the service for SigV4 must be es or aoss, not %q", o.SigV4)
	case hasAuthorization:
		return nil, errors.New("SigV4 signing takes the place of a user, a password or an API key: give only one")
	}
	cfg, err := cloud.Config(context.Background())
	if err != nil {
		return nil, err
	}
	if match := managedHost.FindStringSubmatch(host); match != nil {
		cfg.Region = match[1]
	}
	s := &signer{service: o.SigV4, region: cmp.Or(o.Region, cfg.Region), credentials: cfg.Credentials, v4: v4.NewSigner()}
	if s.region == "" {
		return nil, errors.New("SigV4 signing needs a region: give --aws-region, or set AWS_REGION")
	}
	return s, nil
}

// tokenHeader holds the secret part of temporary credentials that is sent.
const tokenHeader = "X-Amz-Security-Token"

// sign asks for the credentials each time, since temporary ones are renewed during a long run.
func (s *signer) sign(request *http.Request, body []byte) error {
	credentials, err := s.credentials.Retrieve(request.Context())
	if err != nil {
		return errors.New(err.Error()) // not a passing fault of the cluster, whatever it wraps
	}
	sum := sha256.Sum256(body)
	hash := hex.EncodeToString(sum[:])
	request.Header.Set("X-Amz-Content-Sha256", hash) // which aoss demands
	return s.v4.SignHTTP(request.Context(), credentials, request, hash, s.service, s.region, time.Now())
}
