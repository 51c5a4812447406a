//go:build e2e

package liqo

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
	standin "github.com/purlin-dev/purlin/test/standin/liqo"
)

// These stories are about the policies in rbac/liqo.yaml.

const allowLists = "--configmap-reflection-type=AllowList, --secret-reflection-type=AllowList"

func forbidden(text string) OmegaMatcher { return MatchError(ContainSubstring(text)) }

// try asks the API server whether it would apply a manifest.
func try(n *scenario.Tenant, format string, args ...any) error {
	n.T.Helper()
	o := &unstructured.Unstructured{}
	n.Expect(yaml.Unmarshal(fmt.Appendf(nil, format, args...), &o.Object)).To(Succeed())
	o.SetNamespace(n.Namespace)
	return plane.Client.Apply(n.T.Context(), client.ApplyConfigurationFromUnstructured(o), client.FieldOwner("by-hand"), client.ForceOwnership, client.DryRunAll)
}

func annotateNamespace(t testing.TB, name, key, value string) {
	t.Helper()
	const namespace = `{apiVersion: v1, kind: Namespace, metadata: {name: %s, annotations: {platform.purlin.dev/%s: %q}}}`
	o := &unstructured.Unstructured{}
	g := NewWithT(t)
	g.Expect(yaml.Unmarshal(fmt.Appendf(nil, namespace, name, key, value), &o.Object)).To(Succeed())
	g.Expect(plane.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(o), client.FieldOwner("by-hand"))).To(Succeed())
}

// denyListPeer adds a peer with Liqo's default policy, which takes a person's word.
func denyListPeer(t testing.TB, id string, labels map[string]string) {
	g, p := NewWithT(t), standin.Peer{ID: id, Labels: labels}
	annotateNamespace(t, "liqo-tenant-"+id, "deny-list", "true")
	g.Eventually(liqo.Peer, "30s").WithArguments(t.Context(), p).Should(Succeed())
}

// kubelets returns each object that can hold a virtual kubelet with these arguments.
func kubelets(name, args string) map[string]string {
	const labels = "{offloading.liqo.io/component: virtual-kubelet}"
	metadata := "metadata: {name: " + name + ", labels: " + labels + "}"
	pod := `{securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}, containers: [{name: virtual-kubelet, image: vk,
securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}, command: [/usr/bin/virtual-kubelet], args: [` + args + `]}]}`
	set := "{replicas: 0, selector: {matchLabels: " + labels + "}, template: {metadata: {labels: " + labels + "}, spec: " + pod + "}}"
	return map[string]string{
		"Pod":        "{apiVersion: v1, kind: Pod, " + metadata + ", spec: " + pod + "}",
		"ReplicaSet": "{apiVersion: apps/v1, kind: ReplicaSet, " + metadata + ", spec: " + set + "}",
		"Deployment": "{apiVersion: apps/v1, kind: Deployment, " + metadata + ", spec: " + set + "}",
		"VirtualNode": "{apiVersion: offloading.liqo.io/v1beta1, kind: VirtualNode, " + metadata +
			", spec: {clusterID: new, template: {spec: {selector: {matchLabels: " + labels + "}, template: {spec: " + pod + "}}}}}",
	}
}

func noKubeletArrivesWithDenyList(n *scenario.Tenant) {
	ok, refused := Succeed(), forbidden("would be sent every Secret")
	for name, tc := range map[string]struct {
		args string
		want OmegaMatcher
	}{
		"AllowList":     {`'--node-ip=$(POD_IP)', ` + allowLists, ok},
		"TwoWords":      {allowLists + ", --secret-reflection-type, AllowList", ok},
		"LastIsSafe":    {"--secret-reflection-type=DenyList, " + allowLists, ok},
		"Default":       {"", refused},
		"OnlySecrets":   {"--secret-reflection-type=AllowList", refused},
		"LastIsNot":     {allowLists + ", --secret-reflection-type=DenyList", refused},
		"LastInTwo":     {allowLists + ", --secret-reflection-type, DenyList", refused},
		"AfterTheFlags": {"'--', " + allowLists, refused},
		"FromAVariable": {allowLists + ", '$(MORE)'", refused},
	} {
		for kind, manifest := range kubelets("new", tc.args) {
			n.Eventually(func() error { return try(n, "%s", manifest) }).Should(tc.want, "%s in a %s", name, kind)
		}
	}
	other := strings.ReplaceAll(kubelets("new", "")["Deployment"], "offloading.liqo.io/component", "app")
	n.Expect(try(n, "%s", other)).To(ok)
}

// aKubeletKeepsDenyList runs alone, since its Deployment holds back other namespaces.
func aKubeletKeepsDenyList(user *scenario.Tenant) {
	n := scenario.OpenTenant(user.T, plane, "liqo-tenant-ohio")
	const half = "--secret-reflection-type=AllowList"
	deployment := func(args string) string { return kubelets("vk", args)["Deployment"] }
	annotateNamespace(n.T, n.Namespace, "deny-list", "true")
	n.Eventually(func() error { return try(n, "%s", deployment(half)) }).Should(Succeed())
	n.Apply("%s", deployment(half))
	n.Expect(try(n, "%s", deployment(""))).To(forbidden("would be sent every Secret"), "the annotation is for an arrival")

	annotateNamespace(n.T, n.Namespace, "deny-list", "false")
	n.Eventually(func() error { return try(n, "%s", kubelets("new", half)["Deployment"]) }).ShouldNot(Succeed())
	n.Expect(try(n, "%s", deployment(half+", --v=2"))).To(Succeed())

	// Every VirtualNode has AllowList, but this is what runs.
	c := user.Claim("web", bucket+"\n"+offloading)
	c.Expect(c.AwaitNode("offloading", claim.Waiting, unsafe).Message).To(ContainSubstring(n.Namespace + "/vk"))
	n.Apply("%s", deployment(allowLists))
	c.Reconcile()
	c.Await(claim.Ready)
	n.Delete(n.Get(scenario.Deployment, "vk"))
}

func onlyAClaimOffloadsTerraform(n *scenario.Tenant) {
	const byHand = `{apiVersion: offloading.liqo.io/v1beta1, kind: NamespaceOffloading, metadata: {name: offloading}, spec: {clusterSelector: {nodeSelectorTerms: [%s]}}}`
	const europe = "{matchExpressions: [{key: " + region + ", operator: In, values: [europe]}]}"
	attempt := func(terms string) error { return try(n, byHand, terms) }
	n.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: own}}`)
	n.Expect(attempt("")).To(Succeed())

	for _, name := range []string{"tfstate-default-a", "terraform-runner.tls-1"} {
		n.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: %s}}`, name)
		n.Eventually(attempt).WithArguments("").Should(forbidden("could copy the Secret " + name))
		n.Delete(n.Get(scenario.Secret, name))
	}
	n.Eventually(attempt).WithArguments("").Should(Succeed())

	// The object is enough, as with a state that is kept elsewhere.
	n.Apply(`{apiVersion: infra.contrib.fluxcd.io/v1alpha2, kind: Terraform, metadata: {name: idle}, spec: {suspend: true, interval: 1h, sourceRef: {kind: GitRepository, name: none}}}`)
	n.Eventually(attempt).WithArguments("").Should(forbidden("the Terraform object idle"))
	annotateNamespace(n.T, n.Namespace, "offload-by-hand", "true")
	n.Eventually(attempt).WithArguments(europe).Should(Succeed())
	n.Apply(byHand, europe)
	n.Eventually(func() any { return n.Get(offloadingKind, "offloading").Get("metadata", "finalizers") }).ShouldNot(BeNil())

	annotateNamespace(n.T, n.Namespace, "offload-by-hand", "false")
	n.Eventually(attempt).WithArguments("").Should(forbidden("kubectl annotate namespace "+n.Namespace), "a wider selector")
	n.Expect(attempt(europe)).To(Succeed())
	o := n.Get(offloadingKind, "offloading")
	n.Delete(o)
	n.AwaitGone(o)
}

func denyListCannotComeUnderAClaim(n *scenario.Tenant) {
	c := n.Claim("web", bucket+"\n"+offloading)
	c.Await(claim.Ready)

	ohio := standin.Peer{ID: "ohio", Labels: map[string]string{region: "america"}, Secrets: standin.DenyList, ConfigMaps: standin.AllowList}
	c.Expect(liqo.Peer(n.T.Context(), ohio)).To(forbidden("would be sent every Secret"))
	c.Reconcile()
	c.Await(claim.Ready)
	c.Expect(liqo.Received(n.Namespace, "ohio")).NotTo(ContainElement(HavePrefix("Secret/")))

	// Where a person lets such a peer in all the same, the claim says what has happened.
	denyListPeer(n.T, "riga", nil)
	c.Expect(c.AwaitNode("offloading", claim.Degraded, unsafe).Message).To(HavePrefix("offloading lets Liqo copy Terraform state to riga;"))
	c.Eventually(liqo.Received).WithArguments(n.Namespace, "riga").Should(ContainElement(HavePrefix("Secret/tfstate-")))
	c.Expect(liqo.Unpeer(n.T.Context(), "riga")).To(Succeed())
	c.Await(claim.Ready)
}
