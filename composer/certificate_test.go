package composer_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
)

func (w *world) routeTLS() resource.Object { return w.Get("Ingress", "shop-r").List("spec", "tls")[0] }

func TestARouteNamesOnlyASecretThatSomethingFills(t *testing.T) {
	for name, tc := range map[string]struct{ routes, route, secret string }{
		"NoIssuer":         {"", "", ""},
		"Issuer":           {`clusterIssuer: "le"`, "", "shop-r-tls"},
		"PlatformsOwn":     {`annotations: "kubernetes.io/tls-acme": "true"`, "", "shop-r-tls"},
		"ClaimsIssuer":     {"", "annotations: {cert-manager.io/issuer: mine}", "shop-r-tls"},
		"ClaimsSecret":     {"", "tlsSecret: mine", "mine"},
		"ClaimsOfThatName": {"", "tlsSecret: shop-r-tls", "shop-r-tls"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.use(`environments: e: {namespaces: ["*"], routes: {` + tc.routes + `}}`)
			status := w.apply("app: {image: x, port: 80, routes: {r: {host: a.example, " + tc.route + "}}}")
			w.Expect(w.routeTLS().Text("secretName")).To(Equal(tc.secret))
			if tc.secret != "" {
				w.Expect(status.Message).To(Equal("app is ready"))
				return
			}
			w.Expect(status).To(And(beIn(claim.Ready), say("app has no certificate of its own for a.example"), say("tlsSecret")))
			w.Expect(w.node("app")).To(haveReason(claim.Ready, "NoCertificate"))
		})
	}
}

func TestPromise4AnUpgradeKeepsACertificateThatWasFilledByHand(t *testing.T) {
	const spec = "app: {image: 'web:1', port: 80, routes: {r: {host: a.example}}}"
	w := newWorld(t)
	w.applyEdition(0, spec)
	w.apply(spec)
	w.Expect(w.events).To(BeEmpty())
	w.Expect(w.routeTLS()).To(HaveKey("secretName"))

	w.apply(strings.Replace(spec, "web:1", "web:2", 1))
	w.Expect(w.routeTLS()).NotTo(HaveKey("secretName"))
}
