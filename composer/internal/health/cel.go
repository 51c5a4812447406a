package health

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	celref "github.com/google/cel-go/common/types/ref"
	lru "github.com/hashicorp/golang-lru/v2"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
)

// costLimit stops an expression after some tens of milliseconds.
const costLimit = 100_000

var (
	celEnv = sync.OnceValues(func() (*cel.Env, error) {
		return cel.NewEnv(cel.Variable("self", cel.DynType), cel.OptionalTypes())
	})
	programs, _ = lru.New[string, cel.Program](512)
)

func compile(expr string) (cel.Program, error) {
	if p, ok := programs.Get(expr); ok {
		return p, nil
	}
	env, err := celEnv()
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(expr)
	if issues.Err() != nil {
		first, _, _ := strings.Cut(issues.Err().Error(), "\n")
		return nil, errors.New(strings.TrimPrefix(first, "ERROR: <input>:"))
	}
	p, err := env.Program(ast, cel.CostLimit(costLimit))
	if err == nil {
		programs.Add(expr, p)
	}
	return p, err
}

// Compiles returns the first error in a catalog's expressions. Empty ones are skipped.
func Compiles(exprs ...string) error {
	for _, expr := range exprs {
		if expr == "" {
			continue
		}
		if _, err := compile(expr); err != nil {
			return err
		}
	}
	return nil
}

// IsRule is Compiles for expressions that must give true or false.
func IsRule(exprs ...string) error {
	if err := Compiles(exprs...); err != nil {
		return err
	}
	env, _ := celEnv() // Compiles has used it.
	for _, expr := range exprs {
		if ast, _ := env.Compile(expr); ast != nil && !ast.OutputType().IsAssignableType(cel.BoolType) {
			return fmt.Errorf("it gives a %s, and not true or false", ast.OutputType())
		}
	}
	return nil
}

func eval(expr string, o resource.Object) (celref.Val, error) {
	p, err := compile(expr)
	if err != nil {
		return nil, err
	}
	v, _, err := p.Eval(map[string]any{"self": withInts(map[string]any(o.Whole()))})
	return v, err
}

// Eval returns the value of a catalog's expression over an object, as JSON.
func Eval(expr string, o resource.Object) (json.RawMessage, error) {
	v, err := eval(expr, o)
	if err != nil {
		return nil, err
	}
	native, err := v.ConvertToNative(reflect.TypeFor[*structpb.Value]())
	if err != nil {
		return nil, err
	}
	return json.Marshal(native.(*structpb.Value).AsInterface())
}

// ByRule applies a catalog's rule. A new object lacks the fields that a rule
// reads, so an error means "not yet".
func ByRule(o resource.Object, rule graph.Health) Verdict {
	names := func(word string) bool {
		return strings.Contains(rule.Healthy, `"`+word+`"`) || strings.Contains(rule.Healthy, "'"+word+"'")
	}
	if !current(o, names) {
		return Unreported(o)
	}
	if rule.Failed != "" {
		if v, _ := eval(rule.Failed, o); v == types.True {
			return Verdict{State: Failed, Reason: "Unhealthy", Message: "has a failed " + o.Ref().String(), Cause: o.Condition("Ready").Text("message")}
		}
	}
	v, err := eval(rule.Healthy, o)
	waiting := Unreported(o)
	if v == types.True {
		// A rule such as "no error is reported" holds for an object that has reported nothing.
		if !HasStatus(o) && readsStatus.MatchString(rule.Healthy) {
			return waiting
		}
		return Verdict{}
	}
	if waiting.State = Unavailable; err != nil {
		waiting.Cause = err.Error()
	}
	return waiting
}

var readsStatus = regexp.MustCompile(`\bself\s*(\.\??\s*|\[\??\s*["'])status\b`)
