package server

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/common/expfmt"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/status"
	"github.com/shardsmith/shardsmith/internal/rest"
	"github.com/shardsmith/shardsmith/internal/shards"
)

// metrics has a registry of its own, so that a process may run several nodes.
type metrics struct {
	registry       *prometheus.Registry
	durations      *prometheus.HistogramVec
	received, sent prometheus.Counter
	series         sync.Map // from a seriesKey to its observer, which is quicker than asking by labels
}

type seriesKey struct {
	api    string
	status int
}

func newMetrics() *metrics {
	m := &metrics{
		registry: prometheus.NewRegistry(),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "shardsmith_http_request_duration_seconds", Help: "The time from a request's head to the end of its response.",
			Buckets: prometheus.ExponentialBuckets(100e-6, 3, 13),
		}, []string{"api", "status"}),
		received: prometheus.NewCounter(prometheus.CounterOpts{Name: "shardsmith_http_received_bytes_total", Help: "The bodies of requests, as they were sent."}),
		sent:     prometheus.NewCounter(prometheus.CounterOpts{Name: "shardsmith_http_sent_bytes_total", Help: "The bodies of responses, as they were sent."}),
	}
	m.registry.MustRegister(m.durations, m.received, m.sent,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

func (m *metrics) observe(o rest.Outcome) {
	series, known := m.series.Load(seriesKey{o.API, o.Status})
	if !known {
		series = m.durations.WithLabelValues(o.API, strconv.Itoa(o.Status))
		m.series.Store(seriesKey{o.API, o.Status}, series)
	}
	series.(prometheus.Observer).Observe(o.Took.Seconds())
	m.received.Add(float64(o.Received))
	m.sent.Add(float64(o.Sent))
}

// watch adds the metrics that are read at each scrape.
func (m *metrics) watch(n *node.Node, h *rest.Handler, c *connections) {
	gauge := func(name, help string, labels prometheus.Labels, read func() int64) {
		m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: labels},
			func() float64 { return float64(read()) }))
	}
	for _, q := range rest.Queues {
		labels := prometheus.Labels{"queue": q.String()}
		gauge("shardsmith_queue_running", "The requests that have a turn.", labels, func() int64 { return int64(h.Load(q).Running) })
		gauge("shardsmith_queue_waiting", "The requests that wait for a turn.", labels, func() int64 { return int64(h.Load(q).Waiting) })
	}
	gauge("shardsmith_http_in_flight_bytes", "The bodies of the requests and responses under way.", nil, h.InFlight)
	gauge("shardsmith_http_connections", "The open connections.", nil, c.open.Load)
	m.registry.MustRegister(statusCollector{n}, prometheus.NewCounterFunc(
		prometheus.CounterOpts{Name: "shardsmith_http_refused_connections_total", Help: "The connections that were past the limit."},
		func() float64 { return float64(c.refused.Load()) }))
}

func (m *metrics) route() rest.Route {
	format := expfmt.NewFormat(expfmt.TypeTextPlain)
	return rest.Route{Name: "metrics", Paths: []string{"GET /_metrics", "GET /_prometheus/metrics"}, Handle: func(*rest.Request) (any, error) {
		families, err := m.registry.Gather()
		if err != nil {
			return nil, err
		}
		var text strings.Builder
		for _, family := range families {
			if _, err := expfmt.MetricFamilyToText(&text, family); err != nil {
				return nil, err
			}
		}
		return rest.Reply{Header: http.Header{"Content-Type": {string(format)}}, Body: rest.Text(text.String())}, nil
	}}
}

type indexMetric struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
	read func(*shards.Stats) int64
}

func perIndex(name, help string, read func(*shards.Stats) int64) indexMetric {
	kind := prometheus.GaugeValue
	if strings.HasSuffix(name, "_total") {
		kind = prometheus.CounterValue
	}
	return indexMetric{prometheus.NewDesc("shardsmith_index_"+name, help, []string{"index"}, nil), kind, read}
}

var (
	indexMetrics = []indexMetric{
		perIndex("documents", "The documents that searches see.", func(s *shards.Stats) int64 { return int64(s.Documents) }),
		perIndex("bytes", "The size of the segments.", func(s *shards.Stats) int64 { return s.SegmentBytes }),
		perIndex("segments", "The segments.", func(s *shards.Stats) int64 { return int64(len(s.Segments)) }),
		perIndex("indexed_total", "The documents that were written.", func(s *shards.Stats) int64 { return s.Indexed }),
		perIndex("deleted_total", "The documents that were deleted.", func(s *shards.Stats) int64 { return s.Removed }),
		perIndex("refreshes_total", "The refreshes of shards.", func(s *shards.Stats) int64 { return s.Refreshes }),
		perIndex("commits_total", "The commits of shards.", func(s *shards.Stats) int64 { return s.Commits }),
	}
	unavailableShards = perIndex("unavailable_shards", "The shards that have no active primary.", nil)

	clusterNodes  = prometheus.NewDesc("shardsmith_cluster_nodes", "The nodes that are up.", nil, nil)
	clusterQuorum = prometheus.NewDesc("shardsmith_cluster_quorum", "1 while the node is with the majority, and else 0.", nil, nil)
	clusterHealth = prometheus.NewDesc("shardsmith_cluster_health", "0 for green, 1 for yellow and 2 for red.", nil, nil)
	clusterCopies = prometheus.NewDesc("shardsmith_cluster_copies", "The copies of all shards.", []string{"state"}, nil)
	ownCopies     = prometheus.NewDesc("shardsmith_node_copies", "The copies on this node.", []string{"role"}, nil)
)

// statusCollector reports the cluster as the node knows it, and each open index as the sum of the node's own copies. It calls no other node.
type statusCollector struct{ *node.Node }

func (statusCollector) Describe(descs chan<- *prometheus.Desc) {
	for _, metric := range indexMetrics {
		descs <- metric.desc
	}
	for _, desc := range []*prometheus.Desc{unavailableShards.desc, clusterNodes, clusterQuorum, clusterHealth, clusterCopies, ownCopies} {
		descs <- desc
	}
}

func (c statusCollector) Collect(out chan<- prometheus.Metric) {
	report := func(desc *prometheus.Desc, kind prometheus.ValueType, value int64, labels ...string) {
		if sample, err := prometheus.NewConstMetric(desc, kind, float64(value), labels...); err == nil {
			out <- sample
		}
	}
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		report(desc, prometheus.GaugeValue, int64(value), labels...)
	}
	ctx, state := context.Background(), c.Meta.State()
	indices, _ := status.Locate(ctx, c.Node, state, nil, status.Everything) // a node that is closing has none
	nodes, quorum := c.Members(state), 0
	if gauge(clusterNodes, len(nodes)); status.CheckQuorum(c.Node) == nil {
		quorum = 1
		h := status.HealthOf(status.ShardsOf(indices...)...)
		gauge(clusterHealth, int(h.Color))
		for name, count := range map[string]int{"started": h.Active - h.Relocating, "relocating": h.Relocating, "initializing": h.Initializing, "unassigned": h.Unassigned} {
			gauge(clusterCopies, count, name)
		}
	}
	gauge(clusterQuorum, quorum)

	status.Ask(ctx, c.Node, slices.DeleteFunc(nodes, func(m *meta.Member) bool { return m.ID != c.Info.ID }), indices...)
	roles := map[bool]int{}
	for _, x := range indices {
		own := slices.DeleteFunc(status.AssignedOf(x), func(one *status.Copy) bool { return one.Node.ID != c.Info.ID })
		for _, one := range own {
			roles[one.Primary]++
		}
		if x.Closed {
			continue
		}
		for _, metric := range indexMetrics {
			var sum int64
			for _, one := range own {
				sum += metric.read(one.Stats)
			}
			report(metric.desc, metric.kind, sum, x.Name)
		}
		gauge(unavailableShards.desc, len(x.Shards)-status.HealthOf(x.Shards...).ActivePrimaries, x.Name)
	}
	gauge(ownCopies, roles[true], "primary")
	gauge(ownCopies, roles[false], "replica")
}
