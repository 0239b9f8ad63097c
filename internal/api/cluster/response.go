package cluster

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/api/cat"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/rest"
)

// readMetrics returns a test for the metrics that a parameter chooses among those known. None stands for all.
func readMetrics(r *rest.Request, parameter string, known []string) (wants func(string) bool) {
	chosen := r.List(parameter)
	for _, metric := range chosen {
		if metric != "_all" && !slices.Contains(known, metric) {
			fault.Raise(failure.Invalid("request contains unrecognized %s: [%s]", strings.ReplaceAll(parameter, "_", " "), metric))
		}
	}
	all := len(chosen) == 0 || slices.Contains(chosen, "_all")
	return func(metric string) bool { return all || slices.Contains(chosen, metric) }
}

// readable obeys the parameter human: it adds a text beside each size and time.
func readable(r *rest.Request, response object) object {
	if r.Bool("human", false) {
		addTexts(response)
	}
	return response
}

func addTexts(value any) {
	switch v := value.(type) {
	case []object:
		for _, element := range v {
			addTexts(element)
		}
	case object:
		for key, member := range maps.Clone(v) {
			n, isNumber := member.(int64)
			if !isNumber {
				addTexts(member)
			} else if name, isSize := strings.CutSuffix(key, "_in_bytes"); isSize {
				v[name] = cat.Bytes(n).String()
			} else if name, isTime := strings.CutSuffix(key, "_in_millis"); isTime {
				v[name] = cat.Duration(time.Duration(n) * time.Millisecond)
			}
		}
	}
}
