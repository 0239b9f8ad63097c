package datetime

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var offsetSyntax = regexp.MustCompile(`^(UTC|GMT|UT)?([+-])(?:(\d)|(\d\d)(?::([0-5]\d)(?::([0-5]\d))?|([0-5]\d)([0-5]\d)?)?)$`)

// ParseZone reads a "time_zone" parameter: a name such as "Europe/Paris", or an offset such as "+01:00".
// An empty one is UTC. The result has the name that Java prints.
func ParseZone(name string) (*time.Location, error) {
	switch name {
	case "", "Z":
		return time.UTC, nil
	case "UTC", "GMT", "UT":
		return time.FixedZone(name, 0), nil
	}
	if m := offsetSyntax.FindStringSubmatch(name); m != nil {
		seconds := 0
		for _, digits := range []string{m[3] + m[4], m[5] + m[7], m[6] + m[8]} {
			part, _ := strconv.Atoi(digits)
			seconds = seconds*60 + part
		}
		if m[2] == "-" {
			seconds = -seconds
		}
		if seconds == 0 && m[1] == "" {
			return time.UTC, nil
		}
		if validOffset(seconds) {
			return time.FixedZone(string(appendOffset([]byte(m[1]), seconds, fullOffset, "")), seconds), nil
		}
	} else if r := regions()[strings.ToLower(name)]; r.name == name && r.rules() != nil {
		return r.rules(), nil
	}
	return nil, fmt.Errorf(`%.100q is not a time zone: use a name such as "Europe/Paris", or an offset such as "+01:00"`, name)
}
