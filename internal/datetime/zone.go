package datetime

import (
	_ "embed"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for systems without a zone database
)

// offsetShape says what follows the sign and the two-digit hours of an offset.
type offsetShape uint8

const (
	withColons offsetShape = 1 << iota
	needsMinutes
	allowsSeconds
	noMinusZero

	fullOffset = withColons | needsMinutes | allowsSeconds
)

// maxOffset is the furthest that a zone may be from UTC, in seconds.
const maxOffset = 18 * 3600

func (s *scanner) offset(shape offsetShape, utc string) (seconds int, ok bool) {
	if s.skip(utc) {
		return 0, true
	}
	minus := s.skip("-")
	if !minus && !s.skip("+") {
		return 0, false
	}
	hours, ok := s.offsetPart(false)
	if !ok || hours > 23 {
		return 0, false
	}
	minutes, ok := s.offsetPart(shape&withColons != 0)
	if !ok && shape&needsMinutes != 0 {
		return 0, false
	}
	if shape&allowsSeconds != 0 {
		seconds, _ = s.offsetPart(shape&withColons != 0)
	}
	seconds += hours*3600 + minutes*60
	if minus {
		return -seconds, seconds != 0 || shape&noMinusZero == 0
	}
	return seconds, true
}

// offsetPart reads two digits below 60, or nothing.
func (s *scanner) offsetPart(colon bool) (int, bool) {
	start := s.pos
	if !colon || s.skip(":") {
		if value, count := readDigits(s.text[s.pos:], 2); count == 2 && value < 60 {
			s.pos += 2
			return int(value), true
		}
	}
	s.pos = start
	return 0, false
}

// zone reads "Z", an offset that may follow "UTC", "UT" or "GMT", or a name such as "Europe/Paris".
func (s *scanner) zone() bool {
	s.hasZone, s.zoneOffset, s.region = true, 0, nil
	if s.skip("GMT0") {
		return true
	}
	prefixed := s.skip("UTC") || s.skip("UT") || s.skip("GMT")
	if start := s.pos; start < len(s.text) && (s.text[start] == '+' || s.text[start] == '-') {
		seconds, ok := s.offset(fullOffset, "Z")
		if !ok {
			s.pos = start
			return prefixed
		}
		s.zoneOffset = int32(seconds)
		return validOffset(seconds)
	}
	return prefixed || s.regionName() || s.skip("Z")
}

func validOffset(seconds int) bool { return -maxOffset <= seconds && seconds <= maxOffset }

// regionName reads the longest zone name that comes next.
func (s *scanner) regionName() bool {
	var buffer [40]byte // longer than any name
	key := buffer[:copy(buffer[:], s.text[s.pos:])]
	for i, c := range key {
		key[i] = lower(c)
	}
	for ; len(key) >= 2; key = key[:len(key)-1] {
		if r, ok := regions()[string(key)]; ok && s.skip(r.name) {
			s.region = r.rules()
			return s.region != nil
		}
	}
	return false
}

//go:generate sh -c "java ZoneNames.java > zones.txt"
//go:embed zones.txt
var zoneNames string

type region struct {
	name  string
	rules func() *time.Location // nil if the zone database lacks them
}

// regions holds the zones that Java knows, by their names in lower case.
var regions = sync.OnceValue(func() map[string]region {
	byName := map[string]region{}
	for name := range strings.FieldsSeq(zoneNames) {
		byName[strings.ToLower(name)] = region{name, sync.OnceValue(func() *time.Location {
			rules, _ := time.LoadLocation(name)
			return rules
		})}
	}
	return byName
})

// hasHistory reports whether a region's offset has ever changed.
func hasHistory(region *time.Location) bool {
	start, end := time.Unix(0, 0).In(region).ZoneBounds()
	return !start.IsZero() || !end.IsZero()
}

// fromWallClock turns a region's local seconds into UTC. A time that a change of offset repeats or
// skips takes the offset from before the change; a day whose midnight is skipped starts at the change.
func fromWallClock(local int64, region *time.Location, startOfDay bool) int64 {
	offsetAt := func(utc int64) int64 {
		_, seconds := time.Unix(utc, 0).In(region).Zone()
		return int64(seconds)
	}
	before, after := offsetAt(local-secondsPerDay), offsetAt(local+secondsPerDay)
	switch {
	case offsetAt(local-before) == before:
	case offsetAt(local-after) == after:
		return local - after
	case startOfDay:
		change, _ := time.Unix(local-before, 0).In(region).ZoneBounds()
		return change.Unix()
	}
	return local - before
}
