package mapping

// Parameter returns a parameter of the field that is a single value, as it was given, or "".
func (f *Field) Parameter(key string) string {
	text, _ := scalarText(f.node.definition[key])
	return text
}

// Meta returns the "meta" parameter.
func (f *Field) Meta() map[string]string {
	given, _ := f.node.definition["meta"].(object)
	meta := make(map[string]string, len(given))
	for key, value := range given {
		meta[key], _ = scalarText(value)
	}
	return meta
}
