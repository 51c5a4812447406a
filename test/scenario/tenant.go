package scenario

import (
	"context"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/standin"
)

// The kinds that scenarios look at most.
var (
	AppWithInfra   = schema.FromAPIVersionAndKind(claim.APIVersion, claim.Kind)
	Terraform      = schema.FromAPIVersionAndKind("infra.contrib.fluxcd.io/v1alpha2", "Terraform")
	Usage          = schema.FromAPIVersionAndKind("protection.crossplane.io/v1beta1", "Usage")
	OCIRepository  = schema.FromAPIVersionAndKind("source.toolkit.fluxcd.io/v1", "OCIRepository")
	GitRepository  = schema.FromAPIVersionAndKind("source.toolkit.fluxcd.io/v1", "GitRepository")
	Deployment     = schema.FromAPIVersionAndKind("apps/v1", "Deployment")
	ReplicaSet     = schema.FromAPIVersionAndKind("apps/v1", "ReplicaSet")
	Job            = schema.FromAPIVersionAndKind("batch/v1", "Job")
	CronJob        = schema.FromAPIVersionAndKind("batch/v1", "CronJob")
	Pod            = schema.FromAPIVersionAndKind("v1", "Pod")
	Secret         = schema.FromAPIVersionAndKind("v1", "Secret")
	ConfigMap      = schema.FromAPIVersionAndKind("v1", "ConfigMap")
	Service        = schema.FromAPIVersionAndKind("v1", "Service")
	VolumeClaim    = schema.FromAPIVersionAndKind("v1", "PersistentVolumeClaim")
	ServiceAccount = schema.FromAPIVersionAndKind("v1", "ServiceAccount")
	Event          = schema.FromAPIVersionAndKind("v1", "Event")
)

// patience is how long a wait may last. It is met only on failure, so it allows for a loaded machine.
const patience = 5 * time.Minute

// A Tenant is a test's own namespace, and its Gomega. Its methods fail the test instead of returning errors.
type Tenant struct {
	*WithT
	T         testing.TB
	Plane     *controlplane.Plane
	Namespace string

	history history
}

// NewTenant creates a namespace with a runner's ServiceAccount and the stand-in modules. The name must be unique on
// the plane and, with a claim's, shorter than 30 characters.
func NewTenant(t testing.TB, plane *controlplane.Plane, namespace string) *Tenant {
	t.Helper()
	NewWithT(t).Expect(plane.CreateTenant(t.Context(), namespace, standin.Modules())).To(Succeed())
	return OpenTenant(t, plane, namespace)
}

// OpenTenant is NewTenant for a namespace that has been prepared in another way.
func OpenTenant(t testing.TB, plane *controlplane.Plane, namespace string) *Tenant {
	t.Helper()
	n := &Tenant{WithT: NewWithT(t), T: t, Plane: plane, Namespace: namespace}
	n.SetDefaultEventuallyTimeout(patience)
	n.SetDefaultEventuallyPollingInterval(500 * time.Millisecond)
	n.Watch(AppWithInfra, Terraform, Usage, Deployment, Job, Pod, Secret)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(n.report())
		}
		n.rest()
	})
	return n
}

// rest stops all work on what the test leaves behind, which would slow the tests that follow.
func (n *Tenant) rest() {
	for kind, patch := range map[schema.GroupVersionKind]string{
		AppWithInfra: `{"metadata":{"annotations":{"crossplane.io/paused":"true"}}}`,
		Terraform:    `{"spec":{"suspend":true}}`,
	} {
		objects, _ := n.list(kind)
		for _, o := range objects {
			_ = n.Plane.Client.Patch(context.Background(), Unstructured(o), client.RawPatch(types.MergePatchType, []byte(patch)))
		}
	}
}

// Apply applies a YAML stream, formatted with the arguments, in the namespace.
func (n *Tenant) Apply(format string, args ...any) {
	n.T.Helper()
	n.Expect(n.Plane.Apply(n.T.Context(), n.Namespace, sprintf(format, args))).To(Succeed())
}

// Publish makes a folder the content of the OCIRepository of that name, at a new revision.
func (n *Tenant) Publish(source, dir string) {
	n.T.Helper()
	n.Expect(n.Plane.Publish(n.T.Context(), n.Namespace, source, dir)).Error().NotTo(HaveOccurred())
}

// PublishModules makes a folder the content of "modules", the source that the built-in environment opens to claims.
func (n *Tenant) PublishModules(dir string) {
	n.T.Helper()
	n.Expect(n.Plane.PublishGit(n.T.Context(), n.Namespace, "modules", dir)).Error().NotTo(HaveOccurred())
}

// Get returns an object, or nil if there is none.
func (n *Tenant) Get(kind schema.GroupVersionKind, name string) resource.Object {
	n.T.Helper()
	o := &unstructured.Unstructured{}
	o.SetGroupVersionKind(kind)
	err := n.Plane.Client.Get(n.T.Context(), client.ObjectKey{Namespace: n.Namespace, Name: name}, o)
	if apierrors.IsNotFound(err) {
		return nil
	}
	n.Expect(err).NotTo(HaveOccurred())
	return plain(o)
}

// List returns the namespace's objects of a kind.
func (n *Tenant) List(kind schema.GroupVersionKind, options ...client.ListOption) []resource.Object {
	n.T.Helper()
	objects, err := n.list(kind, options...)
	n.Expect(err).NotTo(HaveOccurred())
	return objects
}

func (n *Tenant) list(kind schema.GroupVersionKind, options ...client.ListOption) ([]resource.Object, error) {
	list := listOf(kind)
	if err := n.Plane.Client.List(context.Background(), list, append(options, client.InNamespace(n.Namespace))...); err != nil {
		return nil, err
	}
	var objects []resource.Object
	for _, o := range list.Items {
		objects = append(objects, plain(&o))
	}
	return objects, nil
}

// Patch changes an object by a merge patch, written in YAML and formatted with the arguments.
func (n *Tenant) Patch(o resource.Object, format string, args ...any) {
	n.T.Helper()
	patch, err := yaml.YAMLToJSON([]byte(sprintf(format, args)))
	n.Expect(err).NotTo(HaveOccurred())
	n.Expect(n.Plane.Client.Patch(n.T.Context(), Unstructured(o), client.RawPatch(types.MergePatchType, patch), controlplane.FieldOwner)).To(Succeed())
}

// Delete asks for an object's deletion, and does not wait for it.
func (n *Tenant) Delete(o resource.Object, options ...client.DeleteOption) {
	n.T.Helper()
	n.Expect(n.Plane.Client.Delete(n.T.Context(), Unstructured(o), options...)).To(Succeed())
}

// AwaitGone waits until each object is gone. Another of the same name does not count as it.
func (n *Tenant) AwaitGone(objects ...resource.Object) {
	n.T.Helper()
	for _, o := range objects {
		kind := Unstructured(o).GroupVersionKind()
		n.Eventually(n.onChange(kind, func() bool { return n.Get(kind, o.Ref().Name).UID() != o.UID() })).Should(BeTrue(), "%s is still there", o.Ref())
	}
}

// sprintf leaves text with no arguments alone, so that it may hold a percent sign.
func sprintf(format string, args []any) string {
	if len(args) == 0 {
		return format
	}
	return fmt.Sprintf(format, args...)
}
