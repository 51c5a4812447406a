package expand_test

import (
	"io/fs"
	"regexp"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/schemas"
)

const everyAWSType = `app: {image: a, access: {bucket: read}}, infra: {
	bucket: {bucket: {}}, queue: {queue: {}}, network: {network: {cidr: 10.0.0.0/16}}, postgres: {postgres: {subnetIds: [a, b]}}, redis: {redis: {}}}`

// resourceTypes returns the types of a built-in module's resources.
func resourceTypes(g Gomega, module string) (types []string) {
	files, err := fs.Glob(schemas.Modules(), module+"/*.tf")
	g.Expect(err).NotTo(HaveOccurred())
	for _, file := range files {
		text, err := fs.ReadFile(schemas.Modules(), file)
		g.Expect(err).NotTo(HaveOccurred())
		for _, m := range regexp.MustCompile(`(?m)^resource "(\w+)"`).FindAllSubmatch(text, -1) {
			types = append(types, string(m[1]))
		}
	}
	slices.Sort(types)
	return slices.Compact(types)
}

func TestEachBuiltInResourceIsGuardedOrStateless(t *testing.T) {
	expanded := mustExpand(t, builtin(t), everyAWSType)
	for module, tc := range map[string]struct {
		node    string
		guarded []string
	}{
		"bucket":   {"infra.bucket", []string{"aws_s3_bucket", "aws_s3_bucket_versioning"}},
		"queue":    {"infra.queue", []string{"aws_sqs_queue"}},
		"network":  {"infra.network", []string{"aws_vpc", "aws_subnet"}},
		"postgres": {"infra.postgres", []string{"aws_db_instance", "random_password"}},
		"redis":    {"infra.redis", []string{"aws_elasticache_replication_group", "random_password"}},
		"identity": {"identity", nil},
	} {
		t.Run(module, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(slices.Concat(expanded.Node(tc.node).Stateless, tc.guarded)).To(ConsistOf(resourceTypes(g, module)))
		})
	}
}

func TestDataIsProtectedInAWSUnlessDeleteIsAsked(t *testing.T) {
	g := NewWithT(t)
	for _, typ := range []string{"bucket: {}", "postgres: {subnetIds: [a, b]}"} {
		expanded := mustExpand(t, builtin(t), "infra: {kept: {"+typ+"}, gone: {"+typ+", deletionPolicy: Delete}}")
		g.Expect(variables(rendered(expanded, "infra.kept", "Terraform"))).To(HaveKeyWithValue("deletion_protection", true))
		g.Expect(variables(rendered(expanded, "infra.gone", "Terraform"))).NotTo(HaveKey("deletion_protection"))
	}
}

func TestADatabaseNeedsTwoSubnets(t *testing.T) {
	const want = "spec.infra.db.postgres.subnetIds: needs subnets in at least two zones"
	expectRefusals(t, builtin(t), map[string]refusal{
		"None": {"infra: {db: {postgres: {subnetIds: []}}}", want},
		"One":  {"infra: {db: {postgres: {subnetIds: [only]}}}", want},
	})
}

func TestRolesTakeTheEnvironmentsPathAndBoundary(t *testing.T) {
	g := NewWithT(t)
	c := load(t, `types: std.types, environments: std.environments
		environments: default: values: {rolePath: "/apps/", rolePermissionsBoundary: "arn:boundary"}`)
	expanded := mustExpand(t, c, everyAWSType)
	g.Expect(variables(rendered(expanded, "identity", "Terraform"))).To(And(
		HaveKeyWithValue("role_path", "/apps/"), HaveKeyWithValue("permissions_boundary", "arn:boundary")))
	g.Expect(expanded.Node("identity").Fixed["identity.role_path"]).To(And(HaveField("Value", `"/apps/"`), HaveField("Approvable", true)))
}
