package tfplan_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/redact"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/composer/tfplan"
)

func file(g Gomega, name string) []byte {
	text, err := os.ReadFile("testdata/" + name)
	g.Expect(err).NotTo(HaveOccurred())
	return text
}

func decode(g Gomega, text string) *tfplan.Plan {
	p, err := tfplan.Decode(strings.NewReader(text))
	g.Expect(err).NotTo(HaveOccurred())
	return p
}

func withFields(fields string) string { return `{"format_version": "1.2", ` + fields + `}` }

func TestARealPlan(t *testing.T) {
	g := NewWithT(t)
	p := decode(g, string(file(g, "plan.json")))
	g.Expect(p.Counts().String()).To(Equal("2 to add, 3 to change, 2 to destroy"))
	g.Expect(p.Destroyed()).To(Equal([]string{"terraform_data.disk", "terraform_data.old[0]"}))
	g.Expect(p.Outputs).To(And(HaveLen(1), HaveKey("size")))
	g.Expect([]bool{p.DeclaresSensitive("token"), p.DeclaresSensitive("password")}).To(Equal([]bool{true, false}))

	disk := p.Resources[1]
	g.Expect(disk).To(And(HaveField("Type", "terraform_data"), HaveField("Action", tfplan.Replace)))
	g.Expect(disk.ReplacePaths).To(Equal([]claim.Path{{"triggers_replace"}}))
	g.Expect([]bool{disk.Forces(claim.Path{"triggers_replace", "0"}), disk.Forces(claim.Path{"id"})}).To(Equal([]bool{true, false}))
	g.Expect(disk.Before.At(tfplan.Step{Key: "triggers_replace"}).JSON).To(Equal("zone-a"))
	g.Expect(disk.After.At(tfplan.Step{Key: "id"}).Unknown.Whole()).To(BeTrue())
}

func TestActions(t *testing.T) {
	for name, tc := range map[string]struct {
		resource string
		want     tfplan.Action
		counts   tfplan.Counts
	}{
		"DeleteFirst":      {`"change": {"actions": ["delete", "create"]}`, tfplan.Replace, tfplan.Counts{Add: 1, Destroy: 1}},
		"CreateFirst":      {`"change": {"actions": ["create", "delete"]}`, tfplan.Replace, tfplan.Counts{Add: 1, Destroy: 1}},
		"Delete":           {`"change": {"actions": ["delete"]}`, tfplan.Delete, tfplan.Counts{Destroy: 1}},
		"Forget":           {`"change": {"actions": ["forget"]}`, tfplan.Forget, tfplan.Counts{}},
		"Import":           {`"change": {"actions": ["no-op"], "importing": {"id": "x"}}`, tfplan.Import, tfplan.Counts{Import: 1}},
		"ImportAndUpdate":  {`"change": {"actions": ["update"], "importing": {"id": "x"}}`, tfplan.Update, tfplan.Counts{Change: 1, Import: 1}},
		"Move":             {`"previous_address": "z", "change": {"actions": ["no-op"]}`, tfplan.Move, tfplan.Counts{}},
		"Unlisted":         {`"change": {"actions": ["create", "forget"]}`, "create forget", tfplan.Counts{Add: 1}},
		"UnlistedDestroys": {`"change": {"actions": ["update", "delete"]}`, "update delete", tfplan.Counts{Destroy: 1}},
		"None":             {resource: `"change": {"actions": ["no-op"]}`},
		"ADataSource":      {resource: `"mode": "data", "change": {"actions": ["delete"]}`},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			p := decode(g, withFields(`"resource_changes": [{`+tc.resource+`}]`))
			g.Expect(p.Counts()).To(Equal(tc.counts))
			if tc.want == "" {
				g.Expect(p.Resources).To(BeEmpty())
				return
			}
			g.Expect(p.Resources).To(ConsistOf(HaveField("Action", tc.want)))
		})
	}
}

func TestWhatTheCloudHasLostIsToldFromWhatIsNew(t *testing.T) {
	g := NewWithT(t)
	p := decode(g, withFields(`
		"resource_drift": [{"address": "lost", "change": {"actions": ["delete"]}}, {"address": "edited", "change": {"actions": ["update"]}}],
		"resource_changes": [
			{"address": "lost", "change": {"actions": ["create"]}}, {"address": "edited", "change": {"actions": ["update"]}},
			{"address": "new", "change": {"actions": ["create"]}}]`))
	g.Expect(p.Drift).To(HaveExactElements(HaveField("Action", tfplan.Delete), HaveField("Action", tfplan.Update)))
	g.Expect(p.Resources).To(HaveExactElements(HaveField("Lost", true), HaveField("Lost", false), HaveField("Lost", false)))
}

func TestEverySensitiveValueIsFound(t *testing.T) {
	for name, fields := range map[string]string{
		"AVariable":      `"variables": {"v": {"value": "hunter2"}}, "configuration": {"root_module": {"variables": {"v": {"sensitive": true}}}}`,
		"Unchanged":      `"resource_changes": [{"change": {"actions": ["no-op"], "before": {"a": ["shown", "hunter2"]}, "before_sensitive": {"a": [false, true]}}}]`,
		"ADataSource":    `"resource_changes": [{"mode": "data", "change": {"actions": ["read"], "after": {"a": "hunter2"}, "after_sensitive": true}}]`,
		"BeforeDrift":    `"resource_drift": [{"change": {"actions": ["delete"], "before": {"a": "hunter2", "b": "shown"}, "before_sensitive": {"a": true}}}]`,
		"AnOutput":       `"output_changes": {"o": {"actions": ["no-op"], "after": "hunter2", "after_sensitive": true}}`,
		"OneThatFollows": `"output_changes": {"o": {"actions": ["update"], "before": "known", "after": "hunter2"}, "p": {"actions": ["create"], "after": "shown"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var secrets redact.Set
			secrets.Add("known")
			decode(g, withFields(fields)).AddSensitive(&secrets)
			g.Expect(secrets.Clean("hunter2 shown")).To(Equal(redact.Mask + " shown"))
		})
	}
}

func TestADamagedPlanIsRefusedAndNotQuoted(t *testing.T) {
	for name, text := range map[string]string{
		"Empty":        `{}`,
		"Cut":          `{"format_version": "1.2", "resource_changes": [`,
		"OtherVersion": `{"format_version": "hunter2"}`,
		"NoChange":     withFields(`"resource_changes": [{"address": "a"}]`),
		"NoAction":     withFields(`"resource_changes": [{"address": "a", "change": {}}]`),
		"NullDrift":    withFields(`"resource_drift": [null]`),
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(tfplan.Decode(strings.NewReader(text))).Error().To(BeIdenticalTo(tfplan.ErrNotAPlan))
		})
	}
}

func TestPending(t *testing.T) {
	g := NewWithT(t)
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	g.Expect(w.Write(file(g, "plan.json"))).Error().NotTo(HaveOccurred())
	g.Expect(w.Close()).To(Succeed())
	zipped := b.Bytes()
	otherSum := bytes.Clone(zipped)
	otherSum[len(zipped)-8]++

	type secrets = map[string]resource.Object
	stored := func(id string, data []byte) resource.Object {
		o := resource.Object{}
		o.Set(id, "metadata", "annotations", "savedPlan")
		o.Set(base64.StdEncoding.EncodeToString(data), "data", "tfplan")
		return o
	}
	terraform := resource.Object{"metadata": map[string]any{"name": "db"}}
	terraform.Set("plan-1", "status", "plan", "pending")
	read := func(all secrets, limit int64) (*tfplan.Plan, error) {
		return tfplan.Pending(terraform, func(name string) (resource.Object, error) {
			return all[strings.TrimPrefix(name, "tfplan-default-db.json")], nil
		}, limit)
	}
	for name, tc := range map[string]struct {
		secrets secrets
		fault   string
	}{
		"Whole":       {secrets: secrets{"": stored("plan-1", zipped)}},
		"InParts":     {secrets: secrets{"-0": stored("plan-1", zipped[:99]), "-1": stored("plan-1", zipped[99:])}},
		"Missing":     {secrets{}, "there is no Secret tfplan-default-db.json"},
		"Stale":       {secrets{"": stored("plan-0", zipped)}, "not the pending one"},
		"AStalePart":  {secrets{"-0": stored("plan-1", zipped[:99]), "-1": stored("plan-0", zipped[99:])}, "not the pending one"},
		"APartIsLost": {secrets{"-0": stored("plan-1", zipped[:99])}, "damaged"},
		"AnotherSum":  {secrets{"": stored("plan-1", otherSum)}, "damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			if tc.fault != "" {
				g.Expect(read(tc.secrets, 1<<20)).Error().To(MatchError(ContainSubstring(tc.fault)))
				return
			}
			g.Expect(read(tc.secrets, 1<<20)).To(HaveField("Resources", HaveLen(6)))
		})
	}
	g.Expect(read(secrets{"": stored("plan-1", zipped)}, 1<<10)).Error().To(MatchError(ContainSubstring("larger than the limit of 1 KiB")))

	forbidden := errors.New("forbidden")
	g.Expect(tfplan.Pending(terraform, func(string) (resource.Object, error) { return nil, forbidden }, 1<<20)).Error().To(MatchError(forbidden))
}

func TestFromNothing(t *testing.T) {
	const (
		create = `{"address": "a.b", "mode": "managed", "change": {"actions": ["create"]}}`
		keep   = `{"address": "a.c", "mode": "managed", "change": {"actions": ["no-op"]}}`
		prior  = `, "prior_state": {"format_version": "1.0", "values": {"root_module": {"child_modules": [{"resources": [{"mode": "`
	)
	cases := map[string]struct {
		changes, more string
		want          bool
	}{
		"OnlyCreates":      {create, "", true},
		"HasOnlyData":      {create, prior + `data"}]}]}}}`, true},
		"ChangesNothing":   {"", "", false},
		"KeepsAnother":     {create + "," + keep, "", false},
		"TargetsTheNewOne": {create, prior + `managed"}]}]}}}`, false},
		"LostInTheCloud":   {create, `, "resource_drift": [{"address": "a.b", "change": {"actions": ["delete"]}}]`, false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			p, err := tfplan.Decode(strings.NewReader(`{"format_version": "1.2", "resource_changes": [` + tc.changes + `]` + tc.more + `}`))
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(p.FromNothing()).To(Equal(tc.want))
		})
	}
}
