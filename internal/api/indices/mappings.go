package indices

import (
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/rest"
)

func (h *handlers) putMapping(r *rest.Request) (any, error) {
	return h.update(r, func(s *meta.State) error {
		expressions := slices.Clone(r.List("index"))
		if r.Bool("write_index_only", false) {
			for i, name := range expressions {
				if x, err := s.WriteIndex(name); err != nil {
					return err
				} else if x != nil {
					expressions[i] = x.Name
				}
			}
		}
		indices, err := s.Resolve(expressions, r.Selection(someIndices))
		if err != nil {
			return err
		}
		return s.UpdateMapping(indices, r.Body)
	})
}

func (h *handlers) getMapping(r *rest.Request) (any, error) {
	return h.describe(r, openIndices, func(x *meta.Index) object { return object{"mappings": x.Config.Mapping.Report()} })
}

func (h *handlers) getFieldMapping(r *rest.Request) (any, error) {
	patterns, withDefaults := r.List("fields"), r.Bool("include_defaults", false)
	return h.describe(r, openIndices, func(x *meta.Index) object {
		fields := object{}
		for _, pattern := range patterns {
			for _, f := range x.Config.Mapping.Fields(pattern) {
				definition := object{}
				if f.IsObject() || f.Keyed != nil || fields[f.Name] != nil {
					continue
				} else if !f.Metadata {
					definition[f.Name[strings.LastIndexByte(f.Name, '.')+1:]] = f.Report(withDefaults)
				}
				fields[f.Name] = object{"full_name": f.Name, "mapping": definition}
			}
		}
		return object{"mappings": fields}
	})
}
