//go:build e2e

package e2e

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/standin"
)

func TestPromise8SecretsStayInSecrets(t *testing.T) {
	n := newTenant(t, "p8")
	n.PublishModules("testdata/modules")
	c := n.Claim("shop", appWithDatabase)
	c.Edit(addGrants)
	c.Edit(`jobs: {migrate: {when: BeforeRollout}, report: {schedule: "0 6 1 1 *"}}`)
	c.Await(claim.Ready)
	c.AwaitRest("")
	first := c.Outputs("infra.db")["password"]

	t.Log("The password is rotated, is among the inputs of a pending plan, and is misplaced by an edit.")
	c.Expect(plane.Cloud.RotatePassword(c.Cloud("infra.db"))).To(Succeed())
	c.Edit(`infra: {db: {postgres: {storage: 40}}, grants: {approval: Manual}}`)
	c.Approve("infra.grants")
	c.Await(claim.Ready)
	c.Edit(`app: {args: [$(infra.db.password)]}`)
	c.Expect(c.Await(claim.Invalid).Message).To(ContainSubstring("sensitive"))

	// The outputs Secret's UID keys the digests in names and revisions. With it, a password could be guessed from them.
	second, key := c.Outputs("infra.db")["password"], c.One(scenario.Secret, "infra.db").UID()
	c.Expect(second).NotTo(Equal(first))
	needles := slices.Concat(spellings(first), spellings(second), spellings(standin.PasswordMarker), []string{key})

	places := everything(c)
	c.Expect(places).To(And(HaveKey(HavePrefix("Event ")), HaveKey(HavePrefix("ReplicaSet ")), HaveKey(HavePrefix("Job ")), HaveKey("log of function")))
	var leaks []string
	for place, text := range places {
		if slices.ContainsFunc(needles, func(needle string) bool { return strings.Contains(text, needle) }) {
			leaks = append(leaks, place)
		}
	}
	c.Expect(leaks).To(BeEmpty())

	t.Log("The same search finds it where it belongs.")
	c.Expect(spellings(second)).To(ContainElement(Satisfy(func(s string) bool { return strings.Contains(fmt.Sprint(c.One(scenario.Secret, "infra.db")), s) })))
	c.Expect(c.One(scenario.Secret, "infra.db").Annotation("liqo.io/skip-reflection")).To(Equal("true"))
}

// spellings returns a secret raw, URL-encoded, as a plain digest, and in base64 at each offset that it may have in longer text.
func spellings(secret string) []string {
	all := []string{secret, url.QueryEscape(secret), url.PathEscape(secret), fmt.Sprintf("%.5x", sha256.Sum256([]byte(secret)))}
	for offset := range 3 {
		whole := secret[offset:]
		all = append(all, base64.StdEncoding.EncodeToString([]byte(whole[:len(whole)/3*3])))
	}
	return all
}

// everything returns, by place, the text of all that is not secret: every object in the namespace now, every version in
// the history, and the logs. Of a Secret, only the labels and annotations count.
func everything(c *scenario.Claim) map[string]string {
	c.T.Helper()
	places := map[string]string{}
	add := func(o resource.Object) {
		place := o.Ref().String() + " at " + o.Text("metadata", "resourceVersion")
		if places[place] = fmt.Sprint(o); o.Ref().Kind == "Secret" {
			places[place] = fmt.Sprint(o.Get("metadata", "labels"), o.Get("metadata", "annotations"))
		}
	}
	for _, change := range c.History(scenario.Beginning) {
		add(change.Object)
	}
	groups, err := discovery.NewDiscoveryClientForConfigOrDie(plane.RESTConfig).ServerPreferredNamespacedResources()
	c.Expect(err).NotTo(HaveOccurred())
	for _, group := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list"}}, groups) {
		for _, r := range group.APIResources {
			for _, o := range c.List(schema.FromAPIVersionAndKind(group.GroupVersion, r.Kind)) {
				add(o)
			}
		}
	}
	logs, err := plane.Logs()
	c.Expect(err).NotTo(HaveOccurred())
	for _, program := range []string{"function", "crossplane"} {
		c.Expect(strings.Contains(logs[program], c.Namespace)).To(BeTrue(), "the log of %s does not mention the claim", program)
		places["log of "+program] = logs[program]
	}
	return places
}

func TestErrorThatQuotesASecretIsRedacted(t *testing.T) {
	c := newTenant(t, "p8-error").Claim("shop", `infra: {db: {postgres: {subnetIds: [a, b]}}}`)
	c.Await(claim.Ready)
	password := c.Outputs("infra.db")["password"]

	c.Break("infra.db", "cannot log in with "+password+" or "+url.QueryEscape(password))
	c.Edit(`infra: {db: {postgres: {storage: 40}}}`)
	c.Expect(c.Await(claim.Failed).Message).To(ContainSubstring("cannot log in with (sensitive) or (sensitive)"))
	// tofu-controller quotes the error whole on its own object, where only Terraform's masking applies.
	events := func() string {
		return fmt.Sprint(c.List(scenario.Event, client.MatchingFields{"involvedObject.kind": claim.Kind}))
	}
	c.Eventually(events).Should(ContainSubstring("cannot log in"))
	c.Expect(fmt.Sprint(c.Statuses(scenario.Beginning), c.Object(), events())).NotTo(ContainSubstring(standin.PasswordMarker))
}
