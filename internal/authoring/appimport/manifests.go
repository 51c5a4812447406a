package appimport

import (
	"cmp"
	"context"
	"encoding/base64"
	"slices"
	"strings"
)

func isManifest(document *field) bool {
	return document.get("kind") != nil && document.get("apiVersion") != nil
}

// manifests reads Kubernetes objects.
type manifests struct {
	*draft
	// pods has the labels of each workload's pods.
	pods map[*workload]map[string]string
	// services has the workload behind each Service, and the port behind each of its ports' names and numbers.
	services map[string]service
	// volumes has the infra key of each PersistentVolumeClaim.
	volumes map[string]string
}

// kinds are read in this order, since each names those before it. What a pod names is read with the pod.
var kinds = []struct {
	kind string
	read func(*manifests, *field)
}{
	{"Secret", (*manifests).secret},
	{"Deployment", (*manifests).deployment},
	{"StatefulSet", (*manifests).statefulSet},
	{"Job", (*manifests).job},
	{"CronJob", (*manifests).cronJob},
	{"Service", (*manifests).service},
	{"Ingress", (*manifests).ingress},
	{"HTTPRoute", (*manifests).httpRoute},
	{"ServiceMonitor", (*manifests).serviceMonitor},
	{"HorizontalPodAutoscaler", (*manifests).autoscaler},
	{"PodDisruptionBudget", (*manifests).disruptionBudget},
}

func readManifests(_ context.Context, d *draft, _ Source, documents []*field) error {
	m := &manifests{d, map[*workload]map[string]string{}, map[string]service{}, map[string]string{}}
	for _, o := range documents {
		if isManifest(o) {
			o = newField(o.get("kind").peek()+"/"+nameOf(o), "", o.value)
		}
		d.documents = append(d.documents, o)
	}
	for _, k := range kinds {
		for _, o := range d.documents {
			if o.get("kind").peek() == k.kind {
				k.read(m, o)
			}
		}
	}
	for _, o := range d.documents {
		if o.touched() {
			m.metadata(o)
		}
	}
	return nil
}

func nameOf(o *field) string { return o.get("metadata", "name").peek() }

func (m *manifests) find(kind, name string) *field {
	i := slices.IndexFunc(m.documents, func(o *field) bool { return o.get("kind").peek() == kind && nameOf(o) == name })
	if i < 0 {
		return nil
	}
	return m.documents[i]
}

// metadata reads what any object has, and what the API server adds to one.
func (m *manifests) metadata(o *field) {
	for _, path := range []string{"apiVersion", "kind", "status", "metadata.name", "metadata.uid", "metadata.resourceVersion", "metadata.generation", "metadata.creationTimestamp", "metadata.managedFields"} {
		o.get(strings.Split(path, ".")...).take()
	}
	namespace := o.get("metadata", "namespace")
	m.namespace = cmp.Or(m.namespace, namespace.peek())
	namespace.is(m.namespace)
	o.get("metadata", "labels").take()
	m.note("metadata.labels", "left out of every object, as are selectors and Helm's labels of pods: Purlin sets its own")
}

func (m *manifests) secret(o *field) {
	for _, entry := range o.get("stringData").list() {
		m.rememberSecret(entry.key, entry.peek())
	}
	for _, entry := range o.get("data").list() {
		value, _ := base64.StdEncoding.DecodeString(entry.peek())
		m.rememberSecret(entry.key, string(value))
	}
	m.leaveOut(o, "a claim holds no secret; keep this Secret in the namespace, or use a random entry for a value that may be new")
}

func labelsOf(f *field) map[string]string {
	labels := map[string]string{}
	for _, label := range f.list() {
		labels[label.key] = label.peek()
	}
	return labels
}

// selected returns the one long-running workload that a selector matches, and reads the selector only then.
func (m *manifests) selected(selector *field) *workload {
	var found []*workload
	for _, w := range m.workloads {
		if !w.job && !slices.ContainsFunc(selector.list(), func(l *field) bool { return m.pods[w][l.key] != l.peek() }) {
			found = append(found, w)
		}
	}
	if len(found) != 1 || len(selector.list()) == 0 {
		return nil
	}
	selector.take()
	return found[0]
}
