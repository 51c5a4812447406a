//go:build e2e

package controlplane_test

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/test/controlplane"
)

func TestOnlyLoopbackIsUp(t *testing.T) {
	g := NewWithT(t)
	g.Expect(net.InterfaceAddrs()).To(HaveEach(HaveField("IP", Satisfy(net.IP.IsLoopback))))
	g.Expect(plane.Err()).To(Succeed())
}

func TestUsersHaveOnlyBoundRights(t *testing.T) {
	t.Parallel()
	n := newTenant(t)
	direct, err := plane.ClientFor("dev")
	n.Expect(err).NotTo(HaveOccurred())
	kubeconfig, err := plane.KubeconfigFor("dev")
	n.Expect(err).NotTo(HaveOccurred())
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	n.Expect(err).NotTo(HaveOccurred())
	fromFile, err := client.New(config, client.Options{})
	n.Expect(err).NotTo(HaveOccurred())

	n.apply(`
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: dev}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: User, name: dev}]`)
	for _, dev := range []client.Client{direct, fromFile} {
		n.Eventually(func() error { return dev.List(t.Context(), &corev1.ConfigMapList{}, client.InNamespace(n.name)) }).Should(Succeed())
		n.Expect(dev.List(t.Context(), &corev1.SecretList{}, client.InNamespace(n.name))).To(MatchError(ContainSubstring("forbidden")))
	}
}

func TestTenantIsRestricted(t *testing.T) {
	t.Parallel()
	n := newTenant(t)
	n.Expect(plane.Apply(t.Context(), n.name, `
apiVersion: v1
kind: Pod
metadata: {name: root}
spec: {serviceAccountName: tf-runner, containers: [{name: c, image: i}]}`)).To(MatchError(ContainSubstring("violates PodSecurity")))
}

func TestLiqoCanComeLater(t *testing.T) {
	t.Parallel()
	n := newTenant(t)
	const offloading = `{apiVersion: offloading.liqo.io/v1beta1, kind: NamespaceOffloading, metadata: {name: offloading}, spec: {}}`
	n.Expect(plane.Apply(t.Context(), n.name, offloading)).To(MatchError(apimeta.IsNoMatchError, "IsNoMatchError"))
	n.Expect(plane.InstallLiqo(t.Context())).To(Succeed())
	n.apply(offloading)
}

func TestFluxAppliesAPublishedFolder(t *testing.T) {
	t.Parallel()
	n := newTenant(t)
	dir := t.TempDir()
	n.apply(`
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: docs}
spec: {interval: 1h, retryInterval: 1s, prune: true, targetNamespace: %s, sourceRef: {kind: OCIRepository, name: docs}}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: unpublished}
spec: {interval: 1h, url: "http://127.0.0.1:1/nothing"}`, n.name)

	for _, value := range []string{"one", "two"} {
		manifest := "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: docs}\ndata: {value: " + value + "}\n"
		n.Expect(os.WriteFile(filepath.Join(dir, "docs.yaml"), []byte(manifest), 0o600)).To(Succeed())
		n.Expect(plane.Publish(t.Context(), n.name, "docs", dir)).Error().NotTo(HaveOccurred())
		n.Eventually(get(n, "docs", &corev1.ConfigMap{})).Should(HaveField("Data", HaveKeyWithValue("value", value)))
	}

	// source-controller puts its finalizer on every source that it watches.
	n.Eventually(get(n, "unpublished", &sourcev1.GitRepository{})).Should(HaveField("Finalizers", HaveLen(1)))
	n.Expect(get(n, controlplane.ModuleSource, &sourcev1.OCIRepository{})()).To(HaveField("Finalizers", BeEmpty()))
}
