package expand_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/expand"
)

const (
	bucket   = "infra: {b: {bucket: {}}}"
	database = "infra: {db: {postgres: {subnetIds: [a, b]}}}"
)

func app(fields string) string { return "app: {image: x, " + fields + "}, " }

func TestBadFields(t *testing.T) {
	expectRefusals(t, builtin(t), map[string]refusal{
		"Unknown":             {app("prot: 1"), `spec.app.prot: unknown field; did you mean "port"?`},
		"NoImage":             {"app: {}, workers: {w: {}}", "spec.app.image: is required"},
		"NoImageToTake":       {"workers: {w: {}}", "spec.workers.w.image: is required"},
		"Range":               {app("port: 70000"), "spec.app.port: must be at most 65535"},
		"Fraction":            {app("replicas: 1.5"), "must be a whole number, not 1.5"},
		"FluxVariable":        {app("replicas: '${REPLICAS}'"), "the variable ${REPLICAS} has no value here"},
		"NumberAsText":        {app("env: {A: 1}"), "spec.app.env.A: must be text, but YAML reads it as a number"},
		"EmptyVariable":       {app("env: {A: null}"), `has no value; if it is meant to be empty, write ""`},
		"Quantity":            {app("resources: {limits: {memory: 1GB}}"), `"1GB" is not a quantity`},
		"HugeExponent":        {app("resources: {limits: {memory: '1e999999999'}}"), "is not a quantity"},
		"RequestOverMax":      {app("resources: {requests: {cpu: 2}, limits: {cpu: 500m}}"), "requests more cpu than its limit"},
		"PortAndPorts":        {app("port: 1, ports: {a: {port: 2}}"), "spec.app.ports: cannot be set together with port"},
		"SamePort":            {app("ports: {a: {port: 1}, b: {port: 1}}"), "spec.app.ports.b.port: another port has that number"},
		"ProbeNoPort":         {app("probes: {liveness: {path: /}}"), "spec.app.probes.liveness: needs the name of one"},
		"ProbeOtherPort":      {app("port: 80, probes: {liveness: {port: web}}"), "TCP ports: http"},
		"ProbePortNumber":     {app("port: 80, probes: {liveness: {port: 80}}"), `probes.liveness.port: "80" is not a port's name`},
		"BareDuration":        {app("rollout: {deadline: 600}"), `"600" is not a duration such as 90s`},
		"ShortDigest":         {"app: {image: 'ghcr.io/acme/blog@sha256:abc'}", "is not an image"},
		"EmptyImagePart":      {"app: {image: 'ghcr.io/acme//blog:1'}", "is not an image"},
		"ImageEndsInADash":    {"app: {image: 'ghcr.io/acme/blog-:1'}", "is not an image"},
		"EscapedPastTheLimit": {app("args: ['" + strings.Repeat("$", 60<<10) + "']"), "larger than the limit of 100 KiB"},
		"UpperCaseImage":      {"app: {image: 'ghcr.io/acme/Blog:1'}", "is not an image"},
		"HostBits":            {"infra: {a: {network: {cidr: 10.20.1.0/16}}}", "with no host bits set"},
		"UnknownType":         {"infra: {a: {kafka: {}}}", "spec.infra.a.kafka: unknown field; this needs one of bucket,"},
		"AccessByID":          {app("access: {infra.b: read}") + bucket, `there is no entry "infra.b" under infra; did you mean "b"?`},
		"MountedTwice":        {app("volumes: {a: {mountPath: /a, emptyDir: {}}, b: {mountPath: /b, emptyDir: {}}}, sidecars: {s: {mounts: {a: /x, b: /x}}}"), "spec.app.sidecars.s.mounts.b: /x is mounted twice"},
		"MountOverAFile":      {app("files: {/x: y1}, volumes: {a: {mountPath: /a, emptyDir: {}}}, initContainers: {s: {mounts: {a: /x}}}"), "spec.app.initContainers.s.mounts.a: /x is mounted twice"},
		"CanaryShrinks":       {app("rollout: {canary: [{percent: 50}, {percent: 20}]}"), "spec.app.rollout.canary[1].percent: must be above"},
		"JobWithNeither":      {app("") + "jobs: {j: {}}", "spec.jobs.j: needs one of schedule, when"},
		"JobWithBoth":         {app("") + "jobs: {j: {when: Once, schedule: '@daily'}}", "cannot be set together with schedule"},
		"ZoneInSchedule":      {app("") + "jobs: {j: {schedule: TZ=UTC}}", "is not a cron schedule"},
		"BadKey":              {"infra: {My_DB: {bucket: {}}}", `"My_DB" is not a name`},
		"NoType":              {"infra: {a: {}}", "spec.infra.a: needs one of bucket,"},
		"TwoTypes":            {"infra: {a: {bucket: {}, queue: {}}}", "cannot be set together with bucket"},
		"NullType":            {"infra: {a: {bucket: null}}", "write {}"},
		"MissingParam":        {"infra: {a: {network: {}}}", "spec.infra.a.network.cidr: is required"},
		"ObserveDestroys":     {"infra: {a: {bucket: {}, mode: Observe, deletionPolicy: Delete}}", "cannot be Delete with mode: Observe"},
		"KeyReused":           {"infra: {a: {bucket: {}}, b: {bucket: {}, movedFrom: a}}", "spec.infra.b.movedFrom: infra.a and infra.b would share one state"},
		"SameState":           {"infra: {a: {bucket: {}, state: {key: k}}, b: {queue: {}, state: {key: k}}}", "is also the state of infra.a"},
		"SameName":            {app("rollout: {canary: [{percent: 50}]}") + "workers: {canary: {}}", "has the same name as that of app"},
		"RemoteRunner":        {bucket + ", offloading: {podOffloadingStrategy: Remote}", "those of infra.b must"},
		"SelectedName":        {"offloading: {namespaceMappingStrategy: SelectedName}", "spec.offloading.remoteNamespaceName: is required with SelectedName"},
	})
}

func TestImagesThatTheKubeletTakes(t *testing.T) {
	for _, image := range []string{"web", "localhost:5000/a/b_c:V1.0", "ghcr.io/acme/web:1@sha256:" + strings.Repeat("a", 64), "web@sha512:" + strings.Repeat("0", 128)} {
		NewWithT(t).Expect(container(rendered(mustExpand(t, builtin(t), "app: {image: '"+image+"'}"), "app", "Deployment"))).To(HaveKeyWithValue("image", image))
	}
}

func TestABadNameCausesNoOtherProblem(t *testing.T) {
	for _, bad := range []string{"", "My Shop", strings.Repeat("a", 300)} {
		g := NewWithT(t)
		c := newClaim(t, app("port: 80, access: {b: read}")+bucket+", workers: {w: {prot: 1}}")
		c.Name, c.Namespace = bad, bad
		_, err := expand.Claim(builtin(t), c, "")
		g.Expect(err).To(ConsistOf(
			HaveField("Path", claim.Path{"metadata", "name"}),
			HaveField("Path", claim.Path{"metadata", "namespace"}),
			HaveField("Path", claim.Path{"spec", "workers", "w", "prot"}),
		))
	}
}

func TestBadReferences(t *testing.T) {
	expectRefusals(t, builtin(t), map[string]refusal{
		"Output":         {app("env: {A: $(infra.b.nmae)}") + "workers: {w: {}}, " + bucket, `spec.app.env.A: infra.b has no output "nmae"; did you mean "name"?`},
		"Key":            {app("env: {A: $(infra.c.name)}") + bucket, "there is no infra.c"},
		"Root":           {app("env: {A: $(infr.b.name)}"), `did you mean "infra"?`},
		"OwnRoot":        {app("env: {A: $(object.env)}"), `unknown root "object"`},
		"Filter":         {app("env: {A: $(infra.b.name|urlencod)}") + bucket, `did you mean "urlencode"?`},
		"OwnFilter":      {app("env: {A: $(infra.b.name|typed)}") + bucket, `unknown filter "typed"`},
		"Spaces":         {app("env: {A: $(infra.b.name | json)}") + bucket, "is not a well-formed reference"},
		"Braces":         {app("env: {A: '${infra.b.name}'}") + bucket, "is not a well-formed reference"},
		"Value":          {app("env: {A: $(env.regoin)}"), `did you mean "region"?`},
		"InImage":        {"app: {image: $(infra.b.name)}, " + bucket, "references are not allowed here"},
		"InVariables":    {"infra: {m: {module: {source: modules, path: m, variables: {a: [$(claim.name)]}}}}", "is not allowed here"},
		"PodInText":      {app("env: {A: a$(pod.name)}"), "can only be the whole value of an env variable"},
		"SecretInArgs":   {app("args: [$(secrets.s.k)]"), "can only go in env or files"},
		"SecretInInputs": {"infra: {m: {module: {source: modules, path: m}, inputs: {a: $(secrets.s.k)}}}", "can only go in env or files"},
		"StateInAFile":   {app("files: {/a: 'a$(secrets.tfstate-default-a.tfstate|json)'}"), "is the platform's own"},
		"Sensitive":      {app("args: [$(infra.db.password)]") + database, "is sensitive, so it can only go in env, files or inputs"},
		"SensitiveFlux":  {"manifests: {m: {sourceRef: {name: s}, substitute: {A: $(infra.db.password)}}}, " + database, "is sensitive"},
		"GivenAndWired":  {"infra: {n1: {network: {cidr: 10.0.0.0/16}}, db: {postgres: {subnetIds: [a, b]}, inputs: {subnetIds: $(infra.n1.subnetIds)}}}", "given or wired, never both"},
		"UnknownInput":   {"infra: {b: {bucket: {}, inputs: {name: mine}}}", `bucket has no parameter "name" that can be wired`},
		"ConstantInput":  {"infra: {db: {postgres: {subnetIds: [a, b]}, inputs: {size: huge}}}", `spec.infra.db.inputs.size: cannot be "huge"`},
		"BareKey":        {app("dependsOn: [b]") + bucket, `did you mean "infra.b"?`},
		"Cycle": {
			"infra: {a: {bucket: {}, dependsOn: [app]}}, " + app("env: {A: $(infra.a.name)}"),
			"dependency cycle: app -> infra.a -> app",
		},
		"MigrationAfterApp": {app("") + "jobs: {m: {when: BeforeRollout, dependsOn: [app]}}", "dependency cycle: app -> jobs.m -> app"},
		"AccessLevel":       {app("access: {b: write}") + "workers: {w: {}}, " + bucket, `spec.app.access.b: the type bucket has no level "write"`},
	})
}

func TestPromise9ClaimsCannotNameThePlatforms(t *testing.T) {
	c := load(t, `types: std.types, environments: e: {std.environments.default, runner: secrets: ["aws"]}`)
	const own = "is the platform's own"
	expectRefusals(t, c, map[string]refusal{
		"State":          {app("env: {A: $(secrets.tfstate-default-x.tfstate)}"), own},
		"Plan":           {app("volumes: {v: {mountPath: /v, secret: tfplan-default-x}}"), own},
		"ReadablePlan":   {app("envFrom: {configs: [tfplan-default-x]}"), own},
		"Credentials":    {app("sidecars: {s: {envFrom: {secrets: [aws]}}}"), own},
		"RunnerTLS":      {app("port: 1, routes: {r: {host: a.b, tlsSecret: terraform-runner.tls-1}}"), own},
		"OthersOutputs":  {app("imagePullSecrets: [other-db-0123abcd-outputs]"), own},
		"RunnerAccount":  {app("serviceAccountName: tf-runner"), own},
		"FluxAccount":    {app("serviceAccountName: flux-tenant"), own},
		"ClosedSource":   {"infra: {m: {module: {source: purlin-modules, path: identity}}}", "opens no source"},
		"PathOutOfIt":    {"infra: {m: {module: {source: modules, path: a/../../b}}}", "is not a path inside the source"},
		"Backend":        {"infra: {b: {bucket: {}, state: {backend: s3, key: k}}}", `offers no backend "s3"`},
		"HCLInStateKey":  {`infra: {b: {bucket: {}, state: {key: 'a" }'}}}`, "is not a name"},
		"RestrictedType": {"infra: {p: {peering: {kubeconfigSecret: k}}}", "does not offer this type"},
		"OurLabels":      {app("labels: {platform.purlin.dev/claim: other}"), "is for Purlin or Kubernetes to set"},
	})

	cl := newClaim(t, app("access: {b: read}")+bucket)
	cl.Name = "tf-runner"
	_, err := expand.Claim(c, cl, "")
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("would take a name that is the platform's")))
}

func TestLimits(t *testing.T) {
	repeat := func(n int, format string) string {
		var b strings.Builder
		for i := range n {
			fmt.Fprintf(&b, format+",", i)
		}
		return b.String()
	}
	expectRefusals(t, builtin(t), map[string]refusal{
		"Nodes":      {"infra: {" + repeat(claim.MaxNodes, "b%d: {bucket: {}}") + "}", "limit of 320 nodes"},
		"Bytes":      {app("env: {A: " + strings.Repeat("x", claim.MaxSpecBytes) + "}"), "larger than the limit of 512 KiB"},
		"References": {app("env: {A: " + strings.Repeat("$(infra.b.name)", claim.MaxReferences+1) + "}"), "limit of 2000 references"},
		"Values":     {app("args: [" + repeat(claim.MaxValues, "a%d") + "]"), "limit of 20000 values"},
		"Entries":    {app("env: {" + repeat(claim.MaxEntries+1, "A%d: x") + "}"), "the limit is 512"},
		"Depth":      {"x: " + strings.Repeat("[", 40) + strings.Repeat("]", 40), "nest deeper"},
		"Inherited":  {app("env: {"+repeat(500, "A%d: x")+"}") + "workers: {" + repeat(100, "w%d: {}") + "}", "once each worker and job has inherited"},
		"OneObject":  {app("env: {A: " + strings.Repeat("x", 110<<10) + "}"), "move long text to files"},
	})
}

func TestAllProblemsAtOnce(t *testing.T) {
	_, err := expand.Claim(builtin(t), newClaim(t, app("prot: 1, env: {A: $(infra.a.nmae)}")+
		"workers: {w: {inherit: false, image: x, autoscaling: {max: 2}}},"+
		"infra: {a: {bucket: {versioning: 1}, dependsOn: [infra.b]}, b: {queue: {}, dependsOn: [infra.a]}}"), "")
	NewWithT(t).Expect(err).To(ConsistOf(
		HaveField("Message", HavePrefix("unknown field")),
		HaveField("Message", ContainSubstring("has no output")),
		HaveField("Message", HavePrefix("needs resources.requests.cpu")),
		HaveField("Message", HavePrefix("must be true or false")),
		HaveField("Message", HavePrefix("dependency cycle")),
	))
}
