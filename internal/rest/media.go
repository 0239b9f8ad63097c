package rest

import (
	"mime"
	"net/http"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/internal/failure"
)

// Values of headers, which responses share.
var (
	plainJSON = []string{"application/json; charset=UTF-8"}
	plainText = []string{"text/plain; charset=UTF-8"}
	octets    = []string{"application/octet-stream"}
	// vendorJSON is by the major version that a client asks for.
	vendorJSON = map[string][]string{
		"7": {"application/vnd.elasticsearch+json;compatible-with=7"},
		"8": {"application/vnd.elasticsearch+json;compatible-with=8"},
		"9": {"application/vnd.elasticsearch+json;compatible-with=9"},
	}
)

// media is what a media type says.
type media struct {
	format     string // such as json or yaml, or "" if it is none of the server's
	compatible string // the major version of a vendor's type
	charset    string
}

func parseMedia(text string) (m media) {
	switch text { // the usual ones need no parser
	case "application/json", "application/x-ndjson":
		return media{format: "json"}
	case vendorJSON["8"][0], "application/vnd.elasticsearch+json; compatible-with=8":
		return media{format: "json", compatible: "8"}
	case "", "*/*":
		return m
	}
	name, params, err := mime.ParseMediaType(text)
	subtype, isApplication := strings.CutPrefix(name, "application/")
	if err != nil || !isApplication {
		return m
	}
	subtype = strings.TrimPrefix(subtype, "vnd.opensearch+")
	if rest, isVendor := strings.CutPrefix(subtype, "vnd.elasticsearch+"); isVendor {
		subtype, m.compatible = rest, params["compatible-with"]
	}
	switch m.charset = params["charset"]; subtype {
	case "json", "x-ndjson":
		m.format = "json"
	case "yaml", "cbor", "smile":
		m.format = subtype
	}
	return m
}

func (m media) check(header string) error {
	if m.format != "json" {
		return failure.New(http.StatusNotAcceptable, "media_type_header_exception", "%s: the format [%s] is not supported; only JSON is", header, m.format)
	}
	if m.compatible != "" && vendorJSON[m.compatible] == nil {
		return failure.New(http.StatusBadRequest, "media_type_header_exception", "%s: compatible-with must be 7, 8 or 9, not [%s]", header, m.compatible)
	}
	return nil
}

// checkContentType demands JSON. No web page can send that to another site without asking it first.
func checkContentType(header, text string) error {
	m := parseMedia(text)
	switch {
	case text == "":
		return bare(http.StatusNotAcceptable, "%s header is missing: send application/json", header)
	case m.format == "":
		return bare(http.StatusNotAcceptable, "%s header [%s] is not supported: send application/json", header, text)
	case m.charset != "" && !strings.EqualFold(m.charset, "utf-8") && !strings.EqualFold(m.charset, "utf8"):
		return bare(http.StatusNotAcceptable, "%s header [%s] is not supported: the charset must be UTF-8", header, text)
	}
	return m.check(header)
}

// responseType returns the Content-Type of JSON for a client that accepts some types.
// Only one that asks for another of the server's formats, and not for JSON, is refused.
func responseType(accept string) (contentType []string, err error) {
	for choice := range strings.SplitSeq(accept, ",") {
		choice = strings.TrimSpace(choice)
		if strings.HasPrefix(choice, "*/*") {
			return plainJSON, nil
		}
		if m := parseMedia(choice); m.format != "" {
			if err = m.check("Accept"); err == nil && m.compatible != "" {
				return vendorJSON[m.compatible], nil
			} else if err == nil {
				break
			}
		}
	}
	return plainJSON, err
}

// checkFormat refuses a value of the parameter format that no API writes.
func checkFormat(format string) error {
	switch strings.ToLower(format) {
	case "", "json", "text", "txt", "application/json", "text/plain":
		return nil
	}
	return failure.Invalid("the format [%s] is not supported; only JSON is, and text for _cat", format)
}

func acceptsGzip(acceptEncoding string) bool {
	for choice := range strings.SplitSeq(acceptEncoding, ",") {
		if name, weight, _ := strings.Cut(choice, ";"); strings.EqualFold(strings.TrimSpace(name), "gzip") {
			if weight == "" {
				return true
			}
			q, err := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(weight), "q="), 64)
			return err == nil && q > 0
		}
	}
	return false
}

// first is [http.Header.Get] for a name that is canonical.
func first(h http.Header, name string) string {
	if values := h[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}
