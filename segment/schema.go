package segment

import "github.com/shardsmith/shardsmith/analysis"

// Schema lists the fields that documents may have. A field's ID is its index.
type Schema []SchemaField

// SchemaField is a field, and the way in which its text becomes terms.
type SchemaField struct {
	*Field
	// Analyzer is set if the field is given text, and nil if it is given terms.
	Analyzer *analysis.Analyzer
	// PositionGap is added between the texts of one document.
	PositionGap int
	// CountsOverlaps has the tokens that share a position each count towards the length of a text.
	CountsOverlaps bool
}
