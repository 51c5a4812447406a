package composer_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

const password = "hunter2hunter2"

// moduleGives sets some outputs of every module. The others are their own names.
func (w *world) moduleGives(outputs map[string]any) {
	w.Output = func(_ resource.Object, name string, _ bool) any {
		if v, ok := outputs[name]; ok {
			return v
		}
		return name
	}
}

func TestAPasswordInsideASensitiveValueIsMaskedInTheStatus(t *testing.T) {
	for name, sensitive := range map[string]any{
		"AURL":       "postgres://app:" + password + "@db/app",
		"JSONText":   `{"password": "` + password + `"}`,
		"AJSONValue": map[string]any{"password": password},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.moduleGives(map[string]any{"password": sensitive})
			w.apply("infra: {" + database + "}")

			db := w.object("infra.db")
			w.setStatus(db, simulate.With(db.Map("status"), []any{map[string]any{
				"type": "Ready", "status": "False", "reason": "TFExecApplyFailed", "message": "Error: cannot log in with " + password,
				"observedGeneration": float64(db.Generation()),
			}}, "conditions"))
			status := w.reconcile().Response.Status
			w.Expect(status).To(say("cannot log in with (sensitive)"))
			w.Expect(asJSON(status)).NotTo(ContainSubstring(password))
		})
	}
}

func TestASecretThatAModuleEchoesInAPlainOutputIsMasked(t *testing.T) {
	for name, tc := range map[string]struct {
		outputs         map[string]any
		key, name, want string
	}{
		"ItsOwn":       {map[string]any{"host": "app:" + password + "@db"}, "db", "host", `"app:(sensitive)@db"`},
		"InAList":      {map[string]any{"host": []any{"db", password}}, "db", "host", `["db","(sensitive)"]`},
		"AnotherNodes": {map[string]any{"arn": "arn:" + password}, "assets", "arn", `"arn:(sensitive)"`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			tc.outputs["password"] = "postgres://app:" + password + "@db/app"
			w.moduleGives(tc.outputs)
			status := w.apply("infra: {assets: {" + plain + "}, " + database + "}")
			w.Expect(status).To(beIn(claim.Ready))
			w.Expect(string(status.Outputs[tc.key][tc.name])).To(Equal(tc.want))
			w.Expect(string(status.Outputs["db"]["port"])).To(Equal(`"port"`))
			w.Expect(asJSON(status)).NotTo(ContainSubstring(password))
		})
	}
}

func TestAnOutputThatRepeatsASecretIsSensitive(t *testing.T) {
	const echo = "app:" + password + "@db"
	for name, infra := range map[string]string{
		"Own":    "infra: {" + database + "}",
		"Shared": "infra: {db: {ref: {claim: owner, key: db, type: postgres}}}",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.moduleGives(map[string]any{"password": password, "host": echo})
			w.put("owner", "infra: {db: {postgres: {subnetIds: [a, b]}, shareWith: [shop]}}")
			w.Expect(w.apply("app: {image: 'web:1', env: {A: $(infra.db.host)}}, " + infra)).To(beIn(claim.Ready))
			w.Expect(w.env("A")).To(Equal(echo), "and not the mask")

			status := w.apply("app: {image: 'web:1', args: [$(infra.db.host)]}, " + infra)
			w.Expect(status.Node("app")).To(And(HaveField("Reason", "SensitiveOutput"), say(`"host"`)))
			w.Expect(asJSON(w.List("Deployment")) + asJSON(w.List(claim.Kind))).NotTo(ContainSubstring(password))
		})
	}
}

func TestAnOutputThatIsAlsoPartOfASensitiveMapStaysPlain(t *testing.T) {
	w := newWorld(t)
	w.moduleGives(map[string]any{"login": map[string]any{"host": "db.internal", "password": password}, "host": "db.internal"})
	const module = "db: {module: {source: modules, path: db, outputs: {login: {sensitive: true}, host: {}}}}"
	w.Expect(w.apply("app: {image: 'web:1', args: [$(infra.db.host)]}, infra: {" + module + "}")).To(beIn(claim.Ready))
}
