package tofucontroller

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/hashicorp/terraform-exec/tfexec"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const planKey = "tfplan"

func (p *pass) planName() string { return "tfplan-" + p.Spec.Workspace + "-" + p.Name }

// savePlan stores the plan, and its readable form if the spec asks for one. It does not split a plan above 1 MiB.
func (p *pass) savePlan(ctx context.Context, tofu *tfexec.Terraform) error {
	binary, err := os.ReadFile(filepath.Join(tofu.WorkingDir(), planFile))
	if err != nil {
		return err
	}
	if err := p.savePlanSecret(ctx, "", binary); err != nil {
		return err
	}
	switch p.Spec.StoreReadablePlan {
	case "json":
		plan, err := tofu.ShowPlanFile(ctx, planFile)
		if err != nil {
			return err
		}
		content, err := json.Marshal(plan)
		if err != nil {
			return err
		}
		return p.savePlanSecret(ctx, ".json", content)
	case "human":
		text, err := tofu.ShowPlanFileRaw(ctx, planFile)
		if err != nil {
			return err
		}
		return p.recreate(ctx, &corev1.ConfigMap{ObjectMeta: p.planMeta("", []byte(text)), Data: map[string]string{planKey: text}})
	}
	return nil
}

func (p *pass) savePlanSecret(ctx context.Context, suffix string, content []byte) error {
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	_, err := w.Write(content)
	if err := errors.Join(err, w.Close()); err != nil {
		return err
	}
	secret := &corev1.Secret{ObjectMeta: p.planMeta(suffix, content), Data: map[string][]byte{planKey: compressed.Bytes()}}
	secret.Annotations["encoding"] = "gzip"
	return p.recreate(ctx, secret)
}

func (p *pass) planMeta(suffix string, content []byte) metav1.ObjectMeta {
	const prefix = "infra.contrib.fluxcd.io/plan-"
	return metav1.ObjectMeta{
		Namespace: p.Namespace,
		Name:      p.planName() + suffix,
		Labels:    map[string]string{prefix + "name": p.Name + suffix, prefix + "workspace": p.Spec.Workspace},
		Annotations: map[string]string{
			"savedPlan":               planID(p.artifact.revision),
			prefix + "full-name":      p.Name + suffix,
			prefix + "full-workspace": p.Spec.Workspace,
			prefix + "hash":           fmt.Sprintf("%x", sha256.Sum256(content)),
		},
		OwnerReferences: []metav1.OwnerReference{p.ownerReference()},
	}
}

func (p *pass) ownerReference() metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: terraformKind.GroupVersion().String(), Kind: terraformKind.Kind, Name: p.Name, UID: p.UID}
}

// recreate deletes and creates, so for a moment a reader finds no plan.
func (p *pass) recreate(ctx context.Context, o client.Object) error {
	if err := p.client.Delete(ctx, o); client.IgnoreNotFound(err) != nil {
		return err
	}
	return p.client.Create(ctx, o, fieldOwner)
}

func (p *pass) loadPlan(ctx context.Context, tofu *tfexec.Terraform) error {
	var secret corev1.Secret
	if err := p.client.Get(ctx, p.key(p.planName()), &secret); err != nil {
		return fmt.Errorf("error getting plan secret: %w", err)
	}
	r, err := gzip.NewReader(bytes.NewReader(secret.Data[planKey]))
	if err != nil {
		return err
	}
	binary, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(tofu.WorkingDir(), planFile), binary, 0o600)
}
