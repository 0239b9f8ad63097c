package mapping

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/segment"
)

// field reads the parameters of anything but an object.
func (c *compiler) field(n, parent *node, p *params) {
	class := n.typ.class
	n.field = &segment.Field{Name: n.path}
	n.indexed = class != binaryClass && p.flag("index", true)
	n.stored = p.flag("store", false)
	if class == textClass {
		p.oneOf("doc_values", "false")
		delete(n.definition, "doc_values")
	} else {
		n.docValues = p.flag("doc_values", class != binaryClass)
	}
	c.malformedPolicy(n, p)

	hasNorms := false
	switch {
	case n.typ == matchOnlyType:
		if c.postings(n, p, false, "docs") {
			p.refuse(`match_only_text cannot have "norms"`)
		}
		c.text(n, p)
	case class == textClass:
		hasNorms = c.postings(n, p, true, "positions", "docs", "freqs", "offsets")
		c.text(n, p)
	case class == keywordClass:
		hasNorms = c.postings(n, p, false, "docs", "freqs")
		c.keyword(n, p)
		if n.field.Norms && n.field.Postings == segment.Freqs && c.dialect == Elasticsearch { // which counts each value twice
			p.refuse(`"norms" with "index_options": "freqs" is not supported on a keyword for Elasticsearch`)
		}
	case class == booleanClass && n.indexed:
		n.field.Postings, n.similarity = segment.Docs, c.similarities["default"]
	case class == geoPointClass:
		n.ignoreZ = p.flag("ignore_z_value", true)
		if c.dialect == OpenSearch && !n.indexed {
			// The server loses this parameter whenever it writes a mapping out, and then indexes points.
			// A segment without them would make every later write to the field fail.
			n.indexed = true
			delete(n.definition, "index")
		}
	case class == rangeClass:
		c.ranges(n, p)
	case n.typ == tokenCountType:
		c.tokenCount(n, p)
	case n.typ.kind == Number:
		c.number(n, p)
	case n.typ.kind == Date:
		c.date(n, p)
	}

	if c.dialect == OpenSearch && (n.typ.kind == Number || n.typ.kind == Date) {
		p.flag("skip_list", false) // which matters only to a snapshot for a server
	}

	if n.indexed {
		n.field.Points = n.typ.points
	}
	if n.field.DocValues = n.docValues; n.docValues || n.field.Points != segment.NoPoints {
		n.field.Column = n.typ.column
	}
	if !n.docValues && !hasNorms && (n.indexed || n.stored) && n.typ != tokenCountType {
		n.existsTerms = c.existsTerms(n.path)
	}
	if class != textClass && class != binaryClass && class != rangeClass {
		c.nullValue(n, p)
	}
	if !n.takesObjects() {
		c.copies(n, parent, p)
	}
	checkMeta(p)
}

// existsTerms returns the terms of _field_names that say that a field has a value.
func (e *environment) existsTerms(path string) []string {
	terms := []string{path}
	for e.dialect == OpenSearch && strings.Contains(path, ".") {
		path, _ = splitPath(path)
		terms = append(terms, path)
	}
	return terms
}

func (c *compiler) malformedPolicy(n *node, p *params) {
	n.ignoreMalformed = c.ignoreMalformed
	if n.typ.kind == Number && n.typ != tokenCountType || n.typ.kind == Date || n.typ.class == ipClass ||
		n.takesObjects() && (n.typ.class != rangeClass || c.dialect == OpenSearch) || n.typ.class == booleanClass && c.dialect == Elasticsearch {
		n.ignoreMalformed = p.flag("ignore_malformed", c.ignoreMalformed)
		n.skipsErrors = c.dialect == OpenSearch && c.ignoreMalformed && n.ignoreMalformed
	} else {
		// In OpenSearch the index setting covers every type, and leaves no trace in _ignored.
		n.ignoreMalformed, n.skipsErrors = false, c.dialect == OpenSearch && c.ignoreMalformed
	}
}

// postings reads what text and keyword have in common, and returns the "norms" parameter.
func (c *compiler) postings(n *node, p *params, norms bool, options ...string) bool {
	details := map[string]segment.Detail{"docs": segment.Docs, "freqs": segment.Freqs, "positions": segment.Positions, "offsets": segment.Positions}
	option := p.oneOf("index_options", options...)
	if norms = p.flag("norms", norms); n.indexed {
		n.field.Postings, n.field.Offsets, n.field.Norms = details[option], option == "offsets", norms
	}
	if n.typ != typingType {
		p.flag("eager_global_ordinals", false)
	}
	c.similarity(n, p)
	return norms
}

func (c *compiler) text(n *node, p *params) {
	n.analyzer = c.analyzer(p, "analyzer")
	if err := n.analyzer.CheckIndexing(); err != nil {
		p.refuse("analyzer: %w", err)
	}
	c.analyzer(p, "search_analyzer")
	c.analyzer(p, "search_quote_analyzer")
	p.oneOf("term_vector", "no")
	if n.typ == typingType {
		n.positionGap = n.analyzer.PositionGap()
		c.typingSubfields(n, p)
		return
	}
	if p.has("position_increment_gap") && n.field.Postings != segment.Positions && (n.typ != matchOnlyType || !n.indexed) {
		p.refuse(`"position_increment_gap" needs indexed positions`)
	}
	givenGap := p.has("position_increment_gap")
	n.positionGap = p.count("position_increment_gap", n.analyzer.PositionGap())
	if n.typ == matchOnlyType {
		p.oneOf("index_phrases", "false")
	} else {
		c.textSubfields(n, p)
		c.gapsOfSubfields(n, givenGap)
	}
	if p.flag("fielddata", false) && !n.indexed {
		p.refuse(`"fielddata" needs an indexed field`)
	}
	filter := newParams(p.where+": fielddata_frequency_filter", p.object("fielddata_frequency_filter"), c.problems)
	filter.number("min")
	filter.number("max")
	filter.count("min_segment_size", 0)
	filter.finish()
}

func (c *compiler) analyzer(p *params, key string) *analysis.Analyzer {
	if name := p.text(key, "default"); !c.isPlaceholder(name) {
		analyzer, err := c.analyzers.Analyzer(name)
		if err == nil {
			return analyzer
		}
		if name != "default" { // which has been reported with the settings
			p.refuse("%s: %w", key, err)
		}
	}
	return analysis.Standard()
}

// isPlaceholder reports whether a template's value is only known once it meets a field.
func (c *compiler) isPlaceholder(text string) bool {
	return c.template != "" && strings.Contains(text, namePlaceholder)
}

func (c *compiler) keyword(n *node, p *params) {
	n.ignoreAbove = p.count("ignore_above", math.MaxInt32)
	p.flag("split_queries_on_whitespace", false)
	if !p.has("normalizer") {
		return
	}
	if name := p.text("normalizer", ""); !c.isPlaceholder(name) {
		var err error
		if n.normalizer, err = c.analyzers.Normalizer(name); err != nil {
			p.refuse("normalizer: %w", err)
		}
	}
}

func (c *compiler) number(n *node, p *params) {
	n.coerce = p.flag("coerce", c.coerce)
	if n.typ.class == scaledFloatClass {
		if n.scalingFactor = p.number("scaling_factor"); n.scalingFactor <= 0 {
			p.refuse(`"scaling_factor" must be given, and above 0`)
		}
	}
}

func (c *compiler) date(n *node, p *params) {
	n.format = datetime.Default
	source, locale := n.format.String(), p.text("locale", "")
	if c.dialect == Elasticsearch && n.typ.class == dateNanosClass {
		source = "strict_date_optional_time_nanos||epoch_millis"
	}
	if p.has("format") || locale != "" || c.dialect == Elasticsearch {
		if format, err := c.dateFormat(p.text("format", source), locale); err != nil {
			p.refuse("%w", err)
		} else {
			n.format = format
		}
	}
	if c.dialect == OpenSearch && p.has("print_format") {
		if _, err := datetime.Compile(p.text("print_format", ""), locale); err != nil {
			p.refuse("print_format: %w", err)
		}
	}
}

func (c *compiler) dateFormat(source, locale string) (*datetime.Format, error) {
	format, err := datetime.Compile(source, locale)
	if err != nil || c.dialect != Elasticsearch {
		return format, err
	}
	return format.ForElasticsearch()
}

// nullValue reads the stand-in for null, and tries it out.
func (c *compiler) nullValue(n *node, p *params) {
	given, _ := p.take("null_value")
	if given == nil {
		return
	}
	text, isScalar := scalarText(given)
	if n.typ.kind == Number && json.Valid([]byte(text)) {
		given = json.Number(strings.TrimSpace(text)) // a string is accepted here, even without coerce
	} else if isScalar && n.typ.kind != Number && n.typ.class != geoPointClass {
		given = text
	}
	trial := (&Mapping{environment: c.environment, schema: metadataSchema()}).NewParser()
	trial.targets = []*segment.Values{new(segment.Document).Root()}
	strict := *n
	strict.coerce = false
	err := trial.tape.Scan([]byte(show(given)))
	v := trial.valueAt(jsonscan.Root)
	if err == nil && n.typ.class == geoPointClass {
		var at point
		at, err = trial.point(n, v)
		v = value{kind: jsonscan.String, text: at.appendTo(nil)}
	} else if err == nil && (v.kind.IsContainer() || v.kind == jsonscan.Null || text == "" && n.typ.class == booleanClass) {
		err = errNotScalar
	}
	if err == nil {
		err = trial.index(&strict, v)
	}
	if err != nil && !c.isPlaceholder(text) {
		p.refuse("null_value %s: %w", show(given), err)
	}
	if f, _ := v.float(32); err == nil && n.typ.class == halfFloatClass && c.dialect == Elasticsearch {
		// It stores this one value as a half, and all others with 32 bits.
		v = value{kind: jsonscan.Fraction, text: java.AppendDouble(nil, nearestHalf(f))}
	}
	n.nullValue = v
}

// copies reads the multi-fields and the copy_to targets.
func (c *compiler) copies(n, parent *node, p *params) {
	if !parent.isObject() && (p.has("copy_to") || p.has("fields") && c.dialect == Elasticsearch) {
		p.refuse("a multi-field cannot pass its values on")
	}
	for _, key := range p.texts("copy_to") {
		target, err := checkKey(key)
		if err != nil {
			p.refuse("copy_to %q: %w", key, err)
		}
		n.copyTo = append(n.copyTo, target)
	}
	n.multiFields = c.members(n, p, "fields")
	if slices.ContainsFunc(n.multiFields, func(f *node) bool { return f.isObject() || strings.Contains(f.name, ".") }) {
		p.refuse("a multi-field cannot be an object, or have a dot in its name")
	}
	if slices.ContainsFunc(n.multiFields, func(f *node) bool { return n.hasSubfield(f.name) }) {
		p.refuse("a multi-field has the name of one of the field's own subfields")
	}
}

func checkMeta(p *params) {
	meta := p.object("meta")
	valid := len(meta) <= 5
	for key, v := range meta {
		text, isString := v.(string)
		valid = valid && isString && utf8.RuneCountInString(key) <= 20 && utf8.RuneCountInString(text) <= 50
	}
	if !valid {
		p.refuse(`"meta" holds at most 5 strings of 50 characters, under keys of 20`)
	}
}
