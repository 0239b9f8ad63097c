// Package unmetered answers: what becomes of the metrics that the program's libraries register?
//
// A program that imports it drops them. Nothing reads them, since a node has a registry of its own, and etcd's would take a fifth
// of every start. Packages are initialised in the order of their paths, as far as their imports allow, so this one comes before etcd.
package unmetered

import "github.com/prometheus/client_golang/prometheus"

func init() { prometheus.DefaultRegisterer = dropping{} }

type dropping struct{}

func (dropping) Register(prometheus.Collector) error  { return nil }
func (dropping) MustRegister(...prometheus.Collector) {}
func (dropping) Unregister(prometheus.Collector) bool { return true }
