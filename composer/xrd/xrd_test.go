package xrd_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/xrd"
)

func generated(g Gomega) *structural.Structural {
	c, err := catalog.Builtin()
	g.Expect(err).NotTo(HaveOccurred())
	return generatedFor(g, c)
}

func generatedFor(g Gomega, c *catalog.Catalog) *structural.Structural {
	text, err := json.Marshal(xrd.Generate(c).List("spec", "versions")[0].Get("schema", "openAPIV3Schema"))
	g.Expect(err).NotTo(HaveOccurred())
	var external extv1.JSONSchemaProps
	var internal apiextensions.JSONSchemaProps
	g.Expect(json.Unmarshal(text, &external)).To(Succeed())
	g.Expect(extv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external, &internal, nil)).To(Succeed())
	s, err := structural.NewStructural(&internal)
	g.Expect(err).NotTo(HaveOccurred())
	return s
}

// expectKept checks an object with the API server's own pruning and validation.
func expectKept(g Gomega, s *structural.Structural, o map[string]any) {
	g.Expect(pruning.PruneWithOptions(o, s, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})).To(BeEmpty())
	g.Expect(validate.NewSchemaValidator(s.ToKubeOpenAPI(), nil, "", strfmt.Default).Validate(o).Errors).To(BeEmpty())
}

func TestTheSchemaIsStructuralDescribedAndHasNoDefaults(t *testing.T) {
	g := NewWithT(t)
	s := generated(g)
	g.Expect(structural.ValidateStructural(nil, s)).To(BeEmpty())
	(&structural.Visitor{Structural: func(s *structural.Structural) bool {
		g.Expect(s.Default.Object).To(BeNil())
		for name, field := range s.Properties {
			g.Expect(field.Description).NotTo(BeEmpty(), name)
		}
		return false
	}}).Visit(s)
}

func TestTheExamplesAreKeptWhole(t *testing.T) {
	g := NewWithT(t)
	builtin := generated(g)
	files, err := filepath.Glob("../../examples/*/claim.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(files).NotTo(BeEmpty())
	for _, file := range files {
		text, err := os.ReadFile(file)
		g.Expect(err).NotTo(HaveOccurred())
		docs, err := claim.Read(file, strings.NewReader(string(text)))
		g.Expect(err).NotTo(HaveOccurred())
		s, dir := builtin, filepath.Join(filepath.Dir(file), "catalog")
		if _, err := os.Stat(dir); err == nil {
			files, err := catalog.ReadFiles(os.DirFS(dir))
			g.Expect(err).NotTo(HaveOccurred())
			own, err := catalog.Load(files)
			g.Expect(err).NotTo(HaveOccurred())
			s = generatedFor(g, own)
		}
		expectKept(g, s, map[string]any{"spec": docs[0].Spec})
	}
}

// fill gives every field of v a value.
func fill(v reflect.Value) {
	switch {
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes([]byte(`["a"]`))
	case v.Kind() == reflect.String:
		v.SetString("a")
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.Int64:
		v.SetInt(1)
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case v.Kind() == reflect.Map:
		value := reflect.New(v.Type().Elem()).Elem()
		fill(value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("a"), value)
	default:
		for _, field := range v.Fields() {
			fill(field)
		}
	}
}

func TestEveryFieldOfTheStatusIsKept(t *testing.T) {
	g := NewWithT(t)
	var status claim.Status
	fill(reflect.ValueOf(&status).Elem())
	expectKept(g, generated(g), map[string]any{"status": status.Object()})
}

func TestAFieldThatTheCatalogNoLongerHasIsKeptAndRefused(t *testing.T) {
	for path, spec := range map[string]string{
		"spec.infra.db.postgres.diskGb": `{"infra": {"db": {"postgres": {"subnetIds": ["a", "b"], "diskGb": 500}}}}`,
		"spec.infra.db.tier":            `{"infra": {"db": {"bucket": {}, "tier": "gold"}}}`,
		"spec.app.team":                 `{"app": {"image": "x", "team": "a"}}`,
		"spec.app.rollout.canary[0].at": `{"app": {"image": "x", "rollout": {"canary": [{"percent": 5, "at": 1}]}}}`,
		"spec.extras":                   `{"extras": {"a": 1}}`,
	} {
		t.Run(path, func(t *testing.T) {
			g := NewWithT(t)
			c, err := catalog.Builtin()
			g.Expect(err).NotTo(HaveOccurred())
			stored := claim.Claim{Name: "shop", Namespace: "ns"}
			g.Expect(json.Unmarshal([]byte(spec), &stored.Spec)).To(Succeed())
			expectKept(g, generatedFor(g, c), map[string]any{"spec": stored.Spec})
			g.Expect(expand.Claim(c, stored, "")).Error().To(MatchError(ContainSubstring(path + ": unknown field")))
		})
	}
}
