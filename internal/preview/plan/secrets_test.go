package plan

import (
	"encoding/json"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/tfplan"
	"github.com/purlin-dev/purlin/internal/preview/fielddiff"
)

func TestASecretOfTheStateIsMaskedWhereItStandsUnmarked(t *testing.T) {
	for name, c := range map[string]struct{ secret, attribute string }{
		"as it is":                 {"hunter2", "key=hunter2"},
		"in base64":                {"hunter2", "aHVudGVyMg=="},
		"the password of a URL":    {"postgres://app:hunter2@db/app", "hunter2"},
		"a field of a JSON secret": {`{"password": "hunter2"}`, "hunter2"},
		"too short to search for":  {"731", "731"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var st state
			g.Expect(json.Unmarshal(fmt.Appendf(nil, `{"outputs": {"token": {"value": %q, "sensitive": true}}}`, c.secret), &st)).To(Succeed())
			var s secrets
			s.addState(st, nil)

			var res result
			res.read(&graph.Node{}, &tfplan.Plan{Resources: []tfplan.Resource{{Change: tfplan.Change{
				Action: tfplan.Create,
				After:  tfplan.Value{JSON: map[string]any{"copy": c.attribute, "size": "small"}},
			}}}}, &s, "")
			g.Expect(res.Resources[0].Fields).To(Equal([]Field{
				{Field: fielddiff.Field{Path: "copy", To: "(sensitive)"}},
				{Field: fielddiff.Field{Path: "size", To: `"small"`}},
			}))
		})
	}
}
