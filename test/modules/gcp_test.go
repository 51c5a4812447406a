//go:build e2e

package modules

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/modules/moto"
	"github.com/purlin-dev/purlin/test/tools"
)

var gcpExample = filepath.Join(tools.Root(), "examples", "gcp")

// offlineGoogle returns the environment in which the Google provider can plan what is new.
// Its proxy and its metadata server are one of the test's own, which refuses everything.
func offlineGoogle(t *testing.T) map[string]string {
	providers, err := tools.GoogleProviders(t.Context())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "openidconnect.googleapis.com:443" { // The provider asks who it is, for its log.
			t.Errorf("the provider asked for %s %s", r.Method, r.URL)
		}
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(server.Close)
	// Even with a token, Google's libraries look for default credentials. A file ends that search before the metadata server.
	credentials := filepath.Join(t.TempDir(), "credentials.json")
	NewWithT(t).Expect(os.WriteFile(credentials, []byte(`{"type": "authorized_user", "client_id": "none", "client_secret": "none", "refresh_token": "none"}`), 0o600)).To(Succeed())
	return map[string]string{
		"GOOGLE_APPLICATION_CREDENTIALS": credentials, "GOOGLE_OAUTH_ACCESS_TOKEN": "not-a-token",
		"HOME": t.TempDir(), "TF_CLI_CONFIG_FILE": filepath.Join(providers, tools.ProvidersConfig),
		"HTTP_PROXY": server.URL, "HTTPS_PROXY": server.URL, "GCE_METADATA_HOST": server.Listener.Addr().String(), "GOGC": "400",
	}
}

// renderedVariables returns what Purlin gives each module for one of the catalog's samples, by node.
func renderedVariables(t *testing.T, sample string, outputs *strings.Replacer) map[string]object {
	g := NewWithT(t)
	text, err := exec.CommandContext(t.Context(), purlin, "render", filepath.Join(gcpExample, "tests", sample), "--catalog", gcpExample).Output()
	g.Expect(err).NotTo(HaveOccurred())
	nodes := map[string]object{}
	for document := range strings.SplitSeq(outputs.Replace(string(text)), "\n---\n") {
		var o resource.Object
		if g.Expect(yaml.Unmarshal([]byte(document), &o)).To(Succeed()); o.Ref().Kind != "Terraform" {
			continue
		}
		vars := object{}
		for _, v := range o.List("spec", "vars") {
			vars[v.Text("name")] = v["value"]
		}
		nodes[o.Label(claim.LabelNode)] = vars
	}
	return nodes
}

// block matches a nested block, which a plan has as a list of one.
func block(entries object) OmegaMatcher { return ConsistOf(has(entries)) }

func TestGCP(t *testing.T) {
	t.Parallel()
	const (
		network = "projects/example-project/global/networks/default"
		bucket  = "//storage.googleapis.com/projects/_/buckets/files"
		pubsub  = "//pubsub.googleapis.com/projects/p/"
	)
	outputs := strings.NewReplacer("$(infra.files.name)", "files", "$(infra.outbox.topic)", "projects/p/topics/outbox", "$(infra.outbox.subscription)", "projects/p/subscriptions/outbox")
	forge, mail := renderedVariables(t, "forge.yaml", outputs), renderedVariables(t, "mail.yaml", outputs)
	// Google keeps names with "goog" for itself, and this one is as long as any can be.
	awkward := func(vars object) object {
		vars = maps.Clone(vars)
		vars["name"] = "google" + longestName[6:]
		return vars
	}
	labelled := HaveKeyWithValue("purlin-claim", "forge")
	member := MatchRegexp(`^serviceAccount:[a-z][-a-z0-9]{5,29}@example-project\.iam\.gserviceaccount\.com$`)
	keeps := object{"deletion_policy": "PREVENT", "expiration_policy": block(object{"ttl": ""})}
	agent := "serviceAccount:service-000000000000@gcp-sa-pubsub.iam.gserviceaccount.com"

	env := offlineGoogle(t)
	for name, tc := range map[string]struct {
		vars object
		// want holds every resource of the plan.
		want map[string]object
	}{
		"bucket": {forge["infra.files"], map[string]object{"google_storage_bucket.this": {
			"location": "EUROPE-WEST1", "public_access_prevention": "enforced", "uniform_bucket_level_access": true,
			"force_destroy": false, "deletion_policy": "PREVENT", "terraform_labels": labelled,
		}}},
		"bucket-awkward": {awkward(forge["infra.files"]), map[string]object{"google_storage_bucket.this": {"name": HavePrefix("g-gle")}}},
		"postgres": {forge["infra.db"], map[string]object{
			"google_sql_database_instance.this": {"database_version": "POSTGRES_17", "deletion_protection": true, "settings": block(object{
				"deletion_protection_enabled": true, "user_labels": labelled, "backup_configuration": block(object{"enabled": true}),
				"ip_configuration": block(object{"ipv4_enabled": false, "private_network": network, "ssl_mode": "ENCRYPTED_ONLY"}),
			})},
			"google_sql_database.this": {"deletion_policy": "ABANDON"}, "google_sql_user.this": {"deletion_policy": "ABANDON"}, "random_password.this": {"special": false},
		}},
		"redis": {forge["infra.cache"], map[string]object{"google_redis_instance.this": {
			"auth_enabled": true, "transit_encryption_mode": "SERVER_AUTHENTICATION", "authorized_network": network, "deletion_protection": true, "terraform_labels": labelled,
		}}},
		"redis-awkward": {awkward(mail["infra.seen"]), map[string]object{"google_redis_instance.this": {
			"name": HaveLen(40), "transit_encryption_mode": "DISABLED", "deletion_protection": false,
		}}},
		"queue": {awkward(mail["infra.outbox"]), map[string]object{
			"google_pubsub_topic.this": {"name": HavePrefix("q-google")}, "google_pubsub_topic.dead_letter": {"name": HaveSuffix("--dead-letter")},
			"google_pubsub_subscription.this": keeps, "google_pubsub_subscription.dead_letter": keeps,
			"google_pubsub_topic_iam_member.dead_letter": {"member": agent}, "google_pubsub_subscription_iam_member.dead_letter": {"member": agent},
		}},
		"identity": {forge["identity"], map[string]object{
			`google_service_account.this["app"]`:                         {"member": member},
			`google_service_account_iam_member.workload_identity["app"]`: {"member": "serviceAccount:example-project.svc.id.goog[team-a/forge]"},
			`google_storage_hmac_key.this["app"]`:                        {"state": "ACTIVE"},

			`google_storage_bucket_iam_member.this["app roles/storage.legacyBucketReader ` + bucket + `"]`: {"bucket": "files", "member": member},
			`google_storage_bucket_iam_member.this["app roles/storage.objectUser ` + bucket + `"]`:         {"bucket": "files", "role": "roles/storage.objectUser"},
		}},
		"identity-awkward": {awkward(mail["identity"]), map[string]object{
			`google_service_account.this["app"]`:                                  {"member": member},
			`google_service_account.this["workers-send"]`:                         {"member": member},
			`google_service_account_iam_member.workload_identity["app"]`:          {"member": HaveSuffix("[team-a/mail]")},
			`google_service_account_iam_member.workload_identity["workers-send"]`: {"member": HaveSuffix("[team-a/mail-send]")},

			`google_pubsub_topic_iam_member.this["app roles/pubsub.publisher ` + pubsub + `topics/outbox"]`:                         {"project": "p", "topic": "outbox"},
			`google_pubsub_subscription_iam_member.this["app roles/pubsub.subscriber ` + pubsub + `subscriptions/outbox"]`:          {"project": "p", "subscription": "outbox"},
			`google_pubsub_subscription_iam_member.this["workers-send roles/pubsub.subscriber ` + pubsub + `subscriptions/outbox"]`: {"member": member},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			module, variant, _ := strings.Cut(name, "-")
			m := moto.Open(t, filepath.Join(gcpExample, "modules", module), env)
			if variant == "" {
				expectValid(t, m)
			}
			m.Set(tc.vars)
			changes := plan(t, m)
			g.Expect(slices.Sorted(maps.Keys(changes))).To(Equal(slices.Sorted(maps.Keys(tc.want))))
			for address, want := range tc.want {
				g.Expect(changes[address].After).To(has(want), address)
			}
		})
	}
}
