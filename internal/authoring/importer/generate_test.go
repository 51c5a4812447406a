package importer

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	. "github.com/onsi/gomega"
)

func moduleOf(source string) (*Module, error) {
	return readModule(fstest.MapFS{"main.tf": {Data: []byte(source)}}, ".")
}

func typeOf(g Gomega, source string) (cue.Value, []Note) {
	m, err := moduleOf(source)
	g.Expect(err).NotTo(HaveOccurred())
	text, notes, err := generate(m, "p", "list", nil)
	g.Expect(err).NotTo(HaveOccurred())
	v := cuecontext.New().CompileBytes(text)
	g.Expect(v.Validate()).To(Succeed(), "%s", text)
	return v.LookupPath(cue.ParsePath("types.list")), notes
}

const (
	pair    = "object({a = optional(string), b = optional(number)})"
	skipped = "this validation is left"
)

var validationCases = map[string]struct {
	typ, condition string
	pass, fail     []string
	note           string
}{
	"an enum":            {"string", `contains(["a", "b", null], var.x)`, []string{`"a"`, `"b"`}, []string{`"c"`}, ""},
	"alternatives":       {"string", `var.x == null || (var.x == "a" || "b" == var.x)`, []string{`"a"`, `"b"`}, []string{`"c"`}, ""},
	"two enums":          {"string", `contains(["a", "b"], var.x) && contains(["b", "c"], var.x)`, []string{`"b"`}, []string{`"a"`, `"c"`}, ""},
	"an enum and length": {"string", `contains(["a", "bb"], var.x) && length(var.x) > 1`, []string{`"bb"`}, []string{`"a"`, `"cc"`}, ""},
	"a range":            {"number", `-5 < var.x && var.x < -0.5`, []string{"-4.9", "-1"}, []string{"-5", "-0.5"}, ""},
	"an integer":         {"number", `var.x != null ? floor(var.x) == var.x : true`, []string{"2"}, []string{"2.5"}, ""},
	"two patterns": {
		"string", `can(regex("^\\d\\(", var.x)) && length(regexall("\"$", var.x)) > 0`,
		[]string{`"1(\""`}, []string{`"1("`, `"(\""`}, "",
	},
	"a length":         {"string", `length(var.x) >= 2 && length(var.x) < 4`, []string{`"éé"`, `"ééé"`}, []string{`"é"`, `"aaaa"`}, ""},
	"not empty":        {"string", `var.x != ""`, []string{`"a"`}, []string{`""`}, ""},
	"a list's length":  {"list(bool)", `length(var.x) == 1`, []string{"[true]"}, []string{"[]", "[true, true]"}, ""},
	"a list's items":   {"list(string)", `alltrue([for s in var.x : s == "a" || s == "b"])`, []string{`["a", "b"]`}, []string{`["c"]`}, ""},
	"a map's values":   {"map(number)", `alltrue([for k, v in var.x : v > 0 if v != null])`, []string{`{a_b: 1}`}, []string{`{a: 0}`}, ""},
	"an attribute":     {pair, `var.x == null || var.x.b == null || var.x.b > 1`, []string{`{}`, `{b: 2}`}, []string{`{b: 1}`}, ""},
	"a tuple":          {"tuple([string, number])", `length(var.x) > 0`, []string{`["a", 1]`}, []string{`["a"]`}, "is a tuple"},
	"half understood":  {"string", `var.x != "" && lower(var.x) == var.x`, []string{`"A"`}, []string{`""`}, "part of this validation"},
	"a contradiction":  {"number", `var.x > 2 && var.x < 1`, []string{"0"}, nil, "no value passes"},
	"a negation":       {"string", `!contains(["a"], var.x)`, []string{`"b"`}, nil, skipped},
	"either of two":    {"number", `var.x < 1 || var.x > 5`, []string{"0", "6"}, nil, skipped},
	"a sibling's null": {pair, `var.x.a == null || var.x.b > 1`, []string{`{b: 0}`}, nil, skipped},
	"a filtered loop":  {"list(" + pair + ")", `alltrue([for p in var.x : p.b > 1 if p.a == "k"])`, []string{`[{a: "j", b: 0}]`}, nil, skipped},
	"a map's keys":     {"map(string)", `alltrue([for k, v in var.x : k == "a"])`, []string{`{a: "b"}`}, nil, skipped},
	"another variable": {"number", `var.y > 1`, []string{"0"}, nil, skipped},
	"numbers in a set": {"number", `contains([1, 3], var.x)`, []string{"1", "3"}, nil, skipped},
}

func validated(typ, condition string) string {
	return fmt.Sprintf("variable \"x\" {\ntype = %s\nvalidation {\ncondition = %s\n}\n}\n", typ, condition)
}

func TestValidations(t *testing.T) {
	for name, tc := range validationCases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			typ, notes := typeOf(g, validated(tc.typ, tc.condition))
			for _, value := range tc.pass {
				g.Expect(resolve(typ, "x: "+value)).Error().NotTo(HaveOccurred(), value)
			}
			for _, value := range tc.fail {
				_, err := resolve(typ, "x: "+value)
				g.Expect(err).To(HaveOccurred(), value)
			}
			if tc.note == "" {
				g.Expect(notes).To(BeEmpty())
				return
			}
			g.Expect(notes).To(ConsistOf(HaveField("Message", ContainSubstring(tc.note))))
		})
	}
}

func TestDefaults(t *testing.T) {
	cases := map[string]struct{ body, given, want string }{
		"a converted scalar":         {"type = string\ndefault = 5", `{}`, `{"x": "5"}`},
		"an untyped list":            {`default = ["a", 0.1]`, `{}`, `{"x": ["a", 0.1]}`},
		"text that looks like CUE":   {`default = "\\(a) \"b\"\n"`, `{}`, `{"x": "\\(a) \"b\"\n"}`},
		"a list is replaced":         {"type = list\ndefault = [\"a\"]", `x: []`, `{"x": []}`},
		"a map is not merged":        {"type = map\ndefault = {a = 1, b = 2}", `x: a: 1`, `{"x": {"a": 1}}`},
		"null sends nothing":         {"type = bool\ndefault = null", `{}`, `{}`},
		"an attribute's default":     {"type = map(object({a_b = optional(list(number), [1])}))", `x: k_k: {}`, `{"x": {"k_k": {"aB": [1]}}}`},
		"a sensitive attribute's":    {"sensitive = true\ntype = object({a = optional(string, \"s\")})", `x: {}`, `{"x": {}}`},
		"one that fails validation":  {"type = number\ndefault = 0\nvalidation {\ncondition = var.x > 0\n}", `{}`, `{}`},
		"one that JSON cannot hold":  {"default = 1e400", `{}`, `{}`},
		"one in a list with a bound": {"type = list(string)\ndefault = [\"a\"]\nvalidation {\ncondition = length(var.x) > 0\n}", `{}`, `{"x": ["a"]}`},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			typ, _ := typeOf(g, "variable \"x\" {\n"+tc.body+"\n}")
			g.Expect(resolve(typ, tc.given)).To(MatchJSON(tc.want))
		})
	}
}

// variablesOf returns the variable that each parameter maps back to.
func variablesOf(g Gomega, params cue.Value) map[string]string {
	fields, err := params.Fields(cue.Optional(true))
	g.Expect(err).NotTo(HaveOccurred())
	variables := map[string]string{}
	for fields.Next() {
		attribute := fields.Value().Attribute("var")
		variables[fields.Selector().Unquoted()] = strings.Trim(attribute.Contents(), `"`)
	}
	return variables
}

func TestNamesMapBack(t *testing.T) {
	g := NewWithT(t)
	want := map[string]string{
		"vpcId": "vpc_id", "kmsKeyId": "KMS_KEY_ID", "dashedName": "dashed-name", "hidden": "_hidden", "1st": "_1st", "größe": "größe", "a·b": "a·b",
		"__":     "__",
		"fooBar": "fooBar", "foo_bar": "foo_bar", "foo-bar": "foo-bar", "_a_b": "_a_b", "a_b": "a_b",
	}
	for _, word := range []string{"string", "strings", "list", "number", "for", "if", "let", "null", "true", "import", "name", "value", "types"} {
		want[word] = word
	}
	var source, attributes string
	for _, variable := range want {
		source += fmt.Sprintf("variable %q {\ntype = string\ndefault = \"d\"\nvalidation {\ncondition = length(var.%[1]s) > 0\n}\n}\n", variable)
		source += fmt.Sprintf("output %q {}\n", variable)
		attributes += ", " + variable + " = optional(string)"
	}
	typ, _ := typeOf(g, source)
	g.Expect(variablesOf(g, typ.LookupPath(cue.ParsePath("#params")))).To(Equal(want))
	for name, variable := range want {
		g.Expect(typ.LookupPath(cue.MakePath(cue.Str("outputs"), cue.Str(name), cue.Str("name"))).String()).To(Equal(variable))
		g.Expect(resolve(typ, fmt.Sprintf("%q: \"other\"", name))).To(ContainSubstring(`"other"`))
	}

	want["first"] = "first"
	typ, _ = typeOf(g, "variable \"x\" {\ntype = object({first = bool"+attributes+"})\n}")
	g.Expect(variablesOf(g, typ.LookupPath(cue.MakePath(cue.Def("params"), cue.Str("x").Required())))).To(Equal(want))
}

func TestNamesMapBackInsideAListWithADefault(t *testing.T) {
	g := NewWithT(t)
	typ, _ := typeOf(g, `variable "x" { type = object({rules = optional(list(object({from_port = number})), [])}) }`)
	rule := typ.LookupPath(cue.MakePath(cue.Def("params"), cue.Str("x").Required(), cue.Str("rules")))
	_, conjuncts := rule.Expr()
	g.Expect(variablesOf(g, conjuncts[0].LookupPath(cue.MakePath(cue.AnyIndex)))).To(Equal(map[string]string{"fromPort": "from_port"}))
	g.Expect(resolve(typ, `x: rules: [{fromPort: 1}]`)).To(MatchJSON(`{"x": {"rules": [{"fromPort": 1}]}}`))
}

// FuzzGenerate checks that any module with valid types gives valid CUE, in which each variable is one parameter
// and only the required ones need a value.
func FuzzGenerate(f *testing.F) {
	seed, err := os.ReadFile("testdata/redis/variables.tf")
	NewWithT(f).Expect(err).NotTo(HaveOccurred())
	f.Add(string(seed))
	f.Add("output \"a_b\" {\ndescription = \"x\\r\\u0000\\ufeff\"\n}")
	for _, tc := range validationCases {
		f.Add(validated(tc.typ, tc.condition))
	}
	// HCL itself takes minutes to print such a number.
	hugeExponent := regexp.MustCompile(`[eE][-+]?\d{4}`)

	f.Fuzz(func(t *testing.T, source string) {
		if hugeExponent.MatchString(source) {
			return
		}
		m, err := moduleOf(source)
		if err != nil {
			return
		}
		var variables []string
		required := false
		for _, v := range m.Variables {
			if _, err := newField(v, v.Name); err != nil {
				return
			}
			variables, required = append(variables, v.Name), required || v.Required
		}
		g := NewWithT(t)
		typ, _ := typeOf(g, source)
		g.Expect(variablesOf(g, typ.LookupPath(cue.ParsePath("#params")))).To(ConsistOf(variables))
		_, err = resolve(typ, "{}")
		g.Expect(err != nil).To(Equal(required), "with no parameters: %v", err)
	})
}
