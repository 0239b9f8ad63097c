package cluster

import (
	"context"
	"fmt"
	"strings"
)

// Info says what runs a cluster.
type Info struct {
	Product string `json:"product"` // "opensearch" or "elasticsearch"
	// Version is empty for an OpenSearch that is set to pass for Elasticsearch 7.
	Version string `json:"version"`
}

// Info asks the cluster for its product and version.
func (c *Client) Info(ctx context.Context) (Info, error) {
	var reply struct {
		Tagline string
		Version struct{ Number, Distribution string }
	}
	if err := c.Get(ctx, "/", &reply); err != nil {
		return Info{}, err
	}
	switch {
	case reply.Version.Number == "":
		return Info{}, fmt.Errorf("%s does not answer like OpenSearch or Elasticsearch: it gives no version", c)
	case reply.Version.Distribution == "opensearch":
		return Info{"opensearch", reply.Version.Number}, nil
	case strings.Contains(reply.Tagline, "OpenSearch"):
		return Info{Product: "opensearch"}, nil
	}
	return Info{"elasticsearch", reply.Version.Number}, nil
}

// Before reports whether the version is known, and older than major.minor.
func (i Info) Before(major, minor int) bool {
	var have [2]int
	if _, err := fmt.Sscanf(i.Version, "%d.%d", &have[0], &have[1]); err != nil {
		return false
	}
	return have[0] < major || have[0] == major && have[1] < minor
}

func (i Info) String() string { return strings.TrimSpace(i.Product + " " + i.Version) }
