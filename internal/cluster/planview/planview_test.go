package planview_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/redact"
	"github.com/purlin-dev/purlin/composer/tfplan"
	"github.com/purlin-dev/purlin/internal/cluster/planview"
)

const mask = redact.Mask

func read(g Gomega, plan string, known []string, inputs ...string) *planview.Plan {
	var secrets redact.Set
	for _, v := range known {
		secrets.Add(v)
	}
	p, err := tfplan.Decode(strings.NewReader(plan))
	g.Expect(err).NotTo(HaveOccurred())
	return planview.Of(p, &secrets, inputs)
}

func realPlan(g Gomega) string {
	text, err := os.ReadFile("../../../composer/tfplan/testdata/plan.json")
	g.Expect(err).NotTo(HaveOccurred())
	return string(text)
}

func TestARealPlan(t *testing.T) {
	g := NewWithT(t)
	p := read(g, realPlan(g), nil, "token")
	g.Expect([]int{p.Add, p.Change, p.Destroy}).To(Equal([]int{2, 3, 2}))
	g.Expect(p.Outputs).To(Equal([]string{"size"}))
	g.Expect(p.Resources).To(HaveLen(6))
	g.Expect(p.Resources[0].Attributes).To(Equal([]planview.Attribute{
		{Path: "input.ports[1]", After: "6432"},
		{Path: "input.size", Before: `"small"`, After: `"large"`},
		{Path: "input.tags.team", After: `"shop"`},
		{Path: "output", Before: "{...}", After: "(known after apply)"},
	}))
	g.Expect(p.Resources[1].Attributes).To(ContainElement(planview.Attribute{Path: "triggers_replace", Before: `"zone-a"`, After: `"zone-b"`, Replaces: true}))
	g.Expect(json.Marshal(p)).NotTo(MatchRegexp("(?i)t0ken"))
}

func TestAnInputThatIsNotDeclaredSensitiveMasksEverything(t *testing.T) {
	g := NewWithT(t)
	const reversed = "dr0wssap"
	known := []string{"new-passw0rd"}
	g.Expect(json.Marshal(read(g, realPlan(g), known))).To(ContainSubstring(reversed), "no search finds a value that was computed")

	p := read(g, realPlan(g), known, "password", "token")
	g.Expect(p.Untracked).To(Equal([]string{"password"}))
	g.Expect(json.Marshal(p)).NotTo(MatchRegexp("passw0rd|" + reversed))
}

func TestAttributes(t *testing.T) {
	for name, c := range map[string]struct {
		change, outputs string
		known           []string
		want            []planview.Attribute
	}{
		"a marked value that also stands unmarked": {
			change: `"after": {"key": "hunter2", "url": "//app:hunter2@db"}, "after_sensitive": {"key": true}`,
			want:   []planview.Attribute{{Path: "key", After: mask}, {Path: "url", After: mask}},
		},
		"a mark on one side only": {
			change: `"before": {"key": true}, "after": {"key": false}, "before_sensitive": {"key": true}`,
			want:   []planview.Attribute{{Path: "key", Before: mask, After: mask}},
		},
		"the keys of a marked map": {
			change: `"after": {"users": {"root": true}}, "after_sensitive": {"users": true}`,
			want:   []planview.Attribute{{Path: "users", After: mask}},
		},
		"a marked resource": {
			change: `"after": {"a": true}, "after_sensitive": true`,
			want:   []planview.Attribute{{Path: "(all)", After: mask}},
		},
		"a short secret, and what replaces it": {
			change: `"before": {"pin": 42}, "after": {"pin": 43}`, known: []string{"42"},
			want: []planview.Attribute{{Path: "pin", Before: mask, After: mask}},
		},
		"a secret as a key": {
			change: `"after": {"by": {"hunter2": true}}`, known: []string{"hunter2"},
			want: []planview.Attribute{{Path: "by." + mask, After: "true"}},
		},
		"the next value of an output that only the catalog calls sensitive": {
			change: `"after": {"key": "hunter3"}`, outputs: `"key": {"actions": ["update"], "before": "hunter2", "after": "hunter3"}`, known: []string{"hunter2"},
			want: []planview.Attribute{{Path: "key", After: mask}},
		},
		"a change of type": {
			change: `"before": {"a": "x"}, "after": {"a": ["y"]}`,
			want:   []planview.Attribute{{Path: "a", Before: `"x"`}, {Path: "a[0]", After: `"y"`}},
		},
		"control characters, and a large number": {
			change: `"after": {"a\u001b[2J\nb": "\u001b[2J\n", "n": 123456789012345678901}`,
			want:   []planview.Attribute{{Path: "a b", After: `"\x1b[2J\n"`}, {Path: "n", After: "123456789012345678901"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			plan := fmt.Sprintf(`{"format_version": "1.2", "output_changes": {%s}, "resource_changes": [{"change": {"actions": ["update"], %s}}]}`, c.outputs, c.change)
			g.Expect(read(g, plan, c.known).Resources[0].Attributes).To(Equal(c.want))
		})
	}
}

func TestNoKindOfChangeIsLeftOut(t *testing.T) {
	g := NewWithT(t)
	p := read(g, `{"format_version": "1.2", "resource_changes": [
		{"address": "a", "change": {"actions": ["forget"]}},
		{"address": "b", "change": {"actions": ["no-op"], "importing": {"id": "x"}}},
		{"address": "c", "previous_address": "z", "change": {"actions": ["no-op"]}},
		{"address": "d", "change": {"actions": ["create", "forget"]}},
		{"address": "e", "change": {"actions": ["read"]}}]}`, nil)
	g.Expect(p.Resources).To(Equal([]planview.Resource{
		{Address: "a", Action: tfplan.Forget}, {Address: "b", Action: tfplan.Import, Imported: true},
		{Address: "c", Action: tfplan.Move}, {Address: "d", Action: "create forget"},
	}))
}
