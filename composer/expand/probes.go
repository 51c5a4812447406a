package expand

import (
	"slices"

	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// checkProbeVariables refuses a $(NAME) that a probe's command would not get: the
// kubelet gives a probe no value from a Secret, a ConfigMap or the pod.
func (x *expansion) checkProbeVariables(e *entry) {
	env, unknown := object(e.data, "env"), map[string]bool{}
	var isUnknown func(ref.ProcessPart) bool
	isUnknown = func(part ref.ProcessPart) bool {
		value, set := env[part.Variable].(string)
		if !set {
			return len(part.Text.Refs()) > 0
		}
		if _, seen := unknown[part.Variable]; !seen {
			unknown[part.Variable] = false
			unknown[part.Variable] = slices.ContainsFunc(ref.ParseProcess(value), isUnknown)
		}
		return unknown[part.Variable]
	}
	for _, probe := range sortedKeys(object(e.data, "probes")) {
		words, _ := object(e.data, "probes", probe)["command"].([]any)
		for i, word := range words {
			text, _ := word.(string)
			for _, part := range ref.ParseProcess(text) {
				if part.Variable != "" && isUnknown(part) {
					x.problems.Add(e.path.Field("probes", probe, "command").Index(i),
						`a probe cannot get $(%s), whose value is not in the claim; use a shell, as in [sh, -c, 'check "$%[1]s"']`, part.Variable)
				}
			}
		}
	}
}
