package importer

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

var (
	operators = map[*hclsyntax.Operation]string{
		hclsyntax.OpEqual: "==", hclsyntax.OpNotEqual: "!=",
		hclsyntax.OpLessThan: "<", hclsyntax.OpLessThanOrEqual: "<=",
		hclsyntax.OpGreaterThan: ">", hclsyntax.OpGreaterThanOrEqual: ">=",
	}
	mirrored = map[string]string{"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
)

// readComparison reads "left op right", where left is about the variable.
func (sc scope) readComparison(left hcl.Expression, op string, right hcl.Expression) reading {
	value := constant(right)
	if args := call(left, "length", 1); args != nil {
		if args := call(args[0], "regexall", 2); args != nil && op == ">" && isConstant(right, cty.Zero) {
			return pattern(sc.subject(args[1]), constant(args[0]))
		}
		return length(sc.subject(args[0]), op, value)
	}
	if args := call(left, "floor", 1); args != nil && op == "==" {
		if s := sc.subject(args[0]); is(s, numberKind) && s == sc.subject(right) {
			return just(s, constraints{integer: true})
		}
	}
	s := sc.subject(left)
	switch {
	case is(s, numberKind):
		return bound(s, op, value)
	case op == "==":
		return enum(s, cty.TupleVal([]cty.Value{value}))
	case op == "!=" && is(s, stringKind) && value.RawEquals(cty.StringVal("")):
		return length(s, ">", cty.Zero)
	}
	return reading{}
}

func is(s *shape, k kind) bool { return s != nil && s.kind == k }

func isA(v cty.Value, typ cty.Type) bool { return v.IsKnown() && !v.IsNull() && v.Type() == typ }

func enum(s *shape, values cty.Value) reading {
	if !is(s, stringKind) || !values.Type().IsTupleType() || values.IsNull() {
		return reading{}
	}
	var allowed []string
	for _, v := range values.AsValueSlice() {
		if v.IsNull() {
			continue
		}
		if !isA(v, cty.String) {
			return reading{}
		}
		allowed = append(allowed, v.AsString())
	}
	if allowed == nil {
		return reading{}
	}
	return just(s, constraints{enum: allowed})
}

// pattern needs no translation: Terraform, CUE and the API server all use Go's regular expressions, unanchored.
func pattern(s *shape, re cty.Value) reading {
	if !is(s, stringKind) || !isA(re, cty.String) {
		return reading{}
	}
	if _, err := regexp.Compile(re.AsString()); err != nil {
		return reading{}
	}
	return just(s, constraints{terms: []string{"=~" + quote(re.AsString())}})
}

func bound(s *shape, op string, limit cty.Value) reading {
	n, ok := number(limit)
	switch {
	case !ok || op == "" || op == "!=":
		return reading{}
	case op == "==":
		return just(s, constraints{terms: []string{">=" + n, "<=" + n}})
	case op == "<" && n[0] == '-':
		// CUE reads "<-" as an arrow, and its formatter would take out a space.
		n = "(" + n + ")"
	}
	return just(s, constraints{terms: []string{op + n}})
}

func length(s *shape, op string, limit cty.Value) reading {
	var atLeast, atMost string
	switch {
	case is(s, stringKind):
		atLeast, atMost = "strings.MinRunes(%d)", "strings.MaxRunes(%d)"
	case is(s, listKind):
		atLeast, atMost = "list.MinItems(%d)", "list.MaxItems(%d)"
	default:
		return reading{}
	}
	text, _ := number(limit)
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || n < 0 {
		return reading{}
	}
	var terms []string
	switch {
	case op == ">", op == "!=" && n == 0:
		terms = []string{fmt.Sprintf(atLeast, n+1)}
	case op == ">=":
		terms = []string{fmt.Sprintf(atLeast, n)}
	case op == "<" && n > 0:
		terms = []string{fmt.Sprintf(atMost, n-1)}
	case op == "<=":
		terms = []string{fmt.Sprintf(atMost, n)}
	case op == "==":
		terms = []string{fmt.Sprintf(atLeast, n), fmt.Sprintf(atMost, n)}
	default:
		return reading{}
	}
	return just(s, constraints{terms: terms})
}

// number returns v as a literal, unless it is no number or one that JSON in Kubernetes cannot hold.
func number(v cty.Value) (string, bool) {
	if !isA(v, cty.Number) {
		return "", false
	}
	if n, accuracy := v.AsBigFloat().Int64(); accuracy == big.Exact && v.AsBigFloat().IsInt() {
		return strconv.FormatInt(n, 10), true
	}
	f, _ := v.AsBigFloat().Float64()
	if math.IsInf(f, 0) || f == 0 {
		return "", false
	}
	text := strconv.FormatFloat(f, 'g', -1, 64)
	return text, cty.MustParseNumberVal(text).RawEquals(v)
}
