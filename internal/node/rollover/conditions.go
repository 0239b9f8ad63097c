package rollover

import (
	"slices"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/internal/dsl"
)

// quantity is something that an index has more and more of.
type quantity uint8

const (
	age quantity = iota // in milliseconds
	docs
	size
	shardDocs // of the largest shard, as the next is
	shardSize
	quantities
)

type measures [quantities]int64

var quantityNames = map[string]quantity{"age": age, "docs": docs, "size": size, "primary_shard_docs": shardDocs, "primary_shard_size": shardSize}

// Condition is met once an index has so much of something.
type Condition struct {
	// Name is such as "max_docs", and Text is the amount as it was given.
	Name, Text string

	of       quantity
	least    int64
	required bool // it starts with min_
}

func (c Condition) String() string { return "[" + c.Name + ": " + c.Text + "]" }

func (c Condition) isMet(found measures) bool { return found[c.of] >= c.least }

// Conditions are met if there are none, or if all that start with min_ are and one that starts with max_ is.
type Conditions []Condition

func (all Conditions) areMet(found measures) bool {
	return len(all) == 0 || slices.ContainsFunc(all, func(c Condition) bool { return !c.required && c.isMet(found) }) &&
		!slices.ContainsFunc(all, func(c Condition) bool { return c.required && !c.isMet(found) })
}

// ReadConditions reads an object such as {"max_age": "7d"}. It raises what is wrong with it.
func ReadConditions(v dsl.Value) (all Conditions) {
	for name, amount := range v.Members() {
		bound, what, _ := strings.Cut(name, "_")
		of, known := quantityNames[what]
		if !known || bound != "min" && bound != "max" {
			amount.Unknown()
		}
		all = append(all, Condition{Name: name, Text: amount.Text(), of: of, least: of.read(amount), required: bound == "min"})
	}
	if all != nil && !slices.ContainsFunc(all, func(c Condition) bool { return !c.required }) {
		v.Fail("needs at least one max_ condition beside those that start with min_")
	}
	return all
}

func (q quantity) read(v dsl.Value) (amount int64) {
	var err error
	switch q {
	case age:
		amount, err = datetime.ParseMillis(v.Text())
	case size, shardSize:
		amount, err = dsl.ParseBytes(v.Text())
	default:
		if amount, err = strconv.ParseInt(v.Text(), 10, 64); err != nil || amount < 0 {
			v.Fail("must be a number of documents")
		}
	}
	if err != nil {
		v.Fail("is wrong: %v", err)
	}
	return amount
}
