package schema

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/suggest"
)

// counterparts holds Kubernetes' names whose words do not lead to a claim's field.
var counterparts = map[string]string{
	"containers": "sidecars", "ingress": "routes", "serviceAccount": "serviceAccountName",
	"nodeSelector": "pool", "affinity": "pool", "tolerations": "pool", "runtimeClassName": "pool",
	"backoffLimit": "retries", "activeDeadlineSeconds": "timeout", "progressDeadlineSeconds": "rollout",
	"minReplicas": "autoscaling", "maxReplicas": "autoscaling",
}

// hint says what an unknown field of m may have been meant for.
func (s *Schema) hint(name string, m map[string]any) string {
	if field := counterparts[name]; s.Fields[field] != nil {
		return fmt.Sprintf("; the nearest that a claim has is %q", field)
	}
	names := s.FieldNames()
	if suggest.Nearest(name, names) == "" && s.ChoiceRequired && len(s.chosen(m)) == 0 {
		return "; this needs one of " + strings.Join(s.Choice, ", ")
	}
	if paths := s.mentioned(name); len(paths) > 0 && len(paths) <= 2 && suggest.Nearest(name, names) == "" {
		return "; did you mean " + strings.Join(paths, " or ") + "?"
	}
	return suggest.Hint(name, names)
}

// remedies holds the way out of a value that is right in Kubernetes and wrong in a claim, by field.
var remedies = map[string]string{
	"runAsUser":  "; no pod runs as root, so give the id of the image's own user, or any other such as 65532",
	"runAsGroup": "; no pod runs in root's group, so give the id of the image's own group, or leave it out",
	"fsGroup":    "; no volume belongs to root's group, so give the id of the image's own group, or leave it out",
}

// remedy returns the way out of a value that the field at a path refuses, if there is more to say than its rule.
func (s *Schema) remedy(at claim.Path, v any) string {
	if s.Format == "portName" && strings.Trim(scalarText(v), "0123456789") == "" {
		return "; write the name that the port has under ports, or http for the workload's port"
	}
	if v == 0.0 && len(at) > 0 {
		return remedies[at[len(at)-1]]
	}
	return ""
}

// mentioned returns the quoted paths, of one or two fields, that account for most of a
// name: security for securityContext, and probes.readiness for readinessProbe.
func (s *Schema) mentioned(name string) []string {
	var best []string
	most := 1
	consider := func(size int, path string) {
		if size > most {
			best, most = nil, size
		}
		if size == most {
			best = append(best, strconv.Quote(path))
		}
	}
	for outer, field := range s.Fields {
		a := suggest.Mention(name, outer)
		consider(a, outer)
		if field.Elem != nil && field.Elem.Fields[name] != nil && field.Type == Object {
			consider(len(name), outer+".<name>."+name)
		}
		for inner := range field.Fields {
			if inner == name {
				consider(len(name), outer+"."+inner)
			} else if a > 0 && suggest.Mention(name, inner) > 0 {
				consider(a+suggest.Mention(name, inner), outer+"."+inner)
			}
		}
	}
	slices.Sort(best)
	return best
}
