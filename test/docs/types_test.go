package docs_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/resource"
)

const catalogHead = `package catalog
import "purlin.dev/std"
std.#Catalog
workloads: std.workloads
environments: onprem: {namespaces: ["*"], values: region: "eu-west-1"}
types: {postgres: std.types.postgres, network: std.types.network}
`

// typesCatalog returns a catalog of the examples in the page on types.
func typesCatalog(t *testing.T) string {
	examples := strings.Join(blocks("cue", read(t, filepath.Join(root, "docs/types.md"))), "")
	return catalogHead + strings.ReplaceAll(examples, "package catalog\n", "")
}

func TestTheExampleTypesWorkInEveryCommand(t *testing.T) {
	const head = "apiVersion: platform.purlin.dev/v1alpha1\nkind: AppWithInfra\nmetadata: {name: shop, namespace: a}\nspec:\n"
	const infra = "  infra: {db: {pgCluster: {}}, rds: {postgres: {}}, net: {network: {cidr: 10.0.0.0/16}}}\n"
	const fields = "    volumes: {db: {mountPath: /etc/db, secret: $(infra.db.secretName)}}\n"
	dir := t.TempDir()
	for name, text := range map[string]string{
		"new/c.cue": typesCatalog(t),
		"old/c.cue": catalogHead,
		"shop.yaml": head + infra + "  workers: {w: {envFrom: {secrets: [$(infra.rds.secretName)]}}}\n  app:\n    image: shop:1\n    env: {V: $(infra.net.vpcId)}\n" + fields,
		"less.yaml": head + "  app: {image: 'shop:1'}\n",
		"net.yaml":  head + "  app: {image: 'shop:1'}\n  infra: {net: {network: {cidr: 10.0.0.0/16}, deletionPolicy: Delete}}\n",
	} {
		path := filepath.Join(dir, name)
		NewWithT(t).Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
		NewWithT(t).Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	}
	has := ContainSubstring
	for name, tc := range map[string]struct {
		command string
		want    OmegaMatcher
	}{
		"CatalogTest": {"purlin catalog test new", And(has("type pgCluster"), has(" 0 failed"))},
		"Render":      {"purlin render shop.yaml --catalog new", And(has("PGHOST: $(infra.rds.host)"), has("copy-of: $(infra.db.secretName)"))},
		"Simulate":    {"purlin simulate shop.yaml --catalog new", And(has("infra.rds.objects"), has("all 6 nodes are ready"))},
		"Diff":        {"purlin diff net.yaml less.yaml --catalog new", And(has("- infra.net"), has("0 to destroy"))},
		"CatalogDocs": {
			"purlin catalog docs new --out docs && cat docs/types/network.md docs/types/postgres.md",
			And(has("In onprem it makes nothing, and has no value for `subnetIds`."), has("`infra.<key>.objects`, with `Secret`")),
		},
		"CatalogDiff":     {"purlin catalog diff old new", And(has("companions.login"), has(`to "network (empty)", which is refused`))},
		"CatalogDiffBack": {"purlin catalog diff new old", And(has("gives up its Secret"), has("it is no longer empty"))},
	} {
		t.Run(name, func(t *testing.T) {
			out, _ := shell(dir, tc.command, "") // A diff that finds something exits with 1.
			NewWithT(t).Expect(strings.Join(strings.Fields(out), " ")).To(tc.want)
		})
	}
}

// The phases and fields are those of the Cluster type in CloudNativePG's api/v1.
func TestTheCloudNativePGRuleWaitsForAnUpgrade(t *testing.T) {
	g := NewWithT(t)
	c, err := catalog.Load(catalog.Files{"c.cue": typesCatalog(t)})
	g.Expect(err).NotTo(HaveOccurred())
	expanded, err := expand.Claim(c, claim.Claim{Name: "shop", Namespace: "a", Spec: map[string]any{"infra": map[string]any{"db": map[string]any{"pgCluster": map[string]any{}}}}}, "")
	g.Expect(err).NotTo(HaveOccurred())
	object := expanded.Node("infra.db").Objects[0]
	for name, tc := range map[string]struct {
		field           string
		value           any
		healthy, failed bool
	}{
		"AtRest":         {"phase", "Cluster in healthy state", true, false},
		"Upgrading":      {"phase", "Upgrading cluster", false, false},
		"AtTheOldImage":  {"image", "ghcr.io/cloudnative-pg/postgresql:17.4", false, false},
		"StillScalingIn": {"instances", 2.0, false, false},
		"NotReady":       {"readyInstances", 0.0, false, false},
		"Invalid":        {"phase", "Invalid cluster definition", false, true},
	} {
		t.Run(name, func(t *testing.T) {
			g, known := NewWithT(t), func([]string) bool { return false }
			var live resource.Object
			g.Expect(json.Unmarshal([]byte(object.Manifest), &live)).To(Succeed())
			live["status"] = map[string]any{"phase": "Cluster in healthy state", "image": live.Get("spec", "imageName"), "instances": 1.0, "readyInstances": 1.0}
			live.Set(tc.value, "status", tc.field)
			g.Expect(composer.Probe(object.Health.Healthy, live, known)).To(Equal(tc.healthy))
			g.Expect(composer.Probe(object.Health.Failed, live, known)).To(Equal(tc.failed))
		})
	}
}

// Each row of the table of rules is tried with a claim that meets it, and with one that does not.
func TestTheRulesInTheManualMeanWhatItSays(t *testing.T) {
	text := read(t, filepath.Join(root, "docs/policies.md"))
	for scope, tc := range map[string]struct{ spec, good, bad string }{
		"types":                {"infra: {b: {bucket: {versioning: %s}}}", "true", "false"},
		"infra":                {"infra: {b: {bucket: {}, approval: %s}}", "Manual", "Auto"},
		"jobs":                 {"jobs: {j: {when: Once, image: %s}}", "ghcr.io/acme/j", "example.com/j"},
		"workloads: resources": {"app: {image: a, resources: {%s}}", "limits: {memory: 512Mi}", ""},
		"workloads: pool?":     {"app: {image: a, %s}", "port: 80", "pool: amd64"},
	} {
		t.Run(scope, func(t *testing.T) {
			g, dir := NewWithT(t), t.TempDir()
			rule := regexp.MustCompile("(?m)^\\| `(" + regexp.QuoteMeta(scope) + ": .*?)` \\|").FindStringSubmatch(text)
			g.Expect(rule).To(HaveLen(2))
			policy := `types: bucket: std.types.bucket
				environments: onprem: pools: amd64: {}
				environments: onprem: policy: p: {message: "no", require: ` + rule[1] + "}"
			g.Expect(os.WriteFile(filepath.Join(dir, "c.cue"), []byte(catalogHead+policy), 0o600)).To(Succeed())
			vet := func(value string) (string, error) {
				return shell(dir, "purlin vet - --catalog .",
					"{apiVersion: platform.purlin.dev/v1alpha1, kind: AppWithInfra, metadata: {name: shop}, spec: {"+fmt.Sprintf(tc.spec, value)+"}}")
			}
			out, err := vet(tc.good)
			g.Expect(err).NotTo(HaveOccurred(), out)
			out, _ = vet(tc.bad)
			g.Expect(out).To(ContainSubstring("(policy p of environment onprem)"))
		})
	}
}
