package cluster

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/login"
)

// DefaultTimeout is how long one request may take, unless [Options] says otherwise.
const DefaultTimeout = 2 * time.Minute

// maxIdle is how many connections are kept for the requests that run side by side.
const maxIdle = 256

// Options say where a cluster is and how to log in.
type Options struct {
	// URL is http[s]://[USER:PASSWORD@]HOST[:PORT][/PREFIX]/[INDEX]. A path's last part names an
	// index, so a proxy's prefix alone needs its final slash.
	URL string
	// Username and Password each take the place of the one in the URL.
	Username, Password string
	// APIKey is an encoded key, or ID:KEY.
	APIKey string
	// SigV4 is the AWS service to sign requests for, es or aoss, with the process's AWS credentials.
	// Region defaults to that in the host's name, or else to the process's.
	SigV4, Region string
	// CAFile holds PEM certificates to trust instead of the system's.
	CAFile string
	// Timeout bounds each request.
	Timeout time.Duration
}

// parseURL never quotes text that it cannot parse, because a password may be anywhere in it.
func parseURL(text string) (*url.URL, error) {
	if !strings.Contains(text, "://") && !strings.Contains(text, "@") {
		text = "http://" + text
	}
	_, rest, _ := strings.Cut(text, "://")
	_, path, _ := strings.Cut(rest, "/")
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" ||
		strings.ContainsAny(text, "?#") || strings.Contains(path, "@") {
		return nil, errors.New("the cluster's URL must look like http[s]://[USER:PASSWORD@]HOST[:PORT][/INDEX], " +
			"with any of / ? # @ % inside a part percent-encoded")
	}
	return u, nil
}

// credentials takes from the URL what the options lack.
func (o Options) credentials(inURL *url.Userinfo) login.Credentials {
	password, _ := inURL.Password()
	return login.Credentials{User: cmp.Or(o.Username, inURL.Username()), Password: cmp.Or(o.Password, password), APIKey: o.APIKey}
}

func (o Options) httpClient(scheme string) (*http.Client, error) {
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute, MaxIdleConnsPerHost: maxIdle,
		DisableCompression: true, // gzip costs a server more than it takes to make the reply
	}
	if o.CAFile != "" {
		if scheme != "https" {
			return nil, errors.New("a CA file needs an https URL")
		}
		pem, err := os.ReadFile(o.CAFile)
		if err != nil {
			return nil, fmt.Errorf("the CA file: %w", err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("the CA file %s holds no PEM certificate", o.CAFile)
		}
	}
	return &http.Client{
		Transport: transport,
		Timeout:   cmp.Or(o.Timeout, DefaultTimeout),
		// A redirect would turn a POST into a GET, or take the credentials elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}
