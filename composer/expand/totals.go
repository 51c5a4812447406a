package expand

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	quantity "k8s.io/apimachinery/pkg/api/resource"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/edition"
	"github.com/purlin-dev/purlin/composer/resource"
)

// The fields of a fingerprint that totals follow from. They are the claim's own text, so
// that a total which grows by the platform's doing, as with a new rate, holds no claim.
const (
	wholeSpec  = "spec"
	wholeInfra = "infra"
)

// A gap is something that a total leaves out, because its amount is not known.
type gap struct {
	entry *entry
	total claim.Path
	// part names what lacks the amount, within the entry.
	part, why string
	violation catalog.Violation
}

// enforceOnTotals checks what the claim adds up to. Every entry must have been expanded.
func (x *expansion) enforceOnTotals() {
	spec := x.specUnderFirstNames()
	x.note("", wholeSpec, withoutImages(spec))
	x.note("", wholeInfra, spec[infraField])
	policies := slices.DeleteFunc(x.policies(), func(p catalog.Policy) bool { return p.Require[catalog.TotalsScope] == "" })
	capped := slices.ContainsFunc(policies, func(p catalog.Policy) bool { return p.Mentions(catalog.TotalsScope, monthlyPrice) })
	var gaps []gap
	if len(x.problems) == 0 && (capped || len(x.env.Rates) > 0) {
		gaps = x.price()
	}
	if len(x.problems) > 0 || len(policies) == 0 {
		return
	}
	totals, more := x.totals()
	for _, p := range policies {
		x.checkTotals(p, totals)
		for _, g := range slices.Concat(gaps, more) {
			if p.Mentions(catalog.TotalsScope, g.total...) {
				b := totalBreach(g.total)
				b.Node, b.Field = g.entry.node.StableID, strings.TrimSpace(b.Field+" "+g.part)
				x.breaks(p, breachesOf(g.violation, b)[0], g.entry.path, ", and "+g.why)
			}
		}
	}
}

func (x *expansion) checkTotals(p catalog.Policy, totals map[string]any) {
	violations, err := x.catalog.Violations(p, catalog.TotalsScope, totals)
	if err != nil {
		x.problems.AddKey(specPath, "cannot be checked against the policy %s: %v", p.Name, err)
	}
	for _, v := range violations {
		b, detail := totalBreach(v.Field), ""
		if v.Joint {
			b.Reads = totalBreach(nil).Reads
		}
		if value := resource.Object(totals).Get(v.Field...); len(v.Field) > 0 && value != nil {
			detail = fmt.Sprintf(", and the claim's %s is %s", b.Field, amountText(value))
		}
		x.breaks(p, breachesOf(v, b)[0], specPath, detail)
	}
}

func totalBreach(total claim.Path) graph.Breach {
	from := wholeSpec
	if len(total) > 0 && (total[0] == monthlyPrice || total[0] == catalog.TypesScope) {
		from = wholeInfra
	}
	return graph.Breach{Tolerated: claim.Tolerated{Field: claim.Path{catalog.TotalsScope}.Field(total...).Whole()}, Reads: []string{graph.FieldKey("", from)}}
}

// withoutImages returns a spec without the images of its workloads and jobs, which add to no total.
func withoutImages(spec map[string]any) map[string]any {
	blank := func(string) string { return "" }
	spec = maps.Clone(spec)
	spec[appField] = withImage(object(spec, appField), blank)
	for _, section := range []string{workersField, jobsField} {
		entries := map[string]any{}
		for key := range object(spec, section) {
			entries[key] = withImage(object(spec, section, key), blank)
		}
		spec[section] = entries
	}
	return spec
}

// A sum adds up the amounts in a claim's objects, by ResourceQuota's names for them, such as limits.memory.
type sum struct {
	amounts map[[2]string]quantity.Quantity
	gaps    []gap
}

var (
	podAmounts = [][2]string{{"requests", "cpu"}, {"requests", "memory"}, {"limits", "cpu"}, {"limits", "memory"}}
	storage    = [2]string{"requests", "storage"}
)

// totals returns the data of the scope totals. It reads objects, and so counts whatever the catalog adds to a claim.
func (x *expansion) totals() (map[string]any, []gap) {
	s := &sum{amounts: map[[2]string]quantity.Quantity{}}
	counts := map[string]any{}
	for name := range x.types {
		counts[name] = 0.0
	}
	// An add-on's scaler is in another node than what it scales.
	manifests, all := map[*entry][]resource.Object{}, []resource.Object(nil)
	for _, e := range x.entries {
		for _, o := range e.node.Objects {
			manifests[e] = append(manifests[e], manifestOf(o))
		}
		all = append(all, manifests[e]...)
	}
	scalers := slices.DeleteFunc(all, func(m resource.Object) bool { return m.Int("spec", "maxReplicas") == 0 })
	for _, e := range x.entries {
		if e.owned() {
			n, _ := counts[e.infra.typ.Name].(float64)
			counts[e.infra.typ.Name] = n + 1
		}
		for _, m := range manifests[e] {
			s.addObject(e, m, mostPods(m, scalers))
		}
	}
	totals := resource.Object{catalog.TypesScope: counts, monthlyPrice: 0.0}
	if x.audit.cost != nil {
		totals[monthlyPrice] = x.audit.cost.Total()
	}
	for _, name := range append([][2]string{storage}, podAmounts...) {
		totals.Set(new(s.amounts[name]).String(), name[:]...)
	}
	return totals, s.gaps
}

// owned reports whether an entry is an instance of a type, and not another claim's, an implied one or another's companions.
func (e *entry) owned() bool {
	return e.section == infraField && e.infra.instance != nil && !e.node.IsCompanions()
}

// mostPods returns how many pods an object can have once it is released.
func mostPods(m resource.Object, scalers []resource.Object) int64 {
	for _, scaler := range scalers {
		if target := scaler.Map("spec", "scaleTargetRef"); target.Text("kind") == m.Ref().Kind && target.Text("name") == m.Ref().Name {
			return scaler.Int("spec", "maxReplicas")
		}
	}
	for _, at := range [][]string{{"spec", "replicas"}, {"spec", "parallelism"}, {"spec", "jobTemplate", "spec", "parallelism"}} {
		if n, ok := m.Get(at...).(float64); ok {
			return int64(n)
		}
	}
	return 1
}

func (s *sum) addObject(e *entry, m resource.Object, pods int64) {
	volumes := m.List("spec", "volumeClaimTemplates")
	if m.Ref().Kind == "PersistentVolumeClaim" {
		volumes = append(volumes, m)
	}
	for _, v := range volumes {
		s.add(storage, s.amountOf(e, "volume", v.Text("metadata", "name"), v.Map("spec", "resources"), storage, pods), pods)
	}
	pod := edition.PodTemplate(m).Map("spec")
	for _, name := range podAmounts {
		// Init containers take turns, beside the sidecars and before the rest.
		var sidecars, rest, largestInit quantity.Quantity
		for _, c := range pod.List("initContainers") {
			if q := s.amountOf(e, "container", c.Text("name"), c.Map("resources"), name, pods); c.Text("restartPolicy") == "Always" {
				sidecars.Add(q)
			} else if q.Cmp(largestInit) > 0 {
				largestInit = q
			}
		}
		for _, c := range pod.List("containers") {
			rest.Add(s.amountOf(e, "container", c.Text("name"), c.Map("resources"), name, pods))
		}
		if largestInit.Cmp(rest) > 0 {
			rest = largestInit
		}
		rest.Add(sidecars)
		s.add(name, rest, pods)
	}
}

func (s *sum) add(name [2]string, each quantity.Quantity, count int64) {
	total := s.amounts[name]
	each.Mul(count)
	total.Add(each)
	s.amounts[name] = total
}

// amountOf returns one of the amounts of a container or a volume, or else notes a gap. A request defaults to its limit.
func (s *sum) amountOf(e *entry, what, part string, resources resource.Object, name [2]string, pods int64) quantity.Quantity {
	value := resources.Get(name[:]...)
	if value == nil {
		value = resources.Get("limits", name[1])
	}
	q, err := quantity.ParseQuantity(amountText(value))
	// To Kubernetes, a limit of zero is none.
	if pods > 0 && (err != nil || q.IsZero() && name[0] == "limits") {
		why := fmt.Sprintf("its %s %s sets no resources.%s.%s to count", what, part, name[0], name[1])
		if addOn := e.sidecarsFrom[part]; addOn != "" && what == "container" {
			why = fmt.Sprintf("its container %s, from the add-on %s, sets no resources.%s.%s to count; ask the platform team to set it", part, addOn, name[0], name[1])
		}
		s.addGap(gap{entry: e, total: name[:], part: part, why: why}, pods)
	}
	return q
}

// addGap counts the pods that have a gap, in all of an entry's waves. More of them are worse.
func (s *sum) addGap(g gap, pods int64) {
	i := slices.IndexFunc(s.gaps, func(other gap) bool {
		return other.entry == g.entry && other.part == g.part && slices.Equal(other.total, g.total)
	})
	if i < 0 {
		i, s.gaps = len(s.gaps), append(s.gaps, g)
	}
	before, _ := s.gaps[i].violation.Value.(float64)
	s.gaps[i].violation = catalog.Violation{Value: before + float64(pods), Worse: 1}
}
