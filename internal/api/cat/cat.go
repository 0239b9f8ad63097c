// Package cat answers: how does a _cat API choose, sort and print its columns?
package cat

import (
	"mime"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/internal/rest"
)

// Style says how a column shows.
type Style uint8

// The styles, which can be joined.
const (
	// Right aligns a column as numbers are.
	Right Style = 1 << iota
	// Hidden shows it only if the parameter h asks for it.
	Hidden
	// Clock marks a column that ts=false leaves out.
	Clock
)

// Column is one property of rows of the type T.
type Column[T any] struct {
	// Aliases are separated by commas.
	Name, Aliases, Help string
	Style               Style
	// Value returns nil for an empty cell, or a string, a bool, an int, an int64, a time.Duration, [Bytes], a [Percent] or a [Decimal].
	Value func(T) any
}

// Col returns a column.
func Col[T any](name, aliases, help string, style Style, value func(T) any) Column[T] {
	return Column[T]{name, aliases, help, style, value}
}

func (c Column[T]) answersTo(pattern string) bool {
	return names.Fits(pattern, c.Name) ||
		c.Aliases != "" && slices.ContainsFunc(strings.Split(c.Aliases, ","), func(alias string) bool { return names.Fits(pattern, alias) })
}

// Route returns a _cat API, whose name is such as "cat.indices". Its paths have no methods and are separated by spaces,
// and params are those that it takes besides the ones that all tables do.
func Route[T any](name, paths, params string, columns []Column[T], rows func(*rest.Request) ([]T, error)) rest.Route {
	route := rest.Route{Name: name, Params: "format h help s v bytes time local " + params}
	for path := range strings.FieldsSeq(paths) {
		route.Paths = append(route.Paths, "GET "+path)
	}
	route.Handle = func(r *rest.Request) (any, error) {
		if r.Bool("help", false) {
			return help(columns), nil
		}
		asJSON, units := wantsJSON(r), readUnits(r)
		all, err := rows(r)
		if err != nil {
			return nil, err
		}
		if err := sortRows(all, columns, r.List("s")); err != nil {
			return nil, err
		}
		t := fill(choose(columns, r), all, units)
		if asJSON {
			return t, nil
		}
		return t.text(r.Bool("v", false)), nil
	}
	return route
}

func wantsJSON(r *rest.Request) bool {
	if r.Has("format") {
		return strings.HasSuffix(strings.ToLower(r.Text("format")), "json") // package rest refuses all but JSON and text
	}
	first, _, _ := strings.Cut(r.Header.Get("Accept"), ",")
	media, _, _ := mime.ParseMediaType(first)
	return media == "application/json" || strings.HasSuffix(media, "+json")
}

// find prefers a name to an alias.
func find[T any](columns []Column[T], name string) (c Column[T], found bool) {
	at := slices.IndexFunc(columns, func(c Column[T]) bool { return c.Name == name })
	if at < 0 && !strings.Contains(name, "*") {
		at = slices.IndexFunc(columns, func(c Column[T]) bool { return c.answersTo(name) })
	}
	if at < 0 {
		return c, false
	}
	return columns[at], true
}

// choose returns the columns to show, each named as it was asked for.
func choose[T any](columns []Column[T], r *rest.Request) (chosen []Column[T]) {
	clock := r.Bool("ts", true)
	add := func(c Column[T], heading string) {
		if (clock || c.Style&Clock == 0) && !slices.ContainsFunc(chosen, func(c Column[T]) bool { return c.Name == heading }) {
			c.Name = heading
			chosen = append(chosen, c)
		}
	}
	for _, c := range columns {
		if !r.Has("h") && c.Style&Hidden == 0 {
			add(c, c.Name)
		}
	}
	var unknown []string
	for _, heading := range r.List("h") {
		if strings.Contains(heading, "*") {
			for _, c := range columns {
				if c.answersTo(heading) {
					add(c, c.Name)
				}
			}
		} else if c, found := find(columns, heading); found {
			add(c, heading)
			if primaries, found := find(columns, "pri."+c.Name); found && r.Bool("pri", false) {
				add(primaries, "pri."+heading)
			}
		} else {
			unknown = append(unknown, heading)
		}
	}
	if unknown != nil { // The server leaves them out too, and monitors count on that.
		r.Warn("this table has no column [" + strings.Join(unknown, ", ") + "]")
	}
	return chosen
}

func sortRows[T any](rows []T, columns []Column[T], keys []string) error {
	var orders []func(a, b T) int
	for _, key := range keys {
		name, descending := strings.CutSuffix(key, ":desc")
		c, found := find(columns, strings.TrimSuffix(name, ":asc"))
		if !found {
			return failure.Invalid("Unable to sort by unknown sort key `%s`", name)
		}
		orders = append(orders, func(a, b T) int {
			if descending {
				a, b = b, a
			}
			return compare(c.Value(a), c.Value(b))
		})
	}
	slices.SortStableFunc(rows, func(a, b T) int {
		for _, order := range orders {
			if c := order(a, b); c != 0 {
				return c
			}
		}
		return 0
	})
	return nil
}
