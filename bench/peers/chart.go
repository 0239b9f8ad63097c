package main

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

// drawChart returns an SVG with a bar for each ratio. The scale is logarithmic, so a loss points left as far as the same win points right.
func drawChart(sections []section) []byte {
	const (
		width, line = 800, 22
		parity      = 350 // where a ratio of 1 lies
		doubling    = 48
	)
	place := func(ratio float64) float64 { return parity + doubling*math.Log2(ratio) }
	var body []byte
	text := func(x float64, y int, attributes, content string) {
		body = fmt.Appendf(body, "<text x=\"%.0f\" y=\"%d\" %s>%s</text>\n", x, y, attributes, html.EscapeString(content))
	}
	y := line
	text(12, y, `font-size="15" font-weight="bold"`, "How many times as fast as the fastest peer")
	for _, s := range sections {
		y += line + 8
		text(12, y, `font-weight="bold"`, s.title)
		for _, b := range s.bars {
			y += line
			from, to, colour := min(parity, place(b.ratio)), max(parity, place(b.ratio)), "#2a7d4f"
			if b.ratio < 1 {
				colour = "#c0392b"
			}
			text(24, y, "", b.label)
			body = fmt.Appendf(body, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"15\" fill=%q/>\n", from, y-12, to-from, colour)
			text(to+6, y, "", fmt.Sprintf("%.1f× %s", b.ratio, strings.Join(slices.Compact(slices.Sorted(slices.Values(b.peers))), ", ")))
		}
	}
	y += line
	for ratio := 0.25; ratio <= 64; ratio *= 4 {
		text(place(ratio), y, `text-anchor="middle" fill="#666"`, fmt.Sprintf("%g×", ratio))
	}
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13">
<rect width="100%%" height="100%%" fill="white"/>
<path d="M%d %dV%d" stroke="#666"/>
%s</svg>
`, width, y+12, parity, 2*line, y-14, body)
}
