package importer

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/load"
	. "github.com/onsi/gomega"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// newCatalog returns options that import a scratch copy of the redis module into an empty catalog.
func newCatalog(t *testing.T) Options {
	t.Helper()
	o := Options{Module: t.TempDir(), Catalog: t.TempDir(), Name: "redis"}
	NewWithT(t).Expect(os.CopyFS(o.Module, os.DirFS("testdata/redis"))).To(Succeed())
	write(t, filepath.Join(o.Catalog, "catalog.cue"), "// A catalog.\npackage acme\n")
	return o
}

func write(t *testing.T, path, text string) {
	t.Helper()
	NewWithT(t).Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(text)
}

func edit(t *testing.T, path, from, to string) {
	t.Helper()
	text := read(t, path)
	NewWithT(t).Expect(text).To(ContainSubstring(from))
	write(t, path, strings.ReplaceAll(text, from, to))
}

func mustImport(t *testing.T, o Options) *Result {
	t.Helper()
	r, err := Import(o)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return r
}

func loadType(t *testing.T, o Options) cue.Value {
	t.Helper()
	v := cuecontext.New().BuildInstance(load.Instances(nil, &load.Config{Dir: o.Catalog})[0])
	NewWithT(t).Expect(v.Validate()).To(Succeed())
	return v.LookupPath(cue.MakePath(cue.Str("types"), cue.Str(o.Name)))
}

// resolve returns the parameters that a claim's come to, as JSON.
func resolve(typ cue.Value, given string) ([]byte, error) {
	v := typ.LookupPath(cue.ParsePath("#params")).Unify(cuecontext.New().CompileString(given))
	if err := v.Validate(cue.Concrete(true)); err != nil {
		return nil, err
	}
	return v.MarshalJSON()
}

func TestImport(t *testing.T) {
	g := NewWithT(t)
	o := newCatalog(t)
	o.Source, o.Path = "acme-modules", "cache/redis"
	r := mustImport(t, o)

	if *update {
		write(t, "testdata/redis.golden", read(t, r.Generated))
	}
	g.Expect(read(t, r.Generated)).To(Equal(read(t, "testdata/redis.golden")))
	g.Expect(read(t, r.Generated)).NotTo(ContainSubstring("planted-token"))
	g.Expect(r.Created).To(BeTrue())
	g.Expect(r.Notes).To(HaveExactElements(
		HaveField("String()", HaveSuffix("variables.tf:45:21: cidr: this validation is left to Terraform: can(cidrhost(var.cidr, 0))")),
		HaveField("String()", ContainSubstring("node_groups: its default is left to the module")),
		HaveField("String()", ContainSubstring("auth_token: its default is left to the module")),
		HaveField("String()", ContainSubstring("a claim cannot pass null")),
	))

	typ := loadType(t, o)
	g.Expect(typ.LookupPath(cue.ParsePath("module")).MarshalJSON()).To(MatchJSON(`{"source": "acme-modules", "path": "cache/redis"}`))
	g.Expect(resolve(typ, `name: "a", subnetIds: [], ingressRules: [{fromPort: 1}], tags: cost_centre: "x"`)).To(MatchJSON(`{
		"name": "a", "subnetIds": [], "memoryMb": 1024, "cidr": "10.0.0.0/16",
		"ingressRules": [{"fromPort": 1, "protocol": "tcp"}], "tags": {"cost_centre": "x"}}`))
	g.Expect(resolve(typ, `name: "a"`)).Error().To(MatchError(ContainSubstring("subnetIds")))
	g.Expect(resolve(typ, `name: "a", subnetIds: [], memory_mb: 1`)).Error().To(MatchError(ContainSubstring("not allowed")))
}

func TestAModuleWithoutVariablesTakesNoParameter(t *testing.T) {
	g := NewWithT(t)
	o := newCatalog(t)
	o.Module = t.TempDir()
	write(t, filepath.Join(o.Module, "main.tf"), `output "o" { value = 1 }`)
	mustImport(t, o)
	typ := loadType(t, o)
	g.Expect(typ.LookupPath(cue.MakePath(cue.Def("params"))).IncompleteKind()).To(Equal(cue.StructKind))
	g.Expect(resolve(typ, `{}`)).To(MatchJSON(`{}`))
	g.Expect(resolve(typ, `typo: 1`)).Error().To(HaveOccurred())
}

func TestTheAuthorsEditsSurvive(t *testing.T) {
	g := NewWithT(t)
	o := newCatalog(t)
	o.Only = []string{"memoryMb", "cidr", "engine", "tags"}
	r := mustImport(t, o)
	g.Expect(r.Notes).To(ContainElement(HaveField("String()", ContainSubstring("name: is required but left out"))))

	// The edits are the file's own examples, and one more.
	edit(t, r.Authored, "//\t", "")
	edit(t, r.Authored, "#node: _", `#node: cloudName: "abc"`+"\n"+`#defaults: engine: "valkey"`)
	edited := read(t, r.Authored)
	edit(t, filepath.Join(o.Module, "variables.tf"), "10.0.0.0/16", "10.1.0.0/16")
	edit(t, filepath.Join(o.Module, "variables.tf"), `"tags"`, `"labels"`)
	o.Only = nil
	r = mustImport(t, o)
	g.Expect(r.Created).To(BeFalse())
	g.Expect(read(t, r.Authored)).To(Equal(edited))
	g.Expect(r.Notes).To(ContainElement(HaveField("String()", MatchRegexp(`tags: is no longer a parameter; .*@renamedFrom\(tags\)`))))

	typ := loadType(t, o)
	g.Expect(resolve(typ, `{}`)).To(MatchJSON(`{"memoryMb": 2048, "cidr": "10.1.0.0/16", "engine": "valkey"}`))
	g.Expect(resolve(typ, `memoryMb: 1024, engine: "redis"`)).To(MatchJSON(`{"memoryMb": 1024, "cidr": "10.1.0.0/16", "engine": "redis"}`))
	g.Expect(resolve(typ, `memoryMb: 8193`)).Error().To(HaveOccurred())
	g.Expect(resolve(typ, `memoryMb: 0`)).Error().To(HaveOccurred())
	g.Expect(typ.LookupPath(cue.ParsePath("vars.name")).String()).To(Equal("abc"))

	o.Only = []string{"*"}
	g.Expect(read(t, mustImport(t, o).Generated)).To(ContainSubstring("@var(labels)"))
}

func TestAnEditToTheGeneratedFileIsNotLost(t *testing.T) {
	g := NewWithT(t)
	o := newCatalog(t)
	r := mustImport(t, o)
	fresh := read(t, r.Generated)

	edit(t, r.Generated, "\t", "  ")
	edit(t, r.Generated, "\n", "\r\n")
	mustImport(t, o)

	edit(t, r.Generated, "1024", "512")
	edited := read(t, r.Generated)
	g.Expect(Import(o)).Error().To(MatchError(ErrEdited))
	g.Expect(read(t, r.Generated)).To(Equal(edited))

	o.Force = true
	r = mustImport(t, o)
	g.Expect(read(t, r.Backup)).To(Equal(edited))
	g.Expect(read(t, r.Generated)).To(Equal(fresh))
}

func TestBadInputWritesNothing(t *testing.T) {
	cases := map[string]struct {
		change     func(*Options)
		file, want string
	}{
		"a name that is a path":  {change: func(o *Options) { o.Name = "../x" }, want: "use camelCase"},
		"an unknown variable":    {change: func(o *Options) { o.Only = []string{"nick"} }, want: `no variable "nick"; it has auth_token, `},
		"no module":              {change: func(o *Options) { o.Module = o.Catalog }, want: "no .tf files"},
		"no catalog":             {change: func(o *Options) { o.Catalog = o.Module }, want: "purlin catalog init"},
		"invalid bytes":          {file: "variable \"x\xc4\" {}", want: "x.tf: the file is not valid UTF-8"},
		"bad syntax":             {file: `variable "x" {`, want: "x.tf:1:14: Unclosed configuration block"},
		"a second declaration":   {file: `variable "name" {}`, want: `variable "name" is already declared at `},
		"a bad variable name":    {file: `variable "a) b" {}`, want: "not a valid variable name"},
		"an unknown type":        {file: `variable "x" { type = text }`, want: "x.tf:1:23: Invalid type"},
		"a default of no fit":    {file: "variable \"x\" {\ntype = bool\ndefault = []\n}", want: "does not fit its type"},
		"an unclear sensitivity": {file: `variable "x" { sensitive = "yes" }`, want: "x.tf:1:16: sensitive: "},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			o := newCatalog(t)
			catalog := o.Catalog
			write(t, filepath.Join(o.Module, "x.tf"), tc.file)
			if tc.change != nil {
				tc.change(&o)
			}
			g.Expect(Import(o)).Error().To(MatchError(ContainSubstring(tc.want)))
			g.Expect(os.ReadDir(catalog)).To(HaveLen(1))
		})
	}
}

func TestReadModuleLoadsWhatOpenTofuWould(t *testing.T) {
	g := NewWithT(t)
	dir := t.TempDir()
	for name, text := range map[string]string{
		"a_override.tf": "variable \"json\" { default = 1 }\noutput \"o\" { sensitive = true }",
		"b.tf.json":     `{"variable": {"json": {"type": "number", "sensitive": true}}}`,
		"c.tf":          `variable "shadowed" {}`,
		"c.tofu":        "variable \"tofu\" {}\noutput \"o\" { value = 1 }",
		".hidden.tf":    `variable "hidden" {}`,
	} {
		write(t, filepath.Join(dir, name), text)
	}
	m, err := ReadModule(dir)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(m.Variables).To(HaveExactElements(
		And(HaveField("Name", "json"), HaveField("Required", false), HaveField("Sensitive", true)),
		And(HaveField("Name", "tofu"), HaveField("Required", true), HaveField("Sensitive", false)),
	))
	g.Expect(m.Outputs).To(HaveExactElements(And(HaveField("Name", "o"), HaveField("Sensitive", true))))
}
