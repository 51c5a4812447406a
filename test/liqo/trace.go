package liqo

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/scenario"
)

// A Trace is one story of a namespace and the peer milan, in Europe, which has AllowList. It is recorded from real
// Liqo, and the stand-in must go through the same states. The peer's functions fail the test if they cannot act.
type Trace struct {
	*scenario.Tenant
	// Image runs a pod that becomes ready.
	Image string
	// Occupy gives the remote namespace's name to something else on the peer, or frees it.
	Occupy func(taken bool)
	// Connect cuts the peer off, or brings it back.
	Connect func(up bool)
	Unpeer  func()
	// Received returns the Secrets and ConfigMaps that the peer has been sent, as "Kind/name".
	Received func() []string
}

// A step is an action, and the facts once Liqo has come to rest after it.
type step struct {
	Name  string `json:"after"`
	Facts facts  `json:"facts"`

	act func()
	// until holds facts that tell a recording that the action has had its effect.
	until facts
	// also returns facts that only this step has.
	also func() facts
}

const (
	traceFile = "test/liqo/testdata/trace.yaml"
	tracePeer = "milan"

	traceInputs = `
{apiVersion: v1, kind: Secret, metadata: {name: unmarked}}
---
{apiVersion: v1, kind: Secret, metadata: {name: allowed, annotations: {liqo.io/allow-reflection: "true"}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: not-allowed, annotations: {liqo.io/allow-reflection: "false"}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: skipped, annotations: {liqo.io/skip-reflection: "true"}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: both, annotations: {liqo.io/allow-reflection: "true", liqo.io/skip-reflection: "true"}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: unmarked}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: allowed, annotations: {liqo.io/allow-reflection: "true"}}}
`
	traceOffloading = `
apiVersion: offloading.liqo.io/v1beta1
kind: NamespaceOffloading
metadata: {name: offloading}
spec: {podOffloadingStrategy: Local, %s}
`
	traceSelector = `clusterSelector: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/region, operator: In, values: [%s]}]}]}`
	tracePod      = `
apiVersion: v1
kind: Pod
metadata: {name: away}
spec:
  nodeSelector: {liqo.io/remote-cluster-id: ` + tracePeer + `}
  tolerations: [{key: virtual-node.liqo.io/not-allowed, operator: Exists}]
  automountServiceAccountToken: false
  securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  containers: [{name: app, image: %q, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]
`
)

func (t Trace) steps() []step {
	const phase, pod, node = "offloading.phase", "pod.Ready", "cluster.offloading.OffloadingNodeStatus"
	selects := func(region string) func() {
		return func() { t.Apply(traceOffloading, fmt.Sprintf(traceSelector, region)) }
	}
	return []step{
		{Name: "peering", act: func() { t.Apply(traceInputs) }, until: facts{node: "Ready"}, also: t.settings},
		{Name: "offloading with no selector", act: func() { t.Apply(traceOffloading, "") }, until: facts{phase: "NoClusterSelected"}},
		{Name: "selecting a peer where the name is taken", act: func() { t.Occupy(true); selects("europe")() }, until: facts{phase: "AllFailed"}, also: t.refusals},
		{Name: "the name is free", act: func() { t.Occupy(false) }, until: facts{phase: "Ready"}, also: t.received},
		{Name: "selecting no peer", act: selects("mars"), until: facts{phase: "NoClusterSelected"}},
		{Name: "selecting it again", act: selects("europe"), until: facts{phase: "Ready"}},
		{Name: "a pod leaves", act: func() { t.Apply(tracePod, t.Image) }, until: facts{pod: "True"}},
		{Name: "the peer is cut off", act: func() { t.Connect(false) }, until: facts{pod: "False", node: "NotReady"}},
		{Name: "deleting both meanwhile", act: func() { t.Delete(t.Get(scenario.Pod, "away")); t.Delete(t.offloading()) }, until: facts{phase: "Terminating"}},
		{Name: "the peer is back", act: func() { t.Connect(true) }, until: facts{phase: "", pod: "", node: "Ready"}},
		{Name: "unpeering", act: t.Unpeer, until: facts{"node.Ready": ""}},
	}
}

// Check plays the story, and expects each step to come to the recorded facts.
func (t Trace) Check() {
	text, err := os.ReadFile(scenario.Path(traceFile))
	t.Expect(err).NotTo(HaveOccurred())
	var recorded []step
	t.Expect(yaml.UnmarshalStrict(text, &recorded)).To(Succeed())
	steps := t.steps()
	t.Expect(recorded).To(HaveLen(len(steps)))
	for i, s := range steps {
		t.Expect(recorded[i].Name).To(Equal(s.Name))
		s.act()
		t.Eventually(func() facts { return t.observe(s) }).Should(BeComparableTo(recorded[i].Facts), "after %s", s.Name)
	}
}

// Record plays the story, and writes what it sees.
func (t Trace) Record() {
	const rest = 8 * time.Second
	steps := t.steps()
	for i := range steps {
		s, since := &steps[i], time.Now()
		s.act()
		t.Eventually(func(g Gomega) {
			if now := t.observe(*s); !maps.Equal(now, s.Facts) {
				s.Facts, since = now, time.Now()
			}
			for key, value := range s.until {
				g.Expect(s.Facts[key]).To(Equal(value), "%s, in %v", key, s.Facts)
			}
			g.Expect(time.Since(since)).To(BeNumerically(">", rest))
		}).Should(Succeed(), "after %s", s.Name)
		t.T.Log(s.Name, s.Facts)
	}
	text, err := yaml.Marshal(steps)
	t.Expect(err).NotTo(HaveOccurred())
	t.Expect(os.WriteFile(scenario.Path(traceFile), append([]byte("# Recorded from Liqo 1.2.0 by test/peers, with -record.\n"), text...), 0o644)).To(Succeed())
}

// facts are what Purlin, or the scheduler, can tell of Liqo. They hold no message and no time.
type facts map[string]string

func (f facts) set(key string, values ...string) {
	if value := strings.Join(slices.Sorted(slices.Values(values)), " "); value != "" {
		f[key] = value
	}
}

func (f facts) conditions(prefix string, conditions []resource.Object) {
	for _, c := range conditions {
		f.set(prefix+c.Text("type"), c.Text("status"))
	}
}

// observe leaves out the module for networking, which was off in the recording.
func (t Trace) observe(s step) facts {
	f := facts{}
	if s.also != nil {
		f = s.also()
	}
	cluster, node := t.ofPeer("core.liqo.io/v1beta1", "ForeignCluster"), t.ofPeer("v1", "Node")
	if f.set("cluster", cluster.Text("spec", "clusterID")); node == nil {
		return f // Liqo keeps the ForeignCluster of a former peer, with whichever status it wrote last.
	}
	f.set("cluster.role", cluster.Text("status", "role"))
	f.conditions("cluster.", cluster.List("status", "conditions"))
	for _, module := range []string{"authentication", "offloading"} {
		if cluster.Get("status", "modules", module, "enabled") == true {
			f.conditions("cluster."+module+".", cluster.List("status", "modules", module, "conditions"))
		}
	}

	var taints []string
	for _, taint := range node.List("spec", "taints") {
		taints = append(taints, taint.Text("key")+":"+taint.Text("effect"))
	}
	f.set("node.taints", taints...)
	f.set("node.Ready", node.Condition("Ready").Text("status"))
	f.set("pod.Ready", t.Get(scenario.Pod, "away").Condition("Ready").Text("status"))

	offloading := t.offloading()
	f.set("offloading.phase", offloading.Text("status", "offloadingPhase"))
	f.set("offloading.remoteNamespaceName", offloading.Text("status", "remoteNamespaceName"))
	conditions := offloading.List("status", "remoteNamespacesConditions", tracePeer)
	for _, c := range conditions {
		// For a peer that is no longer selected, Liqo keeps whichever Ready it wrote last.
		if c.Text("type") != "Ready" || conditions[0].Text("status") == "True" {
			f.set("offloading."+c.Text("type"), c.Text("status")+"/"+c.Text("reason"))
		}
	}
	return f
}

// settings returns the labels by which a placement can choose the peer, and the flags that Purlin reads.
func (t Trace) settings() facts {
	f, node := facts{}, t.ofPeer("v1", "Node")
	for key := range node.Map("metadata", "labels") {
		if strings.HasPrefix(key, "liqo.io/") || key == "topology.kubernetes.io/region" || key == "kubernetes.io/os" {
			f.set("node.label."+key, node.Label(key))
		}
	}
	for _, c := range t.ofPeer("offloading.liqo.io/v1beta1", "VirtualNode").List("spec", "template", "spec", "template", "spec", "containers") {
		args, _ := c["args"].([]any)
		for _, arg := range args {
			if flag, value, _ := strings.Cut(fmt.Sprint(arg), "="); strings.HasSuffix(flag, "-reflection-type") || flag == "--enable-apiserver-support" {
				f.set("kubelet."+strings.TrimLeft(flag, "-"), value)
			}
		}
	}
	return f
}

// refusals tells which changes to the offloading are admitted.
func (t Trace) refusals() facts {
	f := facts{}
	for field, value := range map[string]string{"namespaceMappingStrategy": "EnforceSameName", "remoteNamespaceName": "other", "podOffloadingStrategy": "Remote"} {
		patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{%q:%q}}`, field, value))
		err := t.Plane.Client.Patch(t.T.Context(), scenario.Unstructured(t.offloading()), patch, client.DryRunAll)
		f.set("mutable."+field, fmt.Sprint(err == nil))
	}
	return f
}

func (t Trace) received() facts {
	f := facts{}
	f.set("received", t.Received()...)
	return f
}

func (t Trace) offloading() resource.Object {
	return t.Get(schema.FromAPIVersionAndKind("offloading.liqo.io/v1beta1", "NamespaceOffloading"), "offloading")
}

// ofPeer returns the object of a kind that is named after the peer, or nil.
func (t Trace) ofPeer(apiVersion, kind string) resource.Object {
	tenant := &scenario.Tenant{WithT: t.WithT, T: t.T, Plane: t.Plane, Namespace: "liqo-tenant-" + tracePeer}
	return tenant.Get(schema.FromAPIVersionAndKind(apiVersion, kind), tracePeer)
}
