package query

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
)

const minimumShouldForms = `a number, a percentage, or conditions such as "2<-25% 9<-3"`

// minimumShould returns how many of its optional clauses a minimum_should_match requires.
func minimumShould(spec string, optional int) int {
	if spec == "" {
		return 0
	}
	required, valid := evaluateMinimumShould(spec, optional)
	if !valid {
		fault.Refuse(fault.IllegalArgument, "[minimum_should_match] must be %s, not %q", minimumShouldForms, spec)
	}
	return required
}

var spacedCondition = regexp.MustCompile(`\s*<\s*`)

func evaluateMinimumShould(spec string, optional int) (required int, valid bool) {
	if !strings.Contains(spec, "<") {
		return shareOf(strings.TrimSpace(spec), optional)
	}
	required, applies := optional, true
	for condition := range strings.FieldsSeq(spacedCondition.ReplaceAllString(spec, "<")) {
		bound, amount, _ := strings.Cut(condition, "<")
		above, err := strconv.ParseInt(bound, 10, 32)
		share, valid := shareOf(amount, optional)
		if err != nil || !valid {
			return 0, false
		}
		if applies = applies && optional > int(above); applies {
			required = share
		}
	}
	return required, true
}

// shareOf evaluates a number or a percentage. A negative one says how many may be missing.
func shareOf(amount string, optional int) (share int, valid bool) {
	digits, isPercentage := strings.CutSuffix(amount, "%")
	n, err := strconv.ParseInt(digits, 10, 32)
	share, missing := int(n), n < 0 && optional > 0
	if isPercentage {
		share = int(float32(int64(optional)*n) * (1 / float32(100)))
	}
	if missing {
		share += optional
	}
	return max(share, 0), err == nil
}

// requireShoulds applies a minimum_should_match to a node that has just been made, if that is a bool.
func requireShoulds(node plan.Node, spec string) plan.Node {
	if b, isBool := node.(*plan.Bool); isBool && spec != "" {
		b.MinShould = minimumShould(spec, len(b.Should))
	}
	return node
}

func readMinimumShould(v dsl.Value) string {
	if v.IsNull() {
		return ""
	}
	spec := v.Text()
	if _, valid := evaluateMinimumShould(spec, 0); !valid {
		v.Fail("must be %s, not %q", minimumShouldForms, spec)
	}
	return spec
}
