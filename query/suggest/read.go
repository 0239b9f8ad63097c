package suggest

import "github.com/shardsmith/shardsmith/internal/dsl"

// Read reads a search's "suggest" section, for the engine's own packages.
func Read(section dsl.Value) Request {
	r := Request{}
	for name, body := range section.Members() {
		if name == "text" && !body.IsObject() {
			continue
		}
		var t Term
		for key, v := range body.Members() {
			switch key {
			case "text":
			case "term":
				t = readTerm(v)
			case "phrase", "completion":
				v.Fail("is a suggester that is not supported: there is only [term]")
			default:
				v.Unknown()
			}
		}
		if _, found := body.Member("term"); !found {
			body.Fail("must have [term]")
		}
		text, found := body.Member("text")
		if !found {
			if text, found = section.Member("text"); !found {
				body.Fail("must have [text], unless [suggest] has it")
			}
		}
		t.Text = text.Text()
		r[name] = t
	}
	return r
}

func readTerm(body dsl.Value) (t Term) {
	for key, v := range body.Members() {
		switch key {
		case "field":
			t.Field = v.Text()
		case "analyzer":
			t.Analyzer = v.Text()
		case "size":
			t.Size = positive(v)
		case "shard_size":
			t.ShardSize = positive(v)
		case "sort":
			t.Sort = v.OneOf(sorts...)
		case "suggest_mode":
			t.SuggestMode = v.OneOf(modes...)
		case "max_edits":
			t.MaxEdits = positive(v)
		case "prefix_length":
			t.PrefixLength = new(v.Int())
		case "min_word_length":
			t.MinWordLength = positive(v)
		case "max_inspections":
			t.MaxInspections = positive(v)
		case "min_doc_freq":
			t.MinDocFreq = v.Float32()
		case "max_term_freq":
			t.MaxTermFreq = new(v.Float32())
		case "accuracy":
			t.Accuracy = new(v.Float32())
		case "string_distance":
			t.StringDistance = v.OneOf(distanceNames...)
		default:
			v.Unknown()
		}
	}
	if t.Field == "" {
		body.Fail("must have [field]")
	}
	return t
}

func positive(v dsl.Value) int {
	if v.Int() < 1 {
		v.Fail("must be at least 1")
	}
	return v.Int()
}
