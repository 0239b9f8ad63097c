package mapping

// SearchAnalysis names how a query's text is analysed for the field. The server searches fields as one
// only if they agree in this name, even where two names stand for the same analyzer.
func (f *Field) SearchAnalysis() string {
	for _, key := range []string{"search_analyzer", "analyzer", "normalizer"} {
		if name, _ := scalarText(f.node.definition[key]); name != "" {
			return name
		}
	}
	switch {
	case f.SearchAnalyzer != nil:
		return "default"
	case f.SplitQueriesOnWhitespace:
		return "_whitespace"
	}
	return "_keyword"
}
