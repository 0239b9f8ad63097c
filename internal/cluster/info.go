package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// ErrNoVersion matches the error for a URL whose answer is not a cluster's description.
var ErrNoVersion = errors.New("it gives no version")

// Info says what runs a cluster.
type Info struct {
	Product string `json:"product"` // "opensearch" or "elasticsearch"
	// Version is empty for an OpenSearch that is set to pass for Elasticsearch 7.
	Version string `json:"version"`
	// Shardsmith says that it is our own node, which only passes for that product.
	Shardsmith bool `json:"shardsmith,omitempty"`
}

// Info asks the cluster for its product and version.
func (c *Client) Info(ctx context.Context) (Info, error) {
	var reply struct {
		Tagline    string
		Version    struct{ Number, Distribution string }
		Shardsmith any
	}
	if err := c.Get(ctx, "/", &reply); HasStatus(err, http.StatusMethodNotAllowed) {
		return c.nodeInfo(ctx, err)
	} else if err != nil {
		return Info{}, err
	}
	switch {
	case reply.Version.Number == "":
		return Info{}, fmt.Errorf("%s does not answer like OpenSearch or Elasticsearch: %w", c, ErrNoVersion)
	case reply.Version.Distribution == "opensearch":
		return Info{"opensearch", reply.Version.Number, reply.Shardsmith != nil}, nil
	case strings.Contains(reply.Tagline, "OpenSearch"):
		return Info{Product: "opensearch"}, nil
	}
	return Info{"elasticsearch", reply.Version.Number, reply.Shardsmith != nil}, nil
}

// nodeInfo identifies an Elasticsearch that lacks the module that answers at "/", as Elastic's minimal
// distribution does. For anything else it returns rootErr.
func (c *Client) nodeInfo(ctx context.Context, rootErr error) (Info, error) {
	var reply struct {
		Nodes map[string]struct {
			Version string
			Flavor  string `json:"build_flavor"` // which OpenSearch does not have
		}
	}
	if c.Get(ctx, "/_nodes/_local/http", &reply) == nil {
		for _, node := range reply.Nodes {
			if node.Flavor != "" {
				return Info{Product: "elasticsearch", Version: node.Version}, nil
			}
		}
	}
	return Info{}, rootErr
}

// Oldest returns what [Client.Info] has, with the version of the oldest node. That differs during a rolling upgrade.
func (c *Client) Oldest(ctx context.Context, info Info) (Info, error) {
	var reply struct {
		Nodes map[string]struct{ Version string }
	}
	err := c.Get(ctx, "/_nodes/_all/http?filter_path=nodes.*.version", &reply)
	for _, node := range reply.Nodes {
		version := Info{Version: node.Version}.majorMinor()
		passesForElasticsearch := info.Product == "opensearch" && strings.HasPrefix(node.Version, "7.10.")
		if version != nil && !passesForElasticsearch && (info.Version == "" || slices.Compare(version, info.majorMinor()) < 0) {
			info.Version = node.Version
		}
	}
	return info, err
}

// majorMinor is nil if the version is unknown.
func (i Info) majorMinor() []int {
	version := make([]int, 2)
	if _, err := fmt.Sscanf(i.Version, "%d.%d", &version[0], &version[1]); err != nil {
		return nil
	}
	return version
}

// Before reports whether the version is known, and older than major.minor.
func (i Info) Before(major, minor int) bool {
	have := i.majorMinor()
	return have != nil && slices.Compare(have, []int{major, minor}) < 0
}

func (i Info) String() string {
	if i.Shardsmith {
		return "shardsmith"
	}
	return strings.TrimSpace(i.Product + " " + i.Version)
}
