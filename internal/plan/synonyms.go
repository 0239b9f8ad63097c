package plan

// Synonyms matches the documents that have any of several terms, and scores them as if those were one.
type Synonyms struct {
	Field string
	Terms [][]byte
}

func (*Synonyms) Weigh(*Shard, float32, bool) Weight { panic("unwritten") }
func (*Synonyms) String() string                     { panic("unwritten") }
