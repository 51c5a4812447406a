package schema

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	// bareAmount is a number with no unit, or with that of a thousandth.
	bareAmount = regexp.MustCompile(`^([0-9.]+)m?$`)
	// sizedAmount is a number with a unit of bytes.
	sizedAmount = regexp.MustCompile(`^([0-9.]+)([kMGTPE]|[KMGTPE]i)$`)
)

// checkBytes refuses a size whose unit was left out or mistyped. Kubernetes reads 512m as half a byte.
func checkBytes(v any) string {
	const mebibyte = 1 << 20
	text := scalarText(v)
	q, _ := quantity(text)
	if m := bareAmount.FindStringSubmatch(text); m != nil && q.Sign() > 0 && q.CmpInt64(mebibyte) < 0 {
		return fmt.Sprintf("%s is %s bytes; did you mean %sMi?", text, decimal(q.AsApproximateFloat64()), m[1])
	}
	return ""
}

// checkCores refuses an amount of CPU in a unit of bytes.
func checkCores(v any) string {
	if m := sizedAmount.FindStringSubmatch(scalarText(v)); m != nil {
		return fmt.Sprintf("%s is thousands of cores or more; did you mean %sm?", m[0], m[1])
	}
	return ""
}

// checkUnits checks that each amount of a container's requests and limits has a unit that suits its resource.
func checkUnits(resources map[string]any) string {
	for _, side := range []string{"requests", "limits"} {
		amounts, _ := resources[side].(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(amounts)) {
			var why string
			switch {
			case name == "cpu":
				why = checkCores(amounts[name])
			case !strings.Contains(name, "/"):
				why = checkBytes(amounts[name])
			}
			if why != "" {
				return side + "." + name + ": " + why
			}
		}
	}
	return ""
}

// CompareAmounts orders two durations, or else two numbers or quantities, by value. It reports whether they are such.
func CompareAmounts(a, b any) (order int, ok bool) {
	x, errX := time.ParseDuration(scalarText(a))
	y, errY := time.ParseDuration(scalarText(b))
	if errX == nil && errY == nil {
		return cmp.Compare(x, y), true
	}
	if m, isNumber := a.(float64); isNumber {
		if n, isNumber := b.(float64); isNumber {
			return cmp.Compare(m, n), true
		}
	}
	p, okP := quantity(scalarText(a))
	q, okQ := quantity(scalarText(b))
	return p.Cmp(q), okP && okQ
}
