package mapping

// SearchAnalysis names how a query's text is analysed for the field. The server searches fields as one
// only if they agree in this name, even where two names stand for the same analyzer.
func (f *Field) SearchAnalysis() string {
	if f.Subfield {
		return f.searchAnalysis
	}
	if f.SplitQueriesOnWhitespace {
		name, _ := scalarText(f.node.definition["normalizer"])
		return "_whitespace " + name
	}
	for _, key := range []string{"search_analyzer", "analyzer", "normalizer"} {
		if name, _ := scalarText(f.node.definition[key]); name != "" {
			return name
		}
	}
	if f.SearchAnalyzer != nil {
		return "default"
	}
	return "_keyword"
}
