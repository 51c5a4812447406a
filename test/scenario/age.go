package scenario

import (
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Age makes a Deployment look as if it had been as it is for a day. That passes the deadline of the step under way,
// where one short enough to wait for might be passed by an earlier step on a loaded machine.
func (n *Tenant) Age(name string) {
	n.T.Helper()
	then := metav1.NewTime(time.Now().Add(-24 * time.Hour))
	n.Eventually(func() error {
		var d appsv1.Deployment
		if err := n.Plane.Client.Get(n.T.Context(), client.ObjectKey{Namespace: n.Namespace, Name: name}, &d); err != nil {
			return err
		}
		// The API server ignores a write that changes only these times.
		d.Labels["test.purlin.dev/aged"] = d.ResourceVersion
		for i := range d.ManagedFields {
			d.ManagedFields[i].Time = &then
		}
		if err := n.Plane.Client.Update(n.T.Context(), &d); err != nil {
			return err
		}
		for i := range d.Status.Conditions {
			d.Status.Conditions[i].LastTransitionTime = then
		}
		return n.Plane.Client.Status().Update(n.T.Context(), &d)
	}).Should(Succeed())
}
