// Package analysis answers: which terms does a text hold?
package analysis

// Analyzer turns text into tokens. It is immutable and safe for concurrent use.
type Analyzer struct{}

// Analyze replaces the content of t with the tokens of text, which is valid UTF-8.
func (a *Analyzer) Analyze(t *Tokens, text []byte) { panic("not written yet") }

// PositionGap is the analyzer's position_increment_gap.
func (a *Analyzer) PositionGap() int { return 100 }

// Standard returns the standard analyzer.
func Standard() *Analyzer { return &Analyzer{} }

// Normalizer rewrites a keyword.
type Normalizer struct{}

// Normalize returns the normal form of value, valid until t's next use.
func (n *Normalizer) Normalize(t *Tokens, value []byte) []byte { panic("not written yet") }

// Registry holds the analyzers and normalizers of an index.
type Registry struct{}

// NewRegistry reads the `analysis` object of index settings, which may be nil.
func NewRegistry(settings map[string]any) (*Registry, error) { return &Registry{}, nil }

// Analyzer returns the analyzer of that name.
func (r *Registry) Analyzer(name string) (*Analyzer, error) { return Standard(), nil }

// Normalizer returns the normalizer of that name.
func (r *Registry) Normalizer(name string) (*Normalizer, error) { return &Normalizer{}, nil }
