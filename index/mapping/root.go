package mapping

import (
	"strings"

	"github.com/shardsmith/shardsmith/internal/datetime"
)

// rootRules are the parameters that only the root of a mapping has.
type rootRules struct {
	sourceRules
	routingRequired  bool
	stamped          bool // see [Timestamp]
	numericDetection bool
	dateFormats      []*datetime.Format // none if date_detection is off
	templates        []*template
}

// maxDateFormats is the most dynamic_date_formats: inference keeps one bit for each.
const maxDateFormats = 64

var defaultDateFormats = []string{datetime.Default.String(), "yyyy/MM/dd HH:mm:ss||yyyy/MM/dd||epoch_millis"}

func (c *compiler) rootRules(p *params) (r rootRules) {
	p.object("_meta")
	r.sourceRules = c.sourceRules(p.object("_source"))
	routing := newParams("mappings: _routing", p.object("_routing"), c.problems)
	r.routingRequired = routing.flag("required", false)
	routing.finish()
	r.stamped = c.requiresTimestamp(p)

	r.numericDetection = p.flag("numeric_detection", false)
	if formats := c.dateFormats(p); p.flag("date_detection", true) {
		r.dateFormats = formats
	}
	r.templates = c.templates(p)
	return r
}

func (c *compiler) dateFormats(p *params) (formats []*datetime.Format) {
	const key = "dynamic_date_formats"
	sources := defaultDateFormats
	if p.unread[key] == "none" {
		p.take(key)
		return nil
	} else if p.has(key) {
		sources = p.texts(key)
	}
	if len(sources) > maxDateFormats {
		p.refuse("%s: there are more than %d", key, maxDateFormats)
	}
	for _, source := range sources {
		if format, err := c.dateFormat(source, ""); err != nil {
			p.refuse("%s: %w", key, err)
		} else if strings.HasPrefix(source, "epoch_") {
			p.refuse("%s: %q cannot be detected", key, source)
		} else {
			formats = append(formats, format)
		}
	}
	return formats
}
