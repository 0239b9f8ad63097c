package mapping

// SearchSettings are the index settings that searches obey, with the server's defaults.
type SearchSettings struct {
	MaxResultWindow, MaxInnerResultWindow, MaxRescoreWindow int
	MaxTermsCount, MaxRegexLength, MaxNestedDepth           int
	MaxDocValueFields, MaxScriptFields                      int
	MaxAnalyzedOffset                                       int // highlight.max_analyzed_offset
	// DefaultFields is query.default_field, which is read-only.
	DefaultFields []string
	// Lenient is query_string.lenient.
	Lenient bool
	// AllowUnmappedFields is query.parse.allow_unmapped_fields.
	AllowUnmappedFields bool
}

// SearchSettings returns the settings that the mapping was compiled with. They are read-only.
func (m *Mapping) SearchSettings() *SearchSettings { return &m.search }

func (s settings) search() SearchSettings {
	fields := []string{"*"}
	if s["query.default_field"] != nil {
		fields = s.list("query.default_field")
	}
	return SearchSettings{
		MaxResultWindow:      s.integer("max_result_window", 10_000),
		MaxInnerResultWindow: s.integer("max_inner_result_window", 100),
		MaxRescoreWindow:     s.integer("max_rescore_window", s.integer("max_result_window", 10_000)),
		MaxTermsCount:        s.integer("max_terms_count", 65_536),
		MaxRegexLength:       s.integer("max_regex_length", 1000),
		MaxNestedDepth:       s.integer("query.max_nested_depth", 20),
		MaxDocValueFields:    s.integer("max_docvalue_fields_search", 100),
		MaxScriptFields:      s.integer("max_script_fields", 32),
		MaxAnalyzedOffset:    s.integer("highlight.max_analyzed_offset", 1_000_000),
		DefaultFields:        fields,
		Lenient:              s["query_string.lenient"] == "true",
		AllowUnmappedFields:  s["query.parse.allow_unmapped_fields"] != "false",
	}
}
