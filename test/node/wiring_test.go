//go:build e2e

package node

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/images"
	"github.com/purlin-dev/purlin/test/scenario"
)

func TestWorkloadsFindEachOtherAndFollowTheirSecrets(t *testing.T) {
	n := newTenant(t, "wiring")
	n.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: mail}, stringData: {password: "p@ss/1", token: one}}`)
	c := n.Claim("store", `
app:
  image: "%s:1"
  ports: {http: {port: 8080}, side: {port: 9090}}
  env: {PEER: $(workers.cart.address), MAIL: "smtp://store:$(secrets.mail.password|urlencode)@mail"}
  sidecars: {side: {env: {PORT: "9090"}}}
  rollout: {drain: 0s, maxSurge: 1}
  podPatch: {containers: [{name: app, workingDir: /dev}]}
workers:
  cart:
    image: "%[1]s:2"
    inherit: false
    ports: {http: {port: 8080, servicePort: 7070}}
    env: {PEER: $(app.address), TOKEN: $(secrets.mail.token)}
    rollout: {drain: 0s}`, server)
	c.Await(claim.Ready)

	const app, sidecar, cart = "http://store.wiring.svc.cluster.local:8080", "http://store.wiring.svc.cluster.local:9090", "http://store-cart.wiring.svc.cluster.local:7070"
	c.Eventually(get).WithArguments(app + "/peer").Should(Equal("2"))
	c.Eventually(get).WithArguments(cart + "/peer").Should(Equal("1"))
	c.Eventually(processEnv).WithArguments(sidecar).Should(HaveKeyWithValue("MAIL", "smtp://store:p%40ss%2F1@mail"))

	c.Patch(c.Get(scenario.Secret, "mail"), `stringData: {password: "p@ss/2", token: two}`)
	for _, url := range []string{app, sidecar} {
		c.Eventually(processEnv).WithArguments(url).Should(HaveKeyWithValue("MAIL", "smtp://store:p%40ss%2F2@mail"))
	}
	c.Eventually(processEnv).WithArguments(cart).Should(HaveKeyWithValue("TOKEN", "two"))
	c.Await(claim.Ready)
}

// TestTheStoreExampleRuns applies examples/store with only the registry and the namespace changed.
func TestTheStoreExampleRuns(t *testing.T) {
	n := newTenant(t, "store")
	const registry = controlplane.Registry + "/acme"
	for image, port := range map[string]string{"store:3.0.0": "8080", "cart:1.2.0": "7070", "search:8.1.0": "9200"} {
		config := v1.Config{User: "1000", Entrypoint: []string{"store"}, Env: []string{"PATH=/bin", "VERSION=" + image, "PORT=" + port}}
		n.Expect(cluster.Push(t.Context(), registry+"/"+image, config, images.Copy(scenario.Path("bin/server"), "/bin/store"))).To(Succeed())
	}
	text, err := os.ReadFile(scenario.Path("examples/store/claim.yaml"))
	n.Expect(err).NotTo(HaveOccurred())
	n.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: mail}, stringData: {password: "p@ss/1"}}`)
	n.Apply("%s", strings.NewReplacer("ghcr.io/acme", registry, "team-a", n.Namespace).Replace(string(text)))
	c := &scenario.Claim{Tenant: n, Name: "store"}
	c.Expect(c.Await(claim.Ready).Node("jobs.smoke").Phase).To(Equal(claim.Ready))

	// The test is outside the namespace, so it completes a Service's name as a pod's search path does.
	inStore := func(address string) string {
		port := strings.LastIndex(address, ":")
		return address[:port] + ".store.svc.cluster.local" + address[port:]
	}
	app, err := processEnv(serviceURL(c, 8080))
	c.Expect(err).NotTo(HaveOccurred())
	c.Expect(app).To(HaveKeyWithValue("MAIL", "smtp://store:p%40ss%2F1@mail.example.com"))
	c.Expect(get(inStore(app["SEARCH"]))).To(Equal("search:8.1.0"))
	cart, err := processEnv("http://" + inStore(app["CART"]))
	c.Expect(err).NotTo(HaveOccurred())
	c.Expect(get("http://" + inStore(cart["STOREFRONT"]))).To(Equal("store:3.0.0"))
	c.Expect(n.List(scenario.VolumeClaim)).To(HaveLen(3))
}

// processEnv returns the environment of the server at an address.
func processEnv(url string) (map[string]string, error) {
	var seen struct{ Env map[string]string }
	body, err := get(url + "/process")
	if err == nil {
		err = json.Unmarshal([]byte(body), &seen)
	}
	return seen.Env, err
}
