package expand

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/schema"
)

// An audit is what the policies make of a claim.
type audit struct {
	breaches    []graph.Breach
	fingerprint []graph.Fingerprint
	cost        *graph.Cost
}

// maxBreaches bounds the status. A claim that has more is invalid, whatever its past.
const maxBreaches = 500

func (x *expansion) policies() []catalog.Policy { return x.env.PoliciesFor(x.claim.Namespace) }

// breaks records a breach, which is reported at a field. detail may add to the policy's message.
func (x *expansion) breaks(p catalog.Policy, b graph.Breach, at claim.Path, detail string) {
	b.Problem = claim.Problem{Path: at, Message: fmt.Sprintf("%s%s (policy %s of environment %s)", p.Message, detail, p.Name, x.env.Name)}
	x.record(p, b)
}

func (x *expansion) record(p catalog.Policy, b graph.Breach) {
	switch b.Policy = p.Name; {
	case p.Warns:
		x.warnings = append(x.warnings, b.Problem)
	case !x.catalog.Tolerates() || len(x.audit.breaches) == maxBreaches:
		x.problems = append(x.problems, b.Problem)
	default:
		b.Problem.Path = x.asWritten(b.Problem.Path)
		x.audit.breaches = append(x.audit.breaches, b)
	}
}

// withBreaches adds the breaches to an invalid claim's problems. They come last, since a cluster may tolerate them.
func (x *expansion) withBreaches(problems claim.Problems) claim.Problems {
	return append(problems, (&graph.Graph{Breaches: x.audit.breaches}).Refusals(claim.Status{})...)
}

// audited returns a graph with what the policies made of its claim.
func (x *expansion) audited(g *graph.Graph) *graph.Graph {
	g.Breaches, g.Cost = x.audit.breaches, x.audit.cost
	slices.SortStableFunc(g.Breaches, func(a, b graph.Breach) int { return slices.Compare(a.Problem.Path, b.Problem.Path) })
	slices.Sort(x.audit.fingerprint)
	for _, part := range x.audit.fingerprint {
		g.Fingerprint += part
	}
	return g
}

// note adds a field to the fingerprint. One that is empty is the same as one that is not there.
func (x *expansion) note(stableID, field string, value any) {
	if x.catalog.Tolerates() && !isEmpty(value) {
		x.audit.fingerprint = append(x.audit.fingerprint, graph.FieldPrint(stableID, field, string(ref.Marshal(value))))
	}
}

func isEmpty(v any) bool {
	switch v := v.(type) {
	case map[string]any:
		return len(v) == 0
	case []any:
		return len(v) == 0
	}
	return v == nil
}

// breachesOf returns a violation as it is told from others: by its amount, or else by a digest of its value. An
// image is told by its repository and by what it fails, so that another tag is no worse unless it fails more.
func breachesOf(v catalog.Violation, b graph.Breach) []graph.Breach {
	if b.Worse = v.Worse; v.Worse != 0 {
		b.Amount = amountText(v.Value)
		return []graph.Breach{b}
	}
	image, isText := v.Value.(string)
	if !isText || v.Field[len(v.Field)-1] != imageField || len(v.Clauses) == 0 {
		if fields, ok := v.Value.(map[string]any); ok && v.Joint {
			v.Value = withImage(fields, repositoryOf)
		}
		b.Digest = digestOf(v.Value)
		return []graph.Breach{b}
	}
	var all []graph.Breach
	for _, clause := range v.Clauses {
		b.Digest = digestOf([]string{repositoryOf(image), clause})
		all = append(all, b)
	}
	return all
}

const imageField = "image"

// withImage returns a workload with something else in its image's place.
func withImage(workload map[string]any, change func(string) string) map[string]any {
	image, ok := workload[imageField].(string)
	if ok {
		workload = maps.Clone(workload)
		workload[imageField] = change(image)
	}
	return workload
}

func digestOf(v any) string { return digest.Of(16, string(ref.Marshal(v))) }

func amountText(v any) string {
	if n, ok := v.(float64); ok {
		return strconv.FormatFloat(n, 'f', -1, 64)
	}
	return fmt.Sprint(v)
}

// firstNames returns a path by the names that its fields had first, so that a rename makes no breach new.
func firstNames(s *schema.Schema, at claim.Path) claim.Path {
	at = slices.Clone(at)
	for i := 0; i < len(at) && s != nil; i++ {
		f := s.Fields[at[i]]
		if f == nil {
			f = s.Elem
		} else if len(f.RenamedFrom) > 0 {
			at[i] = f.RenamedFrom[0]
		}
		s = f
	}
	return at
}
