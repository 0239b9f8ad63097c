package meta

// Template is a legacy index template. It is stored as JSON, as the two below are.
type Template struct{}

// IndexTemplate is a composable index template.
type IndexTemplate struct{}

// ComponentTemplate is a part of index templates.
type ComponentTemplate struct{}
