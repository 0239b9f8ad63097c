package mapping

import (
	"errors"
	"math"
	"strings"

	"github.com/shardsmith/shardsmith/internal/geo"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
)

var (
	errNotPoint   = errors.New(`is not a point: expected {"lat", "lon"}, [lon, lat], "lat,lon", a geohash, WKT or GeoJSON`)
	errPointRange = errors.New("latitude must be from -90 to 90, and longitude from -180 to 180")
	errZ          = errors.New("has a third coordinate, and ignore_z_value is off")
	// errCoordinates rejects a document whatever ignore_malformed says.
	errCoordinates = errors.New("starts as [lon, lat], but does not go on so")
)

type point struct{ lat, lon float64 }

// indexPoints adds a point, or an array of them.
func (p *Parser) indexPoints(n *node, v value) error {
	first, end := v.index+1, p.tape.Next(v.index)
	if v.kind != jsonscan.Array || first < end && p.tape.Kind(first).IsNumber() {
		at, err := p.point(n, v)
		if end > first+3 && v.kind == jsonscan.Array && n.ignoreMalformed {
			p.ignore(n) // the server makes a point of the first three numbers, and drops the rest
			at, err = n.checked(p.arrayPoint(n, v.index, first+3))
		}
		if err == nil {
			p.addPoint(n, at)
		} else if errors.Is(err, errNotPoint) && v.kind == jsonscan.Array && p.mapping.dialect == Elasticsearch {
			err = errCoordinates
		}
		return err
	}
	if p.mapping.dialect == Elasticsearch {
		return p.eachPoint(n, first, end)
	}
	p.points = p.points[:0]
	for i := first; i < end; i = p.tape.Next(i) {
		at, err := p.point(n, p.valueAt(i))
		if err != nil && n.ignoreMalformed {
			// OpenSearch loses the points before a malformed one, and takes the rest one by one.
			p.ignore(n)
			return p.eachPoint(n, p.tape.Next(i), end)
		} else if err != nil {
			return err
		}
		p.points = append(p.points, at)
	}
	for _, at := range p.points {
		p.addPoint(n, at)
	}
	p.addExists(n) // even for an empty array
	return nil
}

// eachPoint takes elements of an array as values of their own.
func (p *Parser) eachPoint(n *node, first, end int) error {
	for i := first; i < end; i = p.tape.Next(i) {
		if err := p.element(n, p.valueAt(i)); err != nil && !n.ignoreMalformed {
			return err
		} else if err != nil {
			p.ignore(n)
		}
	}
	return nil
}

// element adds an element of an array. For Elasticsearch, an array in there is one point or malformed.
func (p *Parser) element(n *node, v value) error {
	if v.kind != jsonscan.Array || p.mapping.dialect == OpenSearch {
		return p.index(n, v)
	}
	at, err := p.point(n, v)
	if err == nil {
		p.addPoint(n, at)
	}
	return err
}

func (p *Parser) addPoint(n *node, at point) {
	p.addInt(n, geo.Encode(at.lat, at.lon))
	if n.stored {
		p.scratch = at.appendTo(p.scratch[:0])
	}
	p.finishBytes(n, p.scratch)
}

func (at point) appendTo(dst []byte) []byte {
	return java.AppendDouble(append(java.AppendDouble(dst, at.lat), ", "...), at.lon)
}

// point reads a point in any of its forms.
func (p *Parser) point(n *node, v value) (point, error) {
	switch v.kind {
	case jsonscan.Object:
		return n.checked(p.objectPoint(n, v.index))
	case jsonscan.Array:
		return n.checked(p.arrayPoint(n, v.index, p.tape.Next(v.index)))
	case jsonscan.String:
		return n.checked(n.textPoint(view(v.text)))
	}
	return point{}, errNotPoint
}

// checked rejects a point that is off the globe, or with ignore_malformed wraps it around.
func (n *node) checked(at point, err error) (point, error) {
	switch {
	case err != nil || at.isValid():
		return at, err
	case n.ignoreMalformed && isFinite(at.lat) && isFinite(at.lon):
		return at.wrapped(), nil
	}
	return at, errPointRange
}

func (at point) isValid() bool { return math.Abs(at.lat) <= 90 && math.Abs(at.lon) <= 180 }

func (at point) wrapped() point {
	if math.Abs(at.lat) > 90 {
		if at.lat = wrapAngle(at.lat); math.Abs(at.lat) > 90 { // over a pole
			at.lat, at.lon = math.Copysign(180, at.lat)-at.lat, at.lon+180
		}
	}
	return point{at.lat, wrapAngle(at.lon)}
}

// wrapAngle returns the same angle above -180 and up to 180, rounded as the server rounds it.
func wrapAngle(degrees float64) float64 {
	if degrees = math.Mod(degrees, 360); degrees <= 0 {
		degrees += 360
	}
	if degrees > 180 {
		degrees -= 360
	}
	return degrees
}

func (p *Parser) objectPoint(n *node, object int) (point, error) {
	t := &p.tape
	var members [2]int
	count := 0
	for i, end := object+1, t.Next(object); i < end; i = t.Next(i) {
		if p.mapping.dialect == Elasticsearch && string(t.Key(i)) == "z" {
			if _, err := p.valueAt(i).float(64); err != nil {
				return point{}, errNotPoint
			} else if !n.ignoreZ {
				return point{}, errZ
			}
		} else if count++; count <= len(members) {
			members[count-1] = i
		}
	}
	a, b := members[0], members[1]
	if count == 1 && p.mapping.dialect == OpenSearch && string(t.Key(a)) == "geohash" && t.Kind(a) == jsonscan.String {
		return geohashPoint(view(t.Text(a)))
	}
	if count != len(members) {
		return point{}, errNotPoint
	}
	if key := string(t.Key(a)); key == "lon" || key == "coordinates" {
		a, b = b, a
	}
	switch first, second := view(t.Key(a)), view(t.Key(b)); {
	case first == "lat" && second == "lon":
		lat, latErr := p.valueAt(a).float(64)
		lon, lonErr := p.valueAt(b).float(64)
		if latErr == nil && lonErr == nil {
			return point{lat, lon}, nil
		}
	case first == "type" && second == "coordinates" && strings.EqualFold(view(t.Text(a)), "point") && t.Kind(b) == jsonscan.Array:
		return p.arrayPoint(n, b, t.Next(b))
	}
	return point{}, errNotPoint
}

func (p *Parser) arrayPoint(n *node, array, end int) (point, error) {
	var xyz [3]float64
	count := end - array - 1
	if count > len(xyz) {
		return point{}, errNotPoint
	}
	for i := range count {
		v := p.valueAt(array + 1 + i)
		if !v.kind.IsNumber() {
			return point{}, errNotPoint
		}
		xyz[i], _ = v.float(64) // any JSON number is valid
	}
	return point{xyz[1], xyz[0]}, n.checkDimensions(count)
}

func (n *node) checkDimensions(count int) error {
	switch {
	case count == 3 && !n.ignoreZ:
		return errZ
	case count != 2 && count != 3:
		return errNotPoint
	}
	return nil
}

func (n *node) textPoint(text string) (point, error) {
	trimmed := java.Trim(text)
	if len(trimmed) > 5 && strings.EqualFold(trimmed[:5], "point") {
		return n.wktPoint(java.Trim(trimmed[5:]))
	}
	if !strings.Contains(text, ",") {
		return geohashPoint(text)
	}
	lat, lon, err := n.coordinates(strings.TrimRight(text, ","), ",")
	return point{lat, lon}, err
}

// wktPoint reads "(lon lat)", which is never wrapped around the globe.
func (n *node) wktPoint(text string) (point, error) {
	if len(text) < 2 || text[0] != '(' || text[len(text)-1] != ')' {
		return point{}, errNotPoint
	}
	lon, lat, err := n.coordinates(text[1:len(text)-1], " \t\r\n")
	if err == nil && !(point{lat, lon}).isValid() {
		err = errPointRange
	}
	return point{lat, lon}, err
}

// coordinates reads two or three numbers, and returns the first two.
func (n *node) coordinates(text, separators string) (first, second float64, err error) {
	var numbers [3]float64
	count := 0
	for text = java.Trim(text); text != ""; {
		part := text
		if end := strings.IndexAny(text, separators); end >= 0 {
			part, text = text[:end], strings.TrimLeftFunc(text[end+1:], java.IsTrimmed)
		} else {
			text = ""
		}
		f, err := parseJavaFloat(bytesOf(part), 64)
		if err != nil || count == len(numbers) {
			return 0, 0, errNotPoint
		}
		numbers[count] = f
		count++
	}
	return numbers[0], numbers[1], n.checkDimensions(count)
}

// geohashPoint returns the south-west corner of a cell. Only 12 characters count.
func geohashPoint(hash string) (point, error) {
	const alphabet = "0123456789bcdefghjkmnpqrstuvwxyz"
	if hash == "" {
		return point{}, errNotPoint
	}
	var lonLat [2]uint32
	for i := range min(len(hash), 12) {
		digit := strings.IndexByte(alphabet, hash[i])
		if digit < 0 {
			return point{}, errNotPoint
		}
		for j := range 5 {
			bit := 5*i + j
			lonLat[bit%2] |= uint32(digit>>(4-j)&1) << (31 - bit/2)
		}
	}
	return point{float64(lonLat[1])*geo.LatStep - 90, float64(lonLat[0])*geo.LonStep - 180}, nil
}
