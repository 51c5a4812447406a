package catalog

import (
	"regexp"
	"testing"

	"cuelang.org/go/cue/cuecontext"
	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/schema"
)

func TestWalk(t *testing.T) {
	text := &schema.Schema{Type: schema.String}
	object := func(fields map[string]*schema.Schema) *schema.Schema {
		return &schema.Schema{Type: schema.Object, Fields: fields}
	}
	choice := object(map[string]*schema.Schema{"a": text, "b": text})
	choice.Choice, choice.ChoiceRequired = []string{"a", "b"}, true

	cases := map[string]struct {
		field string
		want  *schema.Schema
	}{
		"BoundedDefault": {`x: *1 | int & >=1 & <64`, &schema.Schema{Type: schema.Integer, Default: 1.0, Min: &schema.Bound{Value: 1}, Max: &schema.Bound{Value: 64, Exclusive: true}}},
		"Enum":           {`x: *"a" | "b"`, &schema.Schema{Type: schema.String, Default: "a", Enum: []any{"a", "b"}}},
		"NamedEnum":      {`x?: #E`, &schema.Schema{Type: schema.String, Enum: []any{"p", "q"}}},
		"NarrowedEnum":   {`x?: string & ("a" | "b")`, &schema.Schema{Type: schema.String, Enum: []any{"a", "b"}}},
		"Bool":           {`x: *false | bool`, &schema.Schema{Type: schema.Boolean, Default: false}},
		"Constant":       {`x?: true`, &schema.Schema{Type: schema.Boolean, Enum: []any{true}}},
		"NoDefault":      {`x: string`, &schema.Schema{Type: schema.String, Required: true}},
		"NullDefault":    {`x: *null | string`, text},
		"Pattern":        {`x!: =~"^a" & strings.MaxRunes(3)`, &schema.Schema{Type: schema.String, Required: true, MaxLength: 3, Patterns: []*regexp.Regexp{regexp.MustCompile("^a")}}},
		"DefaultPattern": {`x: *"ab" | =~"^a"`, &schema.Schema{Type: schema.String, Default: "ab", Patterns: []*regexp.Regexp{regexp.MustCompile("^a")}}},
		"List":           {`x: [...string]`, &schema.Schema{Type: schema.Array, Elem: text, Default: []any{}}},
		"ListDefault":    {`x: *["a"] | [...string]`, &schema.Schema{Type: schema.Array, Elem: text, Default: []any{"a"}}},
		"EmptyDefault":   {`x: *[] | [...string]`, &schema.Schema{Type: schema.Array, Elem: text, Default: []any{}}},
		"DefaultLast":    {`x: [...string] | *["a"]`, &schema.Schema{Type: schema.Array, Elem: text, Default: []any{"a"}}},
		"ListLength":     {`x!: [...string] & list.MinItems(2)`, &schema.Schema{Type: schema.Array, Elem: text, MinLength: 2, Required: true}},
		"Map":            {`x?: {[string]: string}`, &schema.Schema{Type: schema.Object, Fields: map[string]*schema.Schema{}, Elem: text}},
		"TwoEnums":       {`x?: ("a" | "b" | "c") & ("b" | "c" | "d")`, &schema.Schema{Type: schema.String, Enum: []any{"b", "c"}}},
		"NarrowedLater":  {`x: *1 | int & <=4, x: !=2`, &schema.Schema{Type: schema.Integer, Default: 1.0, Max: &schema.Bound{Value: 4}, Unread: []string{"!=2"}}},
		"DefaultByLet":   {`let d = *1 | int, x: d & <=4`, &schema.Schema{Type: schema.Integer, Default: 1.0, Max: &schema.Bound{Value: 4}, Unread: []string{"*1 | int"}}},
		"MapDefault":     {`x: *{k: "v"} | {[string]: string}`, &schema.Schema{Type: schema.Object, Fields: map[string]*schema.Schema{}, Elem: text, Default: map[string]any{"k": "v"}}},
		"Open":           {`x?: {...}`, &schema.Schema{Type: schema.Object, Fields: map[string]*schema.Schema{}, Elem: &schema.Schema{}}},
		"Any":            {`x?: _`, &schema.Schema{}},
		"IntOrString":    {`x?: int | string`, &schema.Schema{Type: schema.IntOrString}},
		"Choice":         {`x?: {a?: string @oneOf(), b?: string @oneOf()}`, choice},
		"NamedChoice":    {`x?: #C`, choice},
		"Attributes":     {"// Doc.\nx?: [...string] @var(y) @format(name)", &schema.Schema{Type: schema.Array, Description: "Doc.", Var: "y", Elem: &schema.Schema{Type: schema.String, Format: "name"}}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			v := cuecontext.New().CompileString("import (\"list\", \"strings\")\n_use: [list.Sum([]), strings.ToLower(\"\")]\n" +
				"#E: \"p\" | \"q\"\n#B: a?: string @oneOf()\n#C: {\n#B\nb?: string @oneOf()}\n#P: {\n" + tc.field + "\n}")
			g.Expect(v.Err()).NotTo(HaveOccurred())
			s, err := walk(v.LookupPath(definition("P")), 0)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(s.Fields["x"]).To(Equal(tc.want))
		})
	}
}
