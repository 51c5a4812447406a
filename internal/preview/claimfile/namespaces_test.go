package claimfile_test

import (
	"errors"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/preview/claimfile"
)

func TestAClusterGivesTheNamespaceThatNoFileHas(t *testing.T) {
	const public = "{apiVersion: " + claim.APIVersion + ", kind: " + claim.Kind + ", metadata: {name: a}, spec: {infra: {net: {network: {cidr: 52.94.0.0/16}}}}}"
	builtin, err := catalog.Builtin()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	allowing := map[string]any{"metadata": map[string]any{"annotations": map[string]any{claim.AnnotationAllowedRanges: "52.94.0.0/16"}}}
	for name, tc := range map[string]struct {
		more     string
		live     map[string]any
		liveErr  error
		problems int
	}{
		"FromTheCluster":    {live: allowing},
		"AFileComesFirst":   {more: "\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: default}}", live: allowing, problems: 1},
		"TheClusterLacksIt": {problems: 1},
		"Forbidden":         {liveErr: errors.New("forbidden")},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			live := func(string) (map[string]any, error) { return tc.live, tc.liveErr }
			result, err := claimfile.Reader{Catalog: builtin, LiveNamespace: live, Stdin: strings.NewReader(public + tc.more)}.Read("-")
			g.Expect(errors.Is(err, tc.liveErr)).To(BeTrue(), "%v", err)
			g.Expect(result.Problems).To(HaveLen(tc.problems))
		})
	}
}
