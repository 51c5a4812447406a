//go:build e2e

package controlplane_test

import (
	"fmt"
	"slices"
	"sync"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/standin"
)

// A terraform is a Terraform object under test, with every state that it has been in.
type terraform struct {
	*tenant
	*unstructured.Unstructured
	cloudName string

	mu     sync.Mutex
	seen   []*unstructured.Unstructured
	states []string
	told   int // How many states a test has accounted for.
}

type terraformStatus struct {
	Conditions             []metav1.Condition `json:"conditions"`
	ObservedGeneration     int64              `json:"observedGeneration"`
	ReconciliationFailures int64              `json:"reconciliationFailures"`
	Plan                   struct {
		Pending string `json:"pending"`
	} `json:"plan"`
}

// terraform creates an object for a stand-in module. The spec is YAML that adds to, or replaces, the usual fields.
func (n *tenant) terraform(name, module, spec string) *terraform {
	n.t.Helper()
	tf := &terraform{tenant: n, Unstructured: n.object("infra.contrib.fluxcd.io/v1alpha2", "Terraform", name), cloudName: n.name + "-" + name}
	fields := map[string]any{}
	n.Expect(yaml.Unmarshal(fmt.Appendf(nil, `
interval: 1h
retryInterval: 2s
path: ./%s
sourceRef: {kind: OCIRepository, name: %s}
backendConfig: {secretSuffix: %[3]s, inClusterConfig: true}
writeOutputsToSecret: {name: %[3]s}
varsFrom: [{kind: ConfigMap, name: %[3]s}]`, module, controlplane.ModuleSource, name), &fields)).To(Succeed())
	n.Expect(yaml.Unmarshal([]byte(spec), &fields)).To(Succeed())
	tf.Object["spec"] = fields

	n.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {name: %s-1a2b3c, region: eu-west-1}}`, name, tf.cloudName)
	n.Expect(plane.Client.Create(n.t.Context(), tf.Unstructured)).To(Succeed())
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(tf.GroupVersionKind().GroupVersion().WithKind("TerraformList"))
	watch, err := plane.Client.Watch(n.t.Context(), list, client.InNamespace(n.name), client.MatchingFields{"metadata.name": name},
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: tf.GetResourceVersion()}})
	n.Expect(err).NotTo(HaveOccurred())
	go func() {
		for event := range watch.ResultChan() {
			if o, ok := event.Object.(*unstructured.Unstructured); ok {
				tf.record(o)
			}
		}
	}()
	return tf
}

func statusOf(o *unstructured.Unstructured) terraformStatus {
	var status terraformStatus
	fields, _, _ := unstructured.NestedMap(o.Object, "status")
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &status)
	return status
}

func (tf *terraform) record(o *unstructured.Unstructured) {
	tf.mu.Lock()
	defer tf.mu.Unlock()
	tf.seen = append(tf.seen, o)
	if state := statusOf(o).state(); state != "" {
		tf.states = slices.Compact(append(tf.states, state))
	}
}

// state returns "<Ready's status> <its reason>@<its generation>, observed <generation>[, pending]", or "" before there is one.
func (status terraformStatus) state() string {
	ready := apimeta.FindStatusCondition(status.Conditions, "Ready")
	if ready == nil {
		return ""
	}
	state := fmt.Sprintf("%s %s@%d, observed %d", ready.Status, ready.Reason, ready.ObservedGeneration, status.ObservedGeneration)
	if status.Plan.Pending != "" {
		state += ", pending"
	}
	return state
}

func (tf *terraform) untold() []string {
	tf.mu.Lock()
	defer tf.mu.Unlock()
	return slices.Clone(tf.states[tf.told:])
}

// goesThrough expects the object's next states to be exactly these.
func (tf *terraform) goesThrough(states ...string) {
	tf.t.Helper()
	tf.Eventually(func() []string {
		got := tf.untold()
		got = got[:min(len(got), len(states))]
		if !slices.Equal(got, states[:len(got)]) {
			StopTrying(fmt.Sprintf("went through\n%q\nnot\n%q", tf.untold(), states)).Now()
		}
		return got
	}).Should(Equal(states))
	tf.told += len(states)
}

// reaches expects a state, after any others.
func (tf *terraform) reaches(state string) {
	tf.t.Helper()
	tf.Eventually(tf.untold).Should(ContainElement(state))
	tf.told += slices.Index(tf.untold(), state) + 1
}

func (tf *terraform) status() terraformStatus {
	o, err := get(tf.tenant, tf.GetName(), tf.Unstructured)()
	tf.Expect(err).NotTo(HaveOccurred())
	return statusOf(o)
}

func (tf *terraform) patch(patch string) {
	tf.t.Helper()
	body, err := yaml.YAMLToJSON([]byte(patch))
	tf.Expect(err).NotTo(HaveOccurred())
	tf.Expect(plane.Client.Patch(tf.t.Context(), tf.Unstructured, client.RawPatch(types.MergePatchType, body))).To(Succeed())
}

func (tf *terraform) request() {
	tf.t.Helper()
	tf.Expect(plane.RequestReconcile(tf.t.Context(), tf.Unstructured)).To(Succeed())
}

func (tf *terraform) delete() {
	tf.t.Helper()
	tf.Expect(plane.Client.Delete(tf.t.Context(), tf.Unstructured)).To(Succeed())
}

func (tf *terraform) secret(name string) *corev1.Secret {
	tf.t.Helper()
	secret, err := get(tf.tenant, name, &corev1.Secret{})()
	tf.Expect(err).NotTo(HaveOccurred())
	return secret
}

// actions returns what has been done to the object's resource.
func (tf *terraform) actions() []standin.Action {
	events, err := plane.Cloud.Events(tf.cloudName)
	tf.Expect(err).NotTo(HaveOccurred())
	var actions []standin.Action
	for _, e := range events {
		actions = append(actions, e.Action)
	}
	return actions
}
