package input

import (
	"context"
	"errors"
)

type reading uint8

const (
	decimalPoint reading = 1 << iota
	decimalComma
	dayFirst
	monthFirst
	yearFirst
)

type table struct{}

func (t *table) records(*window) splitter { return nil }

func (r *Reader) typeTables(context.Context) error {
	return errors.New("CSV and TSV are not supported yet")
}
