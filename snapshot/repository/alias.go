package repository

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// Alias is an alias's definition, in the form in which servers store and report it.
type Alias struct {
	Filter        json.RawMessage `json:"filter,omitempty"`
	IndexRouting  string          `json:"index_routing,omitempty"`
	SearchRouting string          `json:"search_routing,omitempty"`
	IsWriteIndex  *bool           `json:"is_write_index,omitempty"`
	IsHidden      *bool           `json:"is_hidden,omitempty"`
}

// Writes reports whether the alias is marked as sending its writes to this index.
func (a Alias) Writes() bool { return a.IsWriteIndex != nil && *a.IsWriteIndex }

// ParseAliases checks and converts the aliases of a create-index request. It reports every fault.
func ParseAliases(bodies map[string]json.RawMessage) (map[string]Alias, error) {
	aliases := make(map[string]Alias, len(bodies))
	var faults []error
	for _, name := range slices.Sorted(maps.Keys(bodies)) {
		alias, err := parseAlias(bodies[name])
		if err != nil {
			err = fmt.Errorf("alias %q: %w", name, err)
		}
		aliases[name], faults = alias, append(faults, ValidateAliasName(name), err)
	}
	return aliases, errors.Join(faults...)
}

func parseAlias(body json.RawMessage) (alias Alias, err error) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(body, &fields) != nil {
		return alias, errors.New("must be an object")
	}
	var routing string
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		value := fields[key]
		if string(value) == "null" {
			continue
		}
		switch key {
		case "filter":
			alias.Filter, err = parseFilter(value)
		case "routing":
			routing, err = scalarText(value)
		case "index_routing":
			alias.IndexRouting, err = scalarText(value)
		case "search_routing":
			alias.SearchRouting, err = scalarText(value)
		case "is_write_index":
			alias.IsWriteIndex, err = parseFlag(value)
		case "is_hidden":
			alias.IsHidden, err = parseFlag(value)
		default:
			err = errors.New("is not a parameter of aliases")
		}
		if err != nil {
			return alias, fmt.Errorf("%q %w", key, err)
		}
	}
	alias.IndexRouting = cmp.Or(alias.IndexRouting, routing)
	alias.SearchRouting = cmp.Or(alias.SearchRouting, routing)
	return alias, nil
}

// parseFilter returns nothing for an empty filter, which servers take for none.
func parseFilter(value json.RawMessage) (json.RawMessage, error) {
	var query map[string]json.RawMessage
	if json.Unmarshal(value, &query) != nil {
		return nil, errors.New("must be an object")
	}
	if len(query) == 0 {
		return nil, nil
	}
	return value, nil
}

func scalarText(value json.RawMessage) (text string, err error) {
	switch {
	case bytes.ContainsAny(value[:1], "{["):
		return "", errors.New("must be a string")
	case value[0] == '"':
		err = json.Unmarshal(value, &text)
		return text, err
	}
	return string(value), nil
}

func parseFlag(value json.RawMessage) (*bool, error) {
	text, _ := scalarText(value)
	flag := text == "true"
	if text != strconv.FormatBool(flag) {
		return nil, errors.New("must be true or false")
	}
	return &flag, nil
}
