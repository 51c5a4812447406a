package tofucontroller

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-exec/tfexec"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// refreshOutputs follows a clean drift check. It rewrites the Secret only if its keys differ from the spec's entries,
// compared as written: stale values survive, unless an entry is spelt "name:key".
func (p *pass) refreshOutputs(ctx context.Context, tofu *tfexec.Terraform) error {
	out := p.Spec.WriteOutputsToSecret
	if out == nil {
		return nil
	}
	entries := out.Outputs
	if len(entries) == 0 {
		entries = p.Status.AvailableOutputs
	}
	data, err := p.data(ctx, "Secret", out.Name)
	if err == nil && slices.Equal(slices.Sorted(maps.Keys(data)), slices.Sorted(slices.Values(entries))) {
		return nil
	}
	return p.writeOutputs(ctx, tofu)
}

func (p *pass) writeOutputs(ctx context.Context, tofu *tfexec.Terraform) error {
	const written = "TerraformOutputsWritten"

	outputs, err := tofu.Output(ctx)
	if err != nil {
		return p.failTofu("TFExecOutputFailed", "Output", err)
	}
	if len(outputs) == 0 {
		return nil
	}
	p.Status.AvailableOutputs = slices.Sorted(maps.Keys(outputs))
	p.set("Output", metav1.ConditionTrue, "TerraformOutputsAvailable", "Outputs available")
	if p.Spec.WriteOutputsToSecret == nil {
		return nil
	}
	if err := p.writeOutputsSecret(ctx, outputs); err != nil {
		return p.fail("OutputsWritingFailed", err)
	}
	p.set("Output", metav1.ConditionTrue, written, "Outputs written")
	p.report(metav1.ConditionTrue, written, "Outputs written: "+p.artifact.revision)
	p.publish(ctx)
	return nil
}

// writeOutputsSecret replaces the data of any Secret of that name. Only one that it creates gets labels and an owner.
func (p *pass) writeOutputsSecret(ctx context.Context, outputs map[string]tfexec.OutputMeta) error {
	out := p.Spec.WriteOutputsToSecret
	entries := out.Outputs
	if len(entries) == 0 {
		entries = p.Status.AvailableOutputs
	}
	data := map[string][]byte{}
	for _, entry := range entries {
		name, key := rename(entry)
		output, ok := outputs[name]
		if !ok {
			return fmt.Errorf("output not found: %s", name)
		}
		if string(output.Type) != `"string"` {
			data[key], data[key+"__type"] = output.Value, output.Type
			continue
		}
		var text string
		if err := json.Unmarshal(output.Value, &text); err != nil {
			return err
		}
		data[key] = []byte(text)
	}

	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: out.Name}}
	_, err := controllerutil.CreateOrUpdate(ctx, client.WithFieldOwner(p.client, string(fieldOwner)), secret, func() error {
		if secret.UID == "" {
			owner := p.ownerReference()
			owner.Controller = new(true)
			secret.Labels, secret.Annotations, secret.OwnerReferences = out.Labels, out.Annotations, []metav1.OwnerReference{owner}
		}
		secret.Data = data
		return nil
	})
	return err
}
