package schema

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/purlin-dev/purlin/composer/internal/suggest"
)

// counterparts holds Kubernetes' names whose words do not lead to a claim's field.
var counterparts = map[string]string{
	"containers": "sidecars", "ingress": "routes", "serviceAccount": "serviceAccountName",
	"nodeSelector": "placement", "affinity": "placement", "tolerations": "placement",
	"backoffLimit": "retries", "activeDeadlineSeconds": "timeout", "progressDeadlineSeconds": "rollout",
	"minReplicas": "autoscaling", "maxReplicas": "autoscaling",
}

// hint says what an unknown field of m may have been meant for.
func (s *Schema) hint(name string, m map[string]any) string {
	if field := counterparts[name]; s.Fields[field] != nil {
		return fmt.Sprintf("; the nearest that a claim has is %q", field)
	}
	names := s.FieldNames()
	hint := suggest.Hint(name, names)
	if hint == "" && s.ChoiceRequired && len(s.chosen(m)) == 0 {
		return "; this needs one of " + strings.Join(s.Choice, ", ")
	}
	if paths := s.mentioned(name); len(paths) > 0 && len(paths) <= 2 && suggest.Nearest(name, names) == "" {
		return "; did you mean " + strings.Join(paths, " or ") + "?"
	}
	return hint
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
