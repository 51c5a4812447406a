package expand_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/edition"
)

// together has a tenant's values and labels, a type with companions, an empty type, and an add-on.
const together = tenants + `
types: pooled: {
	#env: _
	#rates: _
	#monthlyPrice: #rates[#env.values.account]
	module: {source: "purlin-modules", path: "db"}
	kinds: [{apiVersion: "apps/v1", kind: "Deployment"}, {apiVersion: "v1", kind: "PersistentVolumeClaim"}]
	companions: data: manifest: {apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: name: "data", spec: resources: requests: storage: "3Gi"}
	companions: pooler: {role: "Main", manifest: {apiVersion: "apps/v1", kind: "Deployment", metadata: name: "pooler", spec: {
		replicas: 2
		template: metadata: labels: app: "pooler"
		template: spec: containers: [{name: "pooler", image: "pooler:\(#env.values.account)", resources: limits: memory: "1Gi", envFrom: [{secretRef: name: "theirs"}]}]
	}}}
}
types: nothing: #params: size: *1 | int
environments: prod: addOns: logs: {
	#workload: _
	#env: _
	sections: ["app", "infra"]
	sidecars: shipper: image: "shipper:\(#env.values.account)"
	kinds: [{apiVersion: "v1", kind: "ConfigMap"}]
	objects: own: {named: "Content", manifest: {apiVersion: "v1", kind: "ConfigMap", metadata: name: #workload.name + "-logs"}}
	objects: all: manifest: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "logs"}
}
`

const (
	boundedShipper = `environments: prod: addOns: logs: sidecars: shipper: resources: limits: memory: "512Mi"` + "\n"
	pooledApp      = "app: {image: x, resources: {limits: {memory: 1Gi}}}, infra: {db: {pooled: {}}}"
)

func TestAddOnsAndCompanionsAreTheTenantsToo(t *testing.T) {
	g := NewWithT(t)
	expanded, err := expandFor(t, load(t, together), pooledApp)
	g.Expect(err).NotTo(HaveOccurred())
	for _, id := range []string{"app", "infra.db", "infra.db.objects", "addOns"} {
		for _, o := range composer.Render(expanded, expanded.Node(id)) {
			g.Expect(o.Label(costCentre)).To(Equal("4711"), "%s of %s", o.Ref(), id)
		}
	}
	pod := edition.PodTemplate(rendered(expanded, "infra.db.objects", "Deployment"))
	g.Expect(pod.Label(costCentre)).To(Equal("4711"))
	g.Expect(fieldOfEach(pod.List("spec", "containers"), "image")).To(ConsistOf("pooler:0042"))
	g.Expect(fieldOfEach(pod.List("spec", "initContainers"), "image")).To(ConsistOf("shipper:0042"))
}

func TestTheSecretsThatCompanionsNameAreChecked(t *testing.T) {
	expanded, err := expandFor(t, load(t, together), pooledApp)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(expanded.Node("infra.db.objects").Secrets).To(ConsistOf("theirs"))
}

func TestPoliciesSeeAddOnsCompanionsAndEmptyEntries(t *testing.T) {
	const scaler = `environments: prod: addOns: scale: {
		#workload: _
		kinds: [{apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler"}]
		objects: hpa: manifest: {apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler", metadata: name: "hpa", spec: {
			maxReplicas: 10, scaleTargetRef: {kind: #workload.kind, name: #workload.name}
		}}
	}`
	const memory, rates = `totals: limits: memory: <="1Mi"`, `environments: prod: {currency: "XTS", rates: pooled: {"0000": 1, "0042": 7}}`
	for name, tc := range map[string]struct{ more, require, spec, want string }{
		"Memory":           {boundedShipper, memory, pooledApp, "totals.limits.memory is 4608Mi"},
		"AnAddOnsScaler":   {boundedShipper + scaler, memory, pooledApp, "totals.limits.memory is 18Gi"},
		"Storage":          {"", `totals: requests: storage: <="1Gi"`, pooledApp, "totals.requests.storage is 3Gi"},
		"Count":            {"", `totals: types: pooled: <=0`, pooledApp, "totals.types.pooled is 1"},
		"Price":            {rates, `totals: monthlyPrice: <=1`, pooledApp, "totals.monthlyPrice is 7 "},
		"UnboundedSidecar": {"", `totals: limits: memory: <="9Gi"`, pooledApp, "its container shipper, from the add-on logs, sets no resources.limits.memory to count; ask the platform team"},
		"EmptyParameter":   {"", `types: nothing: size: 1`, "infra: {e: {nothing: {size: 2}}}", "spec.infra.e.nothing.size: no"},
	} {
		t.Run(name, func(t *testing.T) {
			c := load(t, together+tc.more+"\n"+`environments: prod: policy: p: {message: "no", require: `+tc.require+"}")
			NewWithT(t).Expect(graph.AsNew(expandFor(t, c, tc.spec))).Error().To(MatchError(ContainSubstring(tc.want)))
		})
	}
}

func TestAnEmptyEntryNeedsNoRate(t *testing.T) {
	c := load(t, together+`environments: prod: {currency: "XTS", policy: p: {message: "no", require: totals: monthlyPrice: <=1}}`)
	expanded, err := graph.AsNew(expandFor(t, c, "infra: {e: {nothing: {}}}"))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(expanded.Cost.Prices).To(Equal(map[string]float64{"infra.e": 0}))
}
