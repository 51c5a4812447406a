package diff_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/internal/preview/diff"
)

func TestEffectsOnVolumesAndGeneratedSecrets(t *testing.T) {
	const stateless = "workers: {w: {image: x, replicas: 2}}"
	keyed := func(random string) string {
		return "app: {image: x, env: {K: $(infra.k.value)}}, infra: {k: {random: {" + random + "}}}"
	}
	mounting := func(image, size string) string {
		return "app: {image: " + image + ", volumes: {d: {mountPath: /d, infra: d}}}, infra: {d: {volume: {size: " + size + ", storageClass: fast}}}"
	}
	perPod := func(size string) string {
		return "workers: {w: {image: x, replicas: 2, volumes: {d: {mountPath: /d, perPod: {size: " + size + "}}}}}"
	}
	for name, tc := range map[string]struct {
		before, after string
		want          []string
	}{
		"ANewVersion":          {keyed(""), keyed("version: 2"), []string{"a infra.k changed retain", "a app affected restart"}},
		"ANewLength":           {keyed(""), keyed("length: 9"), []string{"a infra.k changed refuse"}},
		"Growing":              {mounting("x", "1Gi"), mounting("x", "2Gi"), []string{"a infra.d changed"}},
		"ANewImage":            {mounting("x", "1Gi"), mounting("z", "1Gi"), []string{"a app changed downtime"}},
		"Shrinking":            {mounting("x", "2Gi"), mounting("x", "1Gi"), []string{"a infra.d changed refuse"}},
		"BecomingStateful":     {stateless, perPod("1Gi"), []string{"a workers.w changed restart"}},
		"BecomingStateless":    {perPod("1Gi"), stateless, []string{"a workers.w changed restart retain"}},
		"Importing":            {"", "app: {image: x, port: 80, import: old}, infra: {d: {volume: {size: 1Gi}, import: old}}", []string{"a app added approve", "a infra.d added approve"}},
		"ResizingEachPods":     {perPod("1Gi"), perPod("2Gi"), []string{"a workers.w changed refuse"}},
		"RemovingAVolume":      {"infra: {d: {volume: {size: 1Gi}}}", "", []string{"a infra.d removed refuse retain"}},
		"DeletingAVolume":      {"infra: {d: {volume: {size: 1Gi}, deletionPolicy: Delete}}", "", []string{"a infra.d removed destroy"}},
		"RemovingASecret":      {"infra: {k: {random: {}}}", "", []string{"a infra.k removed refuse retain"}},
		"RemovingOffloading":   {"offloading: {}", "", []string{"a offloading removed refuse retain"}},
		"RemovingAStatefulSet": {perPod("1Gi"), "", []string{"a workers.w removed stop retain"}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			report, err := diff.Compare(read(g, specs{"a": tc.before}), read(g, specs{"a": tc.after}))
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(outline(report)).To(Equal(tc.want))
		})
	}
}
