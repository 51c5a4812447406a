package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A tofuController is the container of tofu-controller's Deployment, which says how it starts and calls runners.
type tofuController corev1.Container

func (c *Client) tofuController(ctx context.Context) (controller tofuController, err error) {
	const key, value = "app.kubernetes.io/name", "tofu-controller"
	deployments, err := c.list(ctx, kind{"apps/v1", "Deployment"}, "", client.MatchingLabels{key: value})
	if err != nil {
		return controller, fmt.Errorf("cannot read tofu-controller's settings: %w", err)
	}
	for _, d := range deployments {
		for _, container := range d.List("spec", "template", "spec", "containers") {
			var found tofuController
			if runtime.DefaultUnstructuredConverter.FromUnstructured(container, &found) == nil && found.runnerImage() != "" {
				return found, nil
			}
		}
	}
	return controller, fmt.Errorf("no Deployment with the label %s=%s sets %s", key, value, runnerImageVariable)
}

const runnerImageVariable = "RUNNER_POD_IMAGE"

func (t tofuController) runnerImage() string {
	if i := slices.IndexFunc(t.Env, func(v corev1.EnvVar) bool { return v.Name == runnerImageVariable }); i >= 0 {
		return t.Env[i].Value
	}
	return ""
}

// flag returns the value of --name=value, "true" for --name alone, or "".
func (t tofuController) flag(name string) string {
	for _, arg := range slices.Backward(t.Args) {
		if given, value, _ := strings.Cut(arg, "="); given == "--"+name {
			return cmp.Or(value, "true")
		}
	}
	return ""
}

// callsByName reports whether it calls a runner under runnerService, where another pod can take its place.
func (t tofuController) callsByName() bool {
	on, _ := strconv.ParseBool(t.flag("use-pod-subdomain-resolution"))
	return on
}
