//go:build e2e && liqo

package peers

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
)

const (
	audience  = "sts.amazonaws.com"
	tokenPath = "/var/run/secrets/eks.amazonaws.com/serviceaccount"

	podIdentityPatch = `[
	{"op": "add", "path": "/spec/volumes", "value": [{"name": "aws-iam-token", "projected": {"sources": [{"serviceAccountToken": {"audience": "` + audience + `", "path": "token"}}]}}]},
	{"op": "add", "path": "/spec/containers/0/volumeMounts", "value": [{"name": "aws-iam-token", "mountPath": "` + tokenPath + `"}]},
	{"op": "add", "path": "/spec/containers/0/env", "value": [{"name": "AWS_ROLE_ARN", "value": %q}]}
]`
	podIdentityWebhook = `
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: pod-identity}
webhooks:
  - name: pod-identity.example.com
    clientConfig: {url: %q, caBundle: %q}
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %q}}
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]
    sideEffects: None
    admissionReviewVersions: [v1]
`
)

// standInForPodIdentity does at home what EKS does for a pod whose ServiceAccount names a role. The pod must have no
// volume or variable of its own.
func standInForPodIdentity(n *scenario.Tenant) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		var pod corev1.Pod
		var account corev1.ServiceAccount
		if json.NewDecoder(r.Body).Decode(&review) != nil || json.Unmarshal(review.Request.Object.Raw, &pod) != nil ||
			home.Client.Get(r.Context(), client.ObjectKey{Namespace: n.Namespace, Name: pod.Spec.ServiceAccountName}, &account) != nil {
			http.Error(w, "cannot find the pod's ServiceAccount", http.StatusBadRequest)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		if role := account.Annotations["eks.amazonaws.com/role-arn"]; role != "" {
			review.Response.PatchType, review.Response.Patch = new(admissionv1.PatchTypeJSONPatch), fmt.Appendf(nil, podIdentityPatch, role)
		}
		_ = json.NewEncoder(w).Encode(review)
	}))
	pair, err := tls.LoadX509KeyPair(home.Certificate())
	n.Expect(err).NotTo(HaveOccurred())
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS13}
	server.StartTLS()
	n.T.Cleanup(server.Close)
	n.Apply(podIdentityWebhook, server.URL, base64.StdEncoding.EncodeToString(home.CA), n.Namespace)
}

// accessWorksOnThePeer expects of the pod's token what the role's trust policy does: home's issuer, the audience, and
// the workload's own ServiceAccount.
func accessWorksOnThePeer(n *scenario.Tenant) {
	standInForPodIdentity(n)
	remote := milan.open(n, n.Namespace+"-home")
	c := n.Claim("thumbs", `
offloading: {clusterSelector: {matchLabels: {%s: europe}}}
placement: {strategy: Remote}
infra: {images: {bucket: {}}}
app: {image: %s/thumbs:0.9.0, port: 8080, replicas: 1, access: {images: read}}
`, region, acme)
	c.Await(claim.Ready)
	account := c.One(scenario.ServiceAccount, "app")
	c.Expect(servedFrom(c, remote)).To(HaveKeyWithValue("AWS_ROLE_ARN", And(HavePrefix("arn:"), Equal(account.Annotation("eks.amazonaws.com/role-arn")))))

	token, err := get(c, "/first"+tokenPath+"/token")
	c.Expect(err).NotTo(HaveOccurred())
	review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token, Audiences: []string{audience}}}
	c.Expect(home.Client.Create(c.T.Context(), review)).To(Succeed())
	c.Expect(review.Status.Audiences).To(ConsistOf(audience))
	c.Expect(review.Status.User.Username).To(Equal("system:serviceaccount:" + c.Namespace + ":" + account.Ref().Name))

	// The peer can do nothing else with it.
	review = &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}
	c.Expect(home.Client.Create(c.T.Context(), review)).To(Succeed())
	c.Expect(review.Status.Authenticated).To(BeFalse())
	tearDown(c, remote)
}
