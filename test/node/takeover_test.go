//go:build e2e

package node

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/site"
	"github.com/purlin-dev/purlin/test/tools"
)

var kustomizationKind = schema.FromAPIVersionAndKind("kustomize.toolkit.fluxcd.io/v1", "Kustomization")

// oldShop takes the name of its Service's port.
const oldShop = `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: shop-data}
spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Service
metadata: {name: shop}
spec: {selector: {app: shop}, ports: [{name: %q, port: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      volumes: [{name: data, persistentVolumeClaim: {claimName: shop-data}}]
      containers:
      - name: server
        image: ` + server + `:1
        readinessProbe: {tcpSocket: {port: 8080}}
        volumeMounts: [{name: data, mountPath: /data}]
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
`

func folder(n *scenario.Tenant, files map[string]string) string {
	dir := n.T.TempDir()
	for name, text := range files {
		n.Expect(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700)).To(Succeed())
		n.Expect(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)).To(Succeed())
	}
	return dir
}

// Each function installs the app, and returns what would have its tool delete it.
func installWithHelm(n *scenario.Tenant) (uninstall func()) {
	helm, err := tools.Path(n.T.Context(), "helm")
	n.Expect(err).NotTo(HaveOccurred())
	chart := folder(n, map[string]string{"Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}", "templates/all.yaml": fmt.Sprintf(oldShop, "http")})
	n.Expect(cluster.Run(n.T.Context(), fmt.Sprintf("%s -n %s install shop %s", helm, n.Namespace, chart))).Error().NotTo(HaveOccurred())
	return func() {
		n.Expect(cluster.Run(n.T.Context(), fmt.Sprintf("%s -n %s uninstall shop --ignore-not-found", helm, n.Namespace))).Error().NotTo(HaveOccurred())
	}
}

func installWithFlux(n *scenario.Tenant) (uninstall func()) {
	n.Publish("shop", folder(n, map[string]string{"all.yaml": fmt.Sprintf(oldShop, "")}))
	n.Apply(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: shop},
  spec: {interval: 1h, prune: true, targetNamespace: %s, sourceRef: {kind: OCIRepository, name: shop}}}`, n.Namespace)
	return func() {
		kustomization := n.Get(kustomizationKind, "shop")
		n.Delete(kustomization)
		n.AwaitGone(kustomization)
	}
}

func TestPromise10ATakeoverDropsNoRequest(t *testing.T) {
	t.Parallel()
	steps, err := site.Commands("moving-in.md", "Take over a running app")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for name, tc := range map[string]struct {
		install func(*scenario.Tenant) func()
		letGo   string
	}{"from-helm": {installWithHelm, steps[0]}, "from-flux": {installWithFlux, steps[1]}} {
		t.Run(name, func(t *testing.T) {
			n := newTenant(t, name)
			uninstall := tc.install(n)
			n.Eventually(func() int64 { return n.Get(scenario.Deployment, "shop").Int("status", "availableReplicas") }).Should(BeEquivalentTo(2))
			service, volume := n.Get(scenario.Service, "shop"), n.Get(scenario.VolumeClaim, "shop-data")
			url := "http://" + service.Text("spec", "clusterIP") + ":8080"
			requests := sendTraffic(n, url)
			n.Expect(get(url + "/first/data/file?before")).To(Equal("before"))

			c := n.Claim("shop", `{app: {import: shop, image: "%s:2", replicas: 2, port: 8080, volumes: {data: {mountPath: /data, infra: data}}},
  infra: {data: {import: shop-data, volume: {size: 1Gi, accessMode: ReadWriteMany}}}}`, server)
			c.AwaitNode("infra.data", claim.Waiting, "NotHandedOver")
			n.Expect(cluster.Run(t.Context(), fmt.Sprintf("kubectl() { command kubectl -n %s \"$@\"; }\n%s%s", name, tc.letGo, steps[2]))).Error().NotTo(HaveOccurred())
			c.Approve("infra.data")
			c.AwaitNode("app", claim.AwaitingApproval, claim.ReasonImportPending)
			c.Expect(n.Get(scenario.Service, "shop").Controller()).To(BeNil())
			c.Approve("app")
			c.Await(claim.Ready)
			awaitPods(c, 2)

			uninstall()
			c.Expect(c.One(scenario.Service, "app").UID()).To(Equal(service.UID()))
			c.Expect(c.One(scenario.VolumeClaim, "infra.data").UID()).To(Equal(volume.UID()))
			c.Expect(c.One(scenario.VolumeClaim, "infra.data").Terminating()).To(BeFalse())
			c.Expect(n.List(scenario.Deployment)).To(HaveLen(1))
			c.Expect(get(url + "/first/data/file?lost")).To(Equal("before"))
			requests.expectNoGap(c, "1", "2")
		})
	}
}
