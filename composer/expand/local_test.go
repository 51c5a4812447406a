package expand_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/graph"
)

func local(t *testing.T, more string) *catalog.Catalog {
	return load(t, `types: std.types, environments: dev: std.environments.local & {namespaces: ["*"], `+more+`}`)
}

func TestLocalTakesANamespaceOnlyWhenItIsNamed(t *testing.T) {
	g := NewWithT(t)
	const spec = `app: {image: a, access: {b: read}}, infra: {b: {bucket: {}}, p: {postgres: {}}, r: {redis: {}}}`
	for named, kind := range map[string]graph.Kind{"": graph.Terraform, "local": graph.Objects} {
		expanded, err := expand.Claim(builtin(t), newClaim(t, spec), named)
		g.Expect(err).NotTo(HaveOccurred())
		for _, id := range []string{"infra.b", "infra.p", "infra.r"} {
			g.Expect(expanded.Node(id).Kind).To(Equal(kind))
		}
		g.Expect(expanded.Node(graph.Identity) != nil).To(Equal(named == ""))
	}
}

func TestLocalServersTakeTheEnvironmentsImagesAndClass(t *testing.T) {
	g := NewWithT(t)
	expanded := mustExpand(t, local(t, `values: inCluster: {images: postgres: "mirror/pg:{version}-slim", storageClass: "fast"}`),
		`infra: {db: {postgres: {version: "16", storage: 30}}}`)
	g.Expect(rendered(expanded, "infra.db", "StatefulSet").List("spec", "template", "spec", "containers")[0]).To(HaveKeyWithValue("image", "mirror/pg:16-slim"))
	volume := rendered(expanded, "infra.db", "PersistentVolumeClaim")
	g.Expect(volume.Text("spec", "storageClassName")).To(Equal("fast"))
	g.Expect(volume.Text("spec", "resources", "requests", "storage")).To(Equal("30Gi"))
	g.Expect(expanded.Node("infra.db").Fixed["postgres.version"]).To(And(HaveField("Value", `"16"`), HaveField("Approvable", false)))
}

func TestLocalAccessGivesEachContainerTheKeyOfItsLevel(t *testing.T) {
	for name, entry := range map[string]string{"Own": "bucket: {}", "Shared": "ref: {claim: other, key: files, type: bucket}"} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			expanded := mustExpand(t, local(t, ""), `infra: {files: {`+entry+`}},
				app: {image: a, access: {files: readWrite}, env: {AWS_REGION: mine}, sidecars: {sync: {image: b}}},
				workers: {reader: {access: {files: read}}, none: {inherit: false, image: a}}`)
			g.Expect(rendered(expanded, "app", "Secret")["stringData"]).To(And(
				HaveKeyWithValue("AWS_SECRET_ACCESS_KEY", "$(infra.files.readWriteKey)"),
				HaveKeyWithValue("sync.AWS_SECRET_ACCESS_KEY", "$(infra.files.readWriteKey)"),
				HaveKeyWithValue("AWS_ENDPOINT_URL_S3", "http://$(infra.files.endpoint)"), Not(HaveKey("AWS_REGION"))))
			g.Expect(rendered(expanded, "workers.reader", "Secret")["stringData"]).To(HaveKeyWithValue("AWS_SECRET_ACCESS_KEY", "$(infra.files.readKey)"))
			g.Expect(rendered(expanded, "workers.none", "Secret")).To(BeNil())
			g.Expect(rendered(expanded, "app", "ServiceAccount")).To(BeNil())
		})
	}
}

func TestWhatLocalRefuses(t *testing.T) {
	expectRefusals(t, local(t, ""), map[string]refusal{
		"Terraform":  {"infra: {q: {queue: {}}}", "environment dev does not offer this type"},
		"Level":      {"app: {image: a, access: {b: write}}, infra: {b: {bucket: {}}}", `has no level "write"`},
		"TwoBuckets": {"app: {image: a, access: {a: read, b: read}}, infra: {a: {bucket: {}}, b: {bucket: {}}}", "spec.app.access.b: in environment dev this and the access to a both need"},
	})
}

func TestServersTakeTheEnvironmentsSubnetsUnlessTheyHaveTheirOwn(t *testing.T) {
	c := load(t, `types: std.types, environments: std.environments, environments: default: values: subnetIds: ["e1", "e2"]`)
	for _, typ := range []string{"postgres", "redis"} {
		g := NewWithT(t)
		spec := `infra: {net: {network: {cidr: 10.0.0.0/16}}, none: {` + typ + `: {}}, own: {` + typ + `: {subnetIds: [a, b]}},
			wired: {` + typ + `: {}, inputs: {subnetIds: $(infra.net.subnetIds)}}}`
		expanded := mustExpand(t, c, spec)
		for id, want := range map[string]any{"infra.none": []any{"e1", "e2"}, "infra.own": []any{"a", "b"}, "infra.wired": "$(infra.net.subnetIds)"} {
			g.Expect(variables(rendered(expanded, id, "Terraform"))).To(HaveKeyWithValue("subnet_ids", want), id)
		}
		g.Expect(variables(rendered(mustExpand(t, builtin(t), spec), "infra.none", "Terraform"))).NotTo(HaveKey("subnet_ids"))
	}
}

func TestAnOutputsTemplateAsksNothingOfTheModule(t *testing.T) {
	g := NewWithT(t)
	expanded := mustExpand(t, builtin(t), "infra: {db: {postgres: {}}}")
	g.Expect(rendered(expanded, "infra.db", "Terraform").Get("spec", "writeOutputsToSecret", "outputs")).To(
		ConsistOf("database:database", "host:host", "password:password", "port:port", "username:username"))

	const typ = `{module: {source: "modules", path: "a"}, outputs: {key: sensitive: true, url: template: `
	expectRefusals(t, load(t, `environments: std.environments, types: leaky: `+typ+`"$(self.key)"}}, types: typo: `+typ+`"$(self.host)"}}`), map[string]refusal{
		"Sensitive": {"infra: {a: {leaky: {}}}", `output "url" quotes the sensitive $(self.key)`},
		"Unknown":   {"infra: {a: {typo: {}}}", `output "url" quotes $(self.host)`},
	})
}
