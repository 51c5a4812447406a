package edition

import (
	"fmt"
	"slices"

	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/resource"
)

// verbatim makes a process see its command, arguments and env as the claim has them.
// The kubelet reads dollars in those fields, and none in a value from a Secret.
//
// Only the claim's own text is touched: a template that adds some means it for the kubelet.
func verbatim(w Workload, p *pod) {
	written := w.texts()
	for _, c := range slices.Concat(p.spec.List("initContainers"), p.spec.List("containers")) {
		constants := p.escapeEnv(c, written)
		escape(c["command"], written, nil)
		escape(c["args"], written, nil)
		// For a probe, the kubelet takes a variable's value from the pod's spec, escapes and all.
		for _, probe := range []string{"readinessProbe", "livenessProbe", "startupProbe"} {
			escape(c.Get(probe, "exec", "command"), written, constants)
		}
	}
}

// texts returns the set of the strings in the entry.
func (w Workload) texts() map[string]bool {
	set := map[string]bool{}
	var add func(v any)
	add = func(v any) {
		switch v := v.(type) {
		case string:
			set[v] = true
		case []any:
			for _, item := range v {
				add(item)
			}
		case map[string]any:
			for _, item := range v {
				add(item)
			}
		}
	}
	add(map[string]any(w.Spec))
	return set
}

// escape rewrites a command or its arguments for the kubelet, with these variables filled in.
func escape(list any, written map[string]bool, variables map[string]string) {
	words, _ := list.([]any)
	for i, word := range words {
		if text, _ := word.(string); written[text] {
			words[i] = ref.ParseProcess(text).With(variables).ForKubelet()
		}
	}
}

// escapeEnv rewrites a container's env, and returns the variables whose values are known now.
func (p *pod) escapeEnv(c resource.Object, written map[string]bool) map[string]string {
	constants := map[string]string{}
	var env []any
	for _, e := range c.List("env") {
		if value := e.Text("value"); written[value] {
			text := ref.ParseProcess(value)
			e["value"] = text.ForKubelet()
			if constant, ok := text.With(constants).Constant(); ok {
				constants[e.Text("name")] = constant
			}
		}
		env = append(append(env, p.splitSecretValue(e, written)...), map[string]any(e))
	}
	if env != nil {
		c["env"] = env
	}
	return constants
}

// splitSecretValue lets a value that comes from the node's own Secret use variables. The
// parts that refer to outputs stay in the Secret, as variables of their own, which it
// returns. The kubelet then joins them with the rest.
func (p *pod) splitSecretValue(e resource.Object, written map[string]bool) (parts []any) {
	secret, key := e.Text("valueFrom", "secretKeyRef", "name"), e.Text("valueFrom", "secretKeyRef", "key")
	r := ref.Parse(secret).Alone()
	if r == nil || r.Root() != ref.ObjectRoot || !written[p.data[r.Path[1]][key]] {
		return nil
	}
	text, data := ref.ParseProcess(p.data[r.Path[1]][key]), p.nextData[r.Path[1]]
	if len(text) == 1 {
		data[key] = text[0].Text.String()
		return nil
	}
	for i, part := range text {
		if len(part.Text.Refs()) == 0 {
			continue
		}
		// No variable's own key starts with a digit.
		name, partKey := fmt.Sprintf("PURLIN_%d_%s", len(parts)+1, e.Text("name")), fmt.Sprintf("%d.%s", len(parts)+1, key)
		parts = append(parts, map[string]any{"name": name, "valueFrom": map[string]any{"secretKeyRef": map[string]any{"name": secret, "key": partKey}}})
		data[partKey], text[i] = part.Text.String(), ref.ProcessPart{Variable: name}
	}
	delete(data, key)
	delete(e, "valueFrom")
	e["value"] = text.ForKubelet()
	return parts
}
