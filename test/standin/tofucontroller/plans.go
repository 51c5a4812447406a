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
	"slices"
	"strconv"

	"github.com/hashicorp/terraform-exec/tfexec"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	planKey    = "tfplan"
	planPrefix = "infra.contrib.fluxcd.io/plan-"
)

func (p *pass) planName() string { return "tfplan-" + p.Spec.Workspace + "-" + p.Name }

// savePlan stores the plan, and its readable form if the spec asks for one.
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

// savePlanSecret deletes and creates, so for a moment a reader finds no plan, or a part of one. A plan that is too
// large for a Secret goes into numbered ones.
func (p *pass) savePlanSecret(ctx context.Context, suffix string, content []byte) error {
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	_, err := w.Write(content)
	if err := errors.Join(err, w.Close()); err != nil {
		return err
	}
	if err := p.deletePlan(ctx, suffix); err != nil {
		return err
	}
	parts := slices.Collect(slices.Chunk(compressed.Bytes(), corev1.MaxSecretSize))
	for i, part := range parts {
		secret := &corev1.Secret{ObjectMeta: p.planMeta(suffix, content), Data: map[string][]byte{planKey: part}}
		if len(parts) > 1 {
			secret.ObjectMeta = p.planMeta(suffix, part)
			secret.Name += "-" + strconv.Itoa(i)
			secret.Annotations[planPrefix+"chunk"] = strconv.Itoa(i)
		}
		secret.Annotations["encoding"] = "gzip"
		if err := p.client.Create(ctx, secret, fieldOwner); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) deletePlan(ctx context.Context, suffix string) error {
	return p.client.DeleteAllOf(ctx, &corev1.Secret{}, client.InNamespace(p.Namespace), p.planLabels(suffix))
}

func (p *pass) planLabels(suffix string) client.MatchingLabels {
	name := p.Name + suffix
	if len(name) > validation.LabelValueMaxLength {
		name = fmt.Sprintf("%.46s-%.8x", name, sha256.Sum256([]byte(name)))
	}
	return client.MatchingLabels{planPrefix + "name": name, planPrefix + "workspace": p.Spec.Workspace}
}

func (p *pass) planMeta(suffix string, content []byte) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: p.Namespace,
		Name:      p.planName() + suffix,
		Labels:    p.planLabels(suffix),
		Annotations: map[string]string{
			"savedPlan":                   planID(p.artifact.revision),
			planPrefix + "full-name":      p.Name + suffix,
			planPrefix + "full-workspace": p.Spec.Workspace,
			planPrefix + "hash":           fmt.Sprintf("%x", sha256.Sum256(content)),
		},
		OwnerReferences: []metav1.OwnerReference{p.ownerReference()},
	}
}

func (p *pass) ownerReference() metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: terraformKind.GroupVersion().String(), Kind: terraformKind.Kind, Name: p.Name, UID: p.UID}
}

func (p *pass) recreate(ctx context.Context, o client.Object) error {
	if err := p.client.Delete(ctx, o); client.IgnoreNotFound(err) != nil {
		return err
	}
	return p.client.Create(ctx, o, fieldOwner)
}

func (p *pass) loadPlan(ctx context.Context, tofu *tfexec.Terraform) error {
	var secrets corev1.SecretList
	if err := p.client.List(ctx, &secrets, client.InNamespace(p.Namespace), p.planLabels("")); err != nil {
		return fmt.Errorf("error getting plan secret: %w", err)
	}
	if len(secrets.Items) == 0 {
		return errors.New("no plan secrets found")
	}
	parts := make([][]byte, len(secrets.Items))
	for _, secret := range secrets.Items {
		i, _ := strconv.Atoi(secret.Annotations[planPrefix+"chunk"]) // A whole plan has no number.
		if i >= len(parts) {
			return errors.New("a chunk of the plan is missing")
		}
		parts[i] = secret.Data[planKey]
	}
	r, err := gzip.NewReader(bytes.NewReader(slices.Concat(parts...)))
	if err != nil {
		return err
	}
	binary, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(tofu.WorkingDir(), planFile), binary, 0o600)
}
