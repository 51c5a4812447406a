package expand_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/resource"
)

func TestAContainerOfTheMainImageTakesItsEnv(t *testing.T) {
	for fields, inherits := range map[string]bool{
		"":                            true,
		"image: 'x:2'":                true,
		"image: other, inherit: true": true,
		"image: other":                false,
		"inherit: false":              false,
	} {
		pod := podOf(t, builtin(t), "env: {A: a}, envFrom: {secrets: [s]}, sidecars: {s: {"+fields+"}}, initContainers: {i: {"+fields+"}}")
		NewWithT(t).Expect(pod.List("spec", "initContainers")).To(And(HaveLen(2), HaveEach(Satisfy(func(c resource.Object) bool {
			return (c["env"] != nil) == inherits && (c["envFrom"] != nil) == inherits
		}))), fields)
	}
}

func TestAContainersOwnEnvComesFirst(t *testing.T) {
	g := NewWithT(t)
	expanded := mustExpand(t, builtin(t), app(`env: {A: 'x$(Z)', P: $(infra.db.password), Z: main}, envFrom: {secrets: [main]},
		sidecars: {s: {env: {Z: own, B: $(P)}, envFrom: {configs: [own]}}}`)+database)
	sidecar := rendered(expanded, "app", "Deployment").List("spec", "template", "spec", "initContainers")[0]
	g.Expect(asJSON(sidecar["env"])).To(MatchJSON(`[
		{"name": "Z", "value": "own"},
		{"name": "A", "value": "x$(Z)"},
		{"name": "P", "valueFrom": {"secretKeyRef": {"name": "` + rendered(expanded, "app", "Secret").Ref().Name + `", "key": "P"}}},
		{"name": "B", "value": "$(P)"}]`))
	g.Expect(asJSON(sidecar["envFrom"])).To(MatchJSON(`[{"secretRef": {"name": "main"}}, {"configMapRef": {"name": "own"}}]`))
}
