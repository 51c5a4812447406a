//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/randomclaim"
	"github.com/purlin-dev/purlin/test/scenario"
)

// installHTTPRoute installs the Gateway API's own CRD, from the module whose types these tests import.
func installHTTPRoute(n *scenario.Tenant) {
	dir, err := exec.CommandContext(n.T.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/gateway-api").Output()
	n.Expect(err).NotTo(HaveOccurred())
	crd := filepath.Join(strings.TrimSpace(string(dir)), "config/crd/standard/gateway.networking.k8s.io_httproutes.yaml")
	n.Expect(plane.InstallCRDs(n.T.Context(), crd)).To(Succeed())
}

// dryRun returns an object as the API server would store it, if it were applied as Crossplane applies it.
func dryRun(n *scenario.Tenant, o resource.Object) (resource.Object, error) {
	u := scenario.Unstructured(o)
	u.SetNamespace(n.Namespace)
	err := plane.Client.Apply(n.T.Context(), client.ApplyConfigurationFromUnstructured(u), controlplane.FieldOwner, client.DryRunAll)
	return *scenario.As[resource.Object](u.Object), err
}

// TestWhatVetAcceptsIsAdmitted sends the API server the objects and the pods of random claims, in a namespace that
// enforces the restricted level. Between them the claims set every field. PURLIN_CLAIMS tries more of them.
func TestWhatVetAcceptsIsAdmitted(t *testing.T) {
	n := newTenant(t, "admitted")
	installHTTPRoute(n)
	cat, err := randomclaim.Catalog()
	n.Expect(err).NotTo(HaveOccurred())
	const fewest, most = 25, 300
	count, _ := strconv.Atoi(os.Getenv("PURLIN_CLAIMS"))

	unset := randomclaim.Fields(cat)
	refusals, claims, sent := map[string]string{}, 0, 0
	for seed := 0; seed < max(count, fewest) || len(unset) > 0 && seed < most; seed++ {
		wanted := unset
		if seed < fewest {
			wanted = nil
		}
		cl, _, g := randomclaim.New(cat, seed, maps.Keys(wanted))
		if g == nil {
			continue
		}
		for _, f := range randomclaim.SetIn(cat, cl) {
			delete(unset, f.Name)
		}
		claims++
		for _, o := range everyObject(g) {
			sent++
			if err := admit(n, o); err != nil {
				_, cause, _ := strings.Cut(err.Error(), `" is `)
				refusals[fmt.Sprintf("%s %.60s", o.Ref().Kind, cause)] = fmt.Sprintf("seed %d: %.700v", seed, err)
			}
		}
	}
	t.Logf("%d objects of %d claims were sent", sent, claims)
	for _, key := range slices.Sorted(maps.Keys(refusals)) {
		t.Error(refusals[key])
	}
	n.Expect(unset).To(BeEmpty(), "no valid claim set these fields")
}

// everyObject returns the objects of a graph, and those that only a stage has.
func everyObject(g *graph.Graph) []resource.Object {
	var objects []resource.Object
	for _, node := range g.Nodes {
		objects = append(objects, composer.Render(g, node)...)
		for _, stage := range node.Stages {
			staged := *node
			staged.Objects = slices.Concat(node.Objects, stage.Objects)
			objects = append(objects, composer.Render(g, &staged)[len(node.Objects):]...)
		}
	}
	return objects
}

func admit(n *scenario.Tenant, o resource.Object) error {
	if typed := map[string]any{"Kustomization": &kustomizev1.Kustomization{}, "HTTPRoute": &gatewayv1.HTTPRoute{}}[o.Ref().Kind]; typed != nil {
		text, _ := json.Marshal(o)
		if err := yaml.UnmarshalStrict(text, typed); err != nil {
			return err
		}
	}
	stored, err := dryRun(n, o)
	if err != nil {
		return err
	}
	if o.Ref().Kind == "CronJob" {
		return admit(n, resource.Object{
			"apiVersion": "batch/v1", "kind": "Job", "metadata": map[string]any{"name": o.Ref().Name + "-29000000"}, "spec": o.Get("spec", "jobTemplate", "spec"),
		})
	}
	pod := stored.Map("spec", "template")
	if pod == nil {
		return nil
	}
	pod["apiVersion"], pod["kind"] = "v1", "Pod"
	pod.Set("pod", "metadata", "name")
	for _, t := range stored.List("spec", "volumeClaimTemplates") {
		volumes, _ := pod.Get("spec", "volumes").([]any)
		pod.Set(append(volumes, map[string]any{"name": t.Ref().Name, "persistentVolumeClaim": map[string]any{"claimName": "own"}}), "spec", "volumes")
	}
	// A dry run made no account, and admission looks for it.
	delete(pod.Map("spec"), "serviceAccountName")
	delete(pod.Map("spec"), "serviceAccount")
	return plane.Client.Create(n.T.Context(), inNamespace(n, pod), client.DryRunAll, client.FieldValidation("Strict"))
}

func inNamespace(n *scenario.Tenant, o resource.Object) client.Object {
	u := scenario.Unstructured(o)
	u.SetNamespace(n.Namespace)
	return u
}
