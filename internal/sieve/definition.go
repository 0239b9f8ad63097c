package sieve

import (
	"errors"
	"fmt"
	"strings"
)

// Definition is the _source of a mapping as any server reports it, whether or not we could index by it.
type Definition struct {
	Enabled, Mode      any
	Includes, Excludes []string
}

// HasMode reports whether the mapping, or else the value of the setting index.mapping.source.mode, names a mode.
func (d Definition) HasMode(mode string, setting any) bool {
	return spells(d.Mode, mode) || spells(setting, mode)
}

// CheckWhole fails unless an index can give the whole _source of each document. The setting is that of [Definition.HasMode].
func (d Definition) CheckWhole(setting any) error {
	switch {
	case spells(d.Enabled, "false") || d.HasMode("disabled", setting):
		return errors.New("its mapping disables _source, so it lacks its documents")
	case len(d.Includes)+len(d.Excludes) > 0:
		return errors.New("its mapping has includes or excludes for _source, so it lacks parts of its documents")
	}
	return nil
}

func spells(v any, text string) bool { return strings.EqualFold(fmt.Sprint(v), text) }
