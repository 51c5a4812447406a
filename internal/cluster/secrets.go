package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/redact"
)

// secrets holds what must not be shown of one claim.
type secrets struct {
	redact.Set
	// inputs names the Terraform variables that come from a Secret, by node.
	inputs map[string][]string
}

// secretsOf reads the Secrets of a claim and of those whose entries it refers to, and
// the named ones. If it fails, no log, error or plan may be shown.
func (c *Client) secretsOf(ctx context.Context, cl *Claim, named []string) (*secrets, error) {
	owners := []string{cl.Name}
	for _, n := range cl.Status.Nodes {
		if owner, _ := cl.owner(n.ID); owner != "" && !slices.Contains(owners, owner) {
			owners = append(owners, owner)
		}
	}
	var all []corev1.Secret
	for _, owner := range owners {
		var list corev1.SecretList
		if err := c.api.List(ctx, &list, client.InNamespace(cl.Namespace), client.MatchingLabels{claim.LabelClaim: owner}); err != nil {
			return nil, fmt.Errorf("cannot read the values to mask: %w", err)
		}
		all = append(all, list.Items...)
	}
	for _, name := range named {
		if slices.ContainsFunc(all, func(s corev1.Secret) bool { return s.Name == name }) {
			continue
		}
		var s corev1.Secret
		if err := c.api.Get(ctx, client.ObjectKey{Namespace: cl.Namespace, Name: name}, &s); client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("cannot read the values to mask: %w", err)
		}
		all = append(all, s)
	}

	found, plain := &secrets{inputs: map[string][]string{}}, cl.plainValues()
	for _, s := range all {
		for key, value := range s.Data {
			if !strings.HasSuffix(key, "__type") && !plain[compact(value)] {
				found.Add(string(value))
			}
		}
		if node := s.Labels[claim.LabelNode]; s.Labels[claim.LabelClaim] == cl.Name && strings.HasPrefix(s.Name, cl.Status.Node(node).Object.Name+"-inputs") {
			found.inputs[node] = slices.AppendSeq(found.inputs[node], maps.Keys(s.Data))
		}
	}
	return found, nil
}

// plainValues returns the outputs that the status shows anyway. They share
// Secrets with the sensitive ones, and an error is of no use without its host name.
func (cl *Claim) plainValues() map[string]bool {
	plain := map[string]bool{}
	for _, outputs := range cl.Status.Outputs {
		for _, raw := range outputs {
			var text string
			if json.Unmarshal(raw, &text) != nil {
				text = string(raw)
			}
			plain[compact([]byte(text))] = true
		}
	}
	return plain
}

func compact(value []byte) string {
	var b bytes.Buffer
	if json.Compact(&b, value) != nil {
		return string(value)
	}
	return b.String()
}

// secretsNamedIn returns the Secrets that the spec of a pod, a Terraform object
// or a Kustomization hands to what it runs.
func secretsNamedIn(v any) []string {
	var names []string
	switch v := v.(type) {
	case []any:
		for _, e := range v {
			names = append(names, secretsNamedIn(e)...)
		}
	case map[string]any:
		if name, ok := v["name"].(string); ok && v["kind"] == "Secret" {
			names = append(names, name)
		}
		for key, e := range v {
			if ref, ok := e.(map[string]any); ok && (key == "secretRef" || key == "secretKeyRef" || key == "secret") {
				for _, field := range []string{"name", "secretName"} {
					if name, _ := ref[field].(string); name != "" {
						names = append(names, name)
					}
				}
			}
			names = append(names, secretsNamedIn(e)...)
		}
	}
	return names
}
