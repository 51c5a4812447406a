package kubelet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// An input is a Secret or ConfigMap, or some keys of one, that a pod reads as it starts.
type input struct {
	kind, name string
	keys       []string
	optional   *bool
}

// missingInput returns the state in which a real kubelet leaves a pod that lacks an input, or nil if it lacks none.
func (k *Kubelet) missingInput(ctx context.Context, pod *corev1.Pod) (*state, error) {
	for _, group := range []struct {
		reason string
		inputs []input
	}{
		{"ContainerCreating", volumeInputs(pod)},
		{"CreateContainerConfigError", envInputs(pod)},
	} {
		for _, in := range group.inputs {
			lack, err := k.lack(ctx, pod.Namespace, in)
			if err != nil {
				return nil, err
			}
			if lack != "" {
				return new(waiting(pod, group.reason, lack)), nil
			}
		}
	}
	return nil, nil
}

// lack says what is missing of an input, if anything is.
func (k *Kubelet) lack(ctx context.Context, namespace string, in input) (string, error) {
	if in.optional != nil && *in.optional {
		return "", nil
	}
	o := &unstructured.Unstructured{}
	o.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(in.kind))
	err := k.live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: in.name}, o)
	if apierrors.IsNotFound(err) {
		return fmt.Sprintf("%s %q not found", strings.ToLower(in.kind), in.name), nil
	}
	if err != nil {
		return "", err
	}
	for _, key := range in.keys {
		_, inData, _ := unstructured.NestedString(o.Object, "data", key)
		_, inBinaryData, _ := unstructured.NestedString(o.Object, "binaryData", key)
		if !inData && !inBinaryData {
			return fmt.Sprintf("couldn't find key %s in %s %s/%s", key, in.kind, namespace, in.name), nil
		}
	}
	return "", nil
}

func envInputs(pod *corev1.Pod) []input {
	var inputs []input
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, from := range c.EnvFrom {
			if ref := from.SecretRef; ref != nil {
				inputs = append(inputs, input{"Secret", ref.Name, nil, ref.Optional})
			}
			if ref := from.ConfigMapRef; ref != nil {
				inputs = append(inputs, input{"ConfigMap", ref.Name, nil, ref.Optional})
			}
		}
		for _, env := range c.Env {
			if env.ValueFrom == nil {
				continue
			}
			if ref := env.ValueFrom.SecretKeyRef; ref != nil {
				inputs = append(inputs, input{"Secret", ref.Name, []string{ref.Key}, ref.Optional})
			}
			if ref := env.ValueFrom.ConfigMapKeyRef; ref != nil {
				inputs = append(inputs, input{"ConfigMap", ref.Name, []string{ref.Key}, ref.Optional})
			}
		}
	}
	return inputs
}

func volumeInputs(pod *corev1.Pod) []input {
	var inputs []input
	for _, volume := range pod.Spec.Volumes {
		if ref := volume.Secret; ref != nil {
			inputs = append(inputs, input{"Secret", ref.SecretName, keys(ref.Items), ref.Optional})
		}
		if ref := volume.ConfigMap; ref != nil {
			inputs = append(inputs, input{"ConfigMap", ref.Name, keys(ref.Items), ref.Optional})
		}
		if volume.Projected == nil {
			continue
		}
		for _, source := range volume.Projected.Sources {
			if ref := source.Secret; ref != nil {
				inputs = append(inputs, input{"Secret", ref.Name, keys(ref.Items), ref.Optional})
			}
			if ref := source.ConfigMap; ref != nil {
				inputs = append(inputs, input{"ConfigMap", ref.Name, keys(ref.Items), ref.Optional})
			}
		}
	}
	return inputs
}

func keys(items []corev1.KeyToPath) []string {
	keys := make([]string, len(items))
	for i, item := range items {
		keys[i] = item.Key
	}
	return keys
}
