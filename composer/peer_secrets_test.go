package composer_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
)

const withCredentials = `environments: e: {std.environments.default, types: ["bucket", "peering"], runner: secrets: ["cloud"]}`

func (w *world) putSecret(name, label, annotation string) {
	o := resource.Object{"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": name}, "data": map[string]any{"kubeconfig": "eA=="}}
	if label != "" {
		o.Set("true", "metadata", "labels", label)
	}
	if annotation != "" {
		o.Set("true", "metadata", "annotations", annotation)
	}
	w.Put(o)
}

func TestPromise8ARunnersCredentialsStayHome(t *testing.T) {
	const (
		allow, skip = "liqo.io/allow-reflection", "liqo.io/skip-reflection"
		certificate = "infra.contrib.fluxcd.io/terraform"
		peering     = "infra: {p: {peering: {kubeconfigSecret: admin}}}"
	)
	cases := map[string]struct {
		policy, secret, label, annotation, own, neighbour string
		// refused says that the offloading is not made, and reported that one which exists says so.
		refused, reported bool
	}{
		"Credentials":          {policy: "DenyList", secret: "cloud", refused: true, reported: true},
		"Certificate":          {policy: "DenyList", secret: "terraform-runner.tls-1", label: certificate, refused: true, reported: true},
		"Skipped":              {policy: "DenyList", secret: "cloud", annotation: skip},
		"AnyOtherSecret":       {policy: "DenyList", secret: "mail"},
		"Unmarked":             {policy: "AllowList", secret: "cloud"},
		"MarkedOwnSecret":      {policy: "AllowList", secret: "mail", annotation: allow},
		"MarkedCredentials":    {policy: "AllowList", secret: "cloud", annotation: allow, refused: true, reported: true},
		"MarkedCertificate":    {policy: "AllowList", secret: "terraform-runner.tls-1", label: certificate, annotation: allow, refused: true, reported: true},
		"MarkedState":          {policy: "AllowList", secret: "tfstate-a", label: "tfstate", annotation: allow, refused: true},
		"MarkedKubeconfig":     {policy: "AllowList", secret: "admin", annotation: allow, own: ", " + peering, refused: true, reported: true},
		"NeighboursKubeconfig": {policy: "AllowList", secret: "admin", annotation: allow, neighbour: peering, refused: true},
	}
	for name, tc := range cases {
		start := func(t *testing.T) *world {
			w := newWorld(t)
			w.use(withCredentials)
			w.AddPeer("peer", tc.policy)
			w.put("other", tc.neighbour)
			w.settle()
			return w
		}
		t.Run(name, func(t *testing.T) {
			w := start(t)
			w.putSecret(tc.secret, tc.label, tc.annotation)
			node := w.apply("offloading: {}" + tc.own).Node("offloading")
			if !tc.refused {
				w.Expect(node.Phase).To(Equal(claim.Ready))
				return
			}
			w.Expect(node).To(And(haveReason(claim.Failed, "ReflectionUnsafe"), say("the Secret "+tc.secret)))
			w.Expect(w.Get("NamespaceOffloading", "offloading")).To(BeNil())
		})
		if tc.reported {
			t.Run(name+"Later", func(t *testing.T) {
				w := start(t)
				w.Expect(w.apply("offloading: {}" + tc.own)).To(beIn(claim.Ready))
				w.putSecret(tc.secret, tc.label, tc.annotation)
				w.Expect(w.settle().Node("offloading")).To(And(haveReason(claim.Degraded, "ReflectionUnsafe"), say("the Secret "+tc.secret)))
			})
		}
	}
}

func TestPromise8PodsThatMayLeaveCannotUseAKubeconfig(t *testing.T) {
	const peering = "infra: {p: {peering: {kubeconfigSecret: admin}}}"
	refused := And(haveReason(claim.Failed, "ReflectionUnsafe"), say("uses the Secret admin"))
	cases := map[string]struct {
		app  string
		want OmegaMatcher
	}{
		"InText":    {"placement: {strategy: Remote}, env: {A: 'a$(secrets.admin.kubeconfig)'}", refused},
		"InAFile":   {"placement: {strategy: LocalAndRemote}, files: {/a: $(secrets.admin.kubeconfig)}", refused},
		"Whole":     {"placement: {strategy: Remote}, envFrom: {secrets: [admin]}", refused},
		"StaysHome": {"env: {A: 'a$(secrets.admin.kubeconfig)'}", beIn(claim.Ready)},
		"Another":   {"placement: {strategy: Remote}, env: {A: 'a$(secrets.mail.kubeconfig)'}", beIn(claim.Ready)},
	}
	for name, tc := range cases {
		for whose, specs := range map[string][2]string{"Own": {"", ", " + peering}, "Neighbours": {peering, ""}} {
			t.Run(name+whose, func(t *testing.T) {
				w := newWorld(t)
				w.use(withCredentials)
				w.AddPeer("peer", "AllowList")
				w.putSecret("admin", "", "")
				w.putSecret("mail", "", "")
				w.put("other", specs[0])
				w.settle()
				w.Expect(w.apply("offloading: {}, app: {image: x, " + tc.app + "}" + specs[1]).Node("app")).To(tc.want)
			})
		}
	}
}

func TestPromise8AFirstMeetingWaitsForTheKubeletsRollout(t *testing.T) {
	const deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: vk, labels: {offloading.liqo.io/component: virtual-kubelet}},
spec: {template: {spec: {containers: [{args: [--configmap-reflection-type=AllowList, --secret-reflection-type=%s]}]}}}}`
	waits := And(haveReason(claim.Waiting, "ReflectionUnsafe"), say("/vk is known to have AllowList"))
	cases := map[string]struct {
		policy string
		pods   float64
		want   OmegaMatcher
	}{
		"Ended":       {"AllowList", 1, beIn(claim.Ready)},
		"NotBegun":    {"DenyList", 1, waits},
		"OldPodStays": {"AllowList", 2, waits},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.AddPeer("peer", "AllowList")
			var o resource.Object
			w.Expect(yaml.Unmarshal(fmt.Appendf(nil, deployment, tc.policy), &o)).To(Succeed())
			o = w.Put(o)
			w.setStatus(o, map[string]any{"observedGeneration": float64(o.Generation()), "replicas": tc.pods, "updatedReplicas": 1.0})
			w.put("shop", "offloading: {}, infra: {b: {bucket: {}}}")
			w.Expect(w.runWithout("Deployment").Node("offloading")).To(tc.want)
		})
	}
}
