package main

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"time"
)

const clusterSize = 3

// clusterSuite runs the cases of the suite http on three nodes with one replica, and then loses and makes copies.
type clusterSuite struct {
	serverSuite
	Heap string `default:"2g" help:"The heap of each of OpenSearch's nodes."`
}

func (s *clusterSuite) Run(b *bench) error {
	s.bench, s.suite = b, "cluster"
	return s.run((*shardsmith).cluster, s.openSearchCluster, func() error {
		if err := s.failOver("failover/follower", false); err != nil {
			return err
		}
		return s.failOver("failover/leader", true)
	})
}

// cluster starts three of our nodes with their defaults. Each takes four ports, from five above --port.
func (s *shardsmith) cluster() (*node, error) {
	n := &node{bench: s.bench, name: s.name()}
	port := func(i, offset int) string { return loopback(s.Port + 5 + 4*i + offset) }
	var peers []string
	for i := range clusterSize {
		peers = append(peers, fmt.Sprint("node", i, "=", port(i, 1)))
	}
	for i := range clusterSize {
		n.processes = append(n.processes, s.process(fmt.Sprint("node", i), port(i, 0), "--peers", strings.Join(peers, ",")))
	}
	n.leader = func() (*process, error) {
		for i, p := range n.processes {
			if leads, err := leadsEtcd(p, port(i, 2)); err != nil || leads {
				return p, err
			}
		}
		return nil, errors.New("etcd has no leader")
	}
	return n.start()
}

// leadsEtcd asks a node's embedded etcd, with the certificate that the node has stored for it.
func leadsEtcd(p *process, address string) (bool, error) {
	own, err := tls.LoadX509KeyPair(filepath.Join(p.dir, "cluster", "etcd-cert.pem"), filepath.Join(p.dir, "cluster", "etcd-key.pem"))
	if err != nil {
		return false, err
	}
	config := &tls.Config{Certificates: []tls.Certificate{own}, RootCAs: x509.NewCertPool(), ServerName: own.Leaf.Subject.CommonName}
	config.RootCAs.AddCert(own.Leaf)
	client := http.Client{Timeout: time.Minute, Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
	response, err := client.Get("https://" + address + "/metrics")
	if err != nil {
		return false, err
	}
	metrics, err := io.ReadAll(response.Body)
	return bytes.Contains(metrics, []byte("\netcd_server_is_leader 1\n")), errors.Join(err, response.Body.Close())
}

// unthrottled has the settings with which OpenSearch makes a copy as fast as it can.
const unthrottled = `indices.recovery.max_bytes_per_sec: 0
indices.recovery.max_concurrent_file_chunks: 5
indices.recovery.max_concurrent_operations: 4
indices.recovery.chunk_size: 1mb
cluster.routing.allocation.node_concurrent_recoveries: 4`

func (s *clusterSuite) openSearchCluster(b *bench) (*node, error) {
	var names, seeds []string
	for i := range clusterSize {
		names, seeds = append(names, fmt.Sprint("opensearch-", b.Port+i)), append(seeds, loopback(b.Port+100+i))
	}
	discovery := fmt.Sprintf("cluster.name: peers-%d\ndiscovery.seed_hosts: [%s]\ncluster.initial_cluster_manager_nodes: [%s]",
		b.Port, strings.Join(seeds, ", "), strings.Join(names, ", "))
	n := b.openSearchNode()
	for i := range clusterSize {
		n.processes = append(n.processes, b.openSearchProcess(b.Port+i, s.Heap, discovery, unthrottled))
	}
	n.leader = func() (*process, error) { return n.listed("/_cat/cluster_manager?format=json", "") }
	if _, err := output(b.openSearchTool("home", openSearchVersion)); err != nil { // which installs it, or else all three would
		return nil, err
	}
	return n.start()
}

// listed returns the first process in a table of _cat. role is "p" for a table of shards.
func (n *node) listed(path, role string) (*process, error) {
	var rows []struct{ Node, Prirep string }
	if err := n.do("GET", path, nil, &rows); err != nil {
		return nil, err
	}
	for _, row := range rows {
		for _, p := range n.processes {
			if row.Node == p.name && row.Prirep == role {
				return p, nil
			}
		}
	}
	return nil, fmt.Errorf("%s names no node", path)
}

// configure changes the index's settings, and waits until its copies have followed.
func (n *node) configure(settings map[string]any) error {
	body, err := json.Marshal(map[string]any{"index": settings})
	if err == nil {
		err = n.do("PUT", indexPath+"/_settings", body, nil)
	}
	if err != nil {
		return err
	}
	return n.awaitGreen()
}
