package claim_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"github.com/purlin-dev/purlin/composer/claim"
)

const (
	header = "apiVersion: platform.purlin.dev/v1alpha1\nkind: AppWithInfra\nmetadata: {name: a, namespace: b}\n"
	clean  = header + "spec:\n  app:\n    replicas: 2\n    env:\n      CITY: Zürich/😀\n      TEXT: |\n        one\n        two\n"
)

func utf16(order unicode.Endianness, bom unicode.BOMPolicy) string {
	text, _ := unicode.UTF16(order, bom).NewEncoder().String(clean)
	return text
}

func indented(text string) string { return strings.ReplaceAll(text, "\n", "\n  ") }

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := claim.Claim{Name: "a", Namespace: "b", Spec: map[string]any{
		"app": map[string]any{"replicas": 2.0, "env": map[string]any{"CITY": "Zürich/😀", "TEXT": "one\ntwo\n"}},
	}}
	cases := map[string]string{
		"Clean":          clean,
		"CRLF":           strings.ReplaceAll(clean, "\n", "\r\n"),
		"ByteOrderMark":  "\ufeff" + clean,
		"JoinedFiles":    "\ufeffkind: Other\n---\n\ufeff" + clean,
		"UTF16LE":        utf16(unicode.LittleEndian, unicode.UseBOM),
		"UTF16BE":        utf16(unicode.BigEndian, unicode.UseBOM),
		"EmptyDocuments": "---\n# Nothing.\n---\n" + clean + "---\n",
		"OtherKinds":     "kind: ConfigMap\ndata: {a: 1, a: 2}\n---\n- a list\n---\n" + clean,
		"List":           "apiVersion: v1\nkind: List\nitems:\n- " + indented(clean),
		"ListOfLists":    "kind: List\nitems:\n- kind: List\n  items:\n  - " + indented(indented(clean)),
		"TypedList":      "apiVersion: platform.purlin.dev/v1alpha1\nkind: AppWithInfraList\nitems:\n- " + indented(strings.SplitAfterN(clean, "\n", 3)[2]),
		"MergedKind":     "kind: List\nx: &type {apiVersion: platform.purlin.dev/v1alpha1, kind: AppWithInfra}\nitems:\n- <<: *type\n  " + indented(strings.SplitAfterN(clean, "\n", 3)[2]),
		"MergeLast":      header + "status: {x: &env {CITY: Zürich/😀}}\nspec: {app: {replicas: 2, env: {CITY: 'Zürich/😀', TEXT: \"one\\ntwo\\n\", <<: *env}}}",
		"MergeOfTwo":     header + "spec: {app: {<<: [{replicas: 2}, {replicas: 3}], env: {CITY: Zürich/😀, TEXT: \"one\\ntwo\\n\"}}}",
		"NoLastNewline":  strings.TrimSuffix(clean, "\n"),
		"JSONStream": `{"kind": "Other"} {"apiVersion": "platform.purlin.dev/v1alpha1", "kind": "AppWithInfra", "metadata": {"name": "a", "namespace": "b"},` +
			`"spec": {"app": {"replicas": 2, "env": {"CITY": "Zürich/😀", "TEXT": "one\ntwo\n"}}}}`,
		"Anchors":     header + "status: {x: &env {CITY: Zürich/😀, TEXT: other}}\nspec: {app: {replicas: 2, env: {<<: *env, TEXT: \"one\\ntwo\\n\"}}}",
		"FromKubectl": strings.Replace(clean, "name: a,", "name: a, uid: x, creationTimestamp: 2026-01-01T00:00:00Z, managedFields: [{fieldsV1: {'f:spec': {}}}],", 1) + "status: {phase: Ready}\n",
		"JSON": "{\n\t\"apiVersion\": \"platform.purlin.dev\\/v1alpha1\", \"kind\": \"AppWithInfra\",\n\t\"metadata\": {\"name\": \"a\", \"namespace\": \"b\"},\n" +
			`"spec":{"app":{"replicas":2.0,"env":{"CITY":"Z\u00fcrich\/\ud83d\ude00","TEXT":"one\ntwo\n"}}}}`,
	}
	for name, text := range cases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			docs, err := claim.Read("f", strings.NewReader(text))
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(docs).To(HaveLen(1))
			g.Expect(docs[0].Problems).To(BeEmpty())
			g.Expect(docs[0].Claim).To(Equal(want))
		})
	}
}

func aliasBomb() string {
	text := header + "spec:\n  a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 25; i++ {
		text += fmt.Sprintf("  a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	return text
}

func TestBadFilesNameTheCause(t *testing.T) {
	cases := map[string]struct{ text, want string }{
		"DuplicateKey":    {header + "spec:\n  app: {}\n  app: {}\n", "f:6:3: spec.app: is given twice, here and on line 5"},
		"NoSeparator":     {clean + clean, "put --- between documents"},
		"Tab":             {header + "spec:\n  app:\n\timage: x\n", "f:6:1: is indented with a tab"},
		"NoBreakSpace":    {header + "spec:\n\u00a0\u00a0app: {}\n", "no-break space"},
		"NoBreakAfterKey": {header + "spec:\u00a0{}\nstatus: {}\n", "f:4:6: has a no-break space"},
		"MarkdownFence":   {"```yaml\n" + clean + "```\n", "f:1:1: has a Markdown code fence"},
		"Latin1":          {header + "spec: {a: Z\xfcrich}\n", "f:4:12: is not UTF-8"},
		"MergeConflict":   {header + "spec:\n<<<<<<< HEAD\n  a: 1\n=======\n  a: 2\n>>>>>>> b\n", "f:5:1: has an unresolved merge conflict"},
		"BrokenJSON":      {"{\"kind\": \"AppWithInfra\"\n \"spec\": {}}", "f:2:2: is not valid JSON"},
		"UTF16NoMark":     {utf16(unicode.LittleEndian, unicode.IgnoreBOM), "f:1:2: has a zero byte; save the file as UTF-8, or as UTF-16 with a byte-order mark"},
		"MergeAfterKey": {header + "status: &d {deletionPolicy: Delete}\nspec:\n  db:\n    deletionPolicy: Retain\n    <<: *d\n",
			"f:8:5: spec.db.deletionPolicy: is set on line 7 and again by this <<: kubectl takes the second, Kustomize and Flux the first; move << to the top of its map"},
		"MergeOfAMerge":   {header + "status: [&a {x: 1}, &b {<<: *a}]\nspec: {x: 2, <<: [*b]}\n", "spec.x: is set on line 5 and again by this <<"},
		"TwoMerges":       {header + "spec:\n  <<: {x: 1}\n  <<: {x: 2}\n", "f:6:3: spec: has << twice, here and on line 5; write <<: [*a, *b]"},
		"MergeOfText":     {header + "spec: {<<: a}\n", "f:4:12: spec: << needs a map"},
		"AfterTheEnd":     {clean + "...\n" + clean, "f:12: is not valid YAML"},
		"OldMacLines":     {strings.ReplaceAll(clean+"---\n"+clean, "\n", "\r"), "starts a document that kubectl would ignore"},
		"OnTheSeparator":  {clean + "--- {a: 1}\n", "f:12:5: has text after ---"},
		"MarkInside":      {clean + "\ufeff---\n" + clean, "f:12:1: has a byte-order mark inside it"},
		"InALaterOne":     {"---\r\n# One.\r\n---\n---\nkind: Other\n--- # Two.\n" + header + "sepc: {}\n", "f:10:1: sepc: unknown field"},
		"TabInALaterOne":  {clean + "---\n" + header + "spec:\n\tapp: {}\n", "f:17:1: is indented with a tab"},
		"TwiceInJSON":     {"{\"kind\": \"AppWithInfra\", \"spec\": {\n\t\"é\": \"\\ud83d\\ude00\", \"é\": 2}}", "f:2:23: spec.é: is given twice"},
		"Infinite":        {header + "spec: {a: .inf}\n", `f:4:11: spec.a: is not a number that JSON can hold; write ".inf"`},
		"NullKey":         {header + "spec: {null: a}\n", `f:4:8: spec.null: YAML reads this key as null`},
		"BombInOtherKind": {"kind: Other\na: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 9999) + "]\n", "larger than the limit"},
		"IndentedJSON":    {"{\n  \"kind\": \"AppWithInfra\"\n  \"spec\": {}\n}", "f:3:3: is not valid JSON"},
		"CommentInJSON":   {"{\n  // Why.\n  \"kind\": \"AppWithInfra\"\n}", "f:2:3: has a // comment"},
		"BooleanKey":      {header + "spec: {no: x}\n", `YAML reads this key as false; write "no", in quotes`},
		"Template":        {header + "spec: {a: {{ .Values.a }}}\n", "is a template such as {{ ... }} unrendered?"},
		"Tag":             {header + "spec: {a: !Ref b}\n", "has the YAML tag !Ref"},
		"MisspeltKind":    {strings.Replace(clean, "AppWithInfra", "AppWithInfras", 1), "f:2:7: kind: must be AppWithInfra"},
		"WrongVersion":    {strings.Replace(clean, "v1alpha1", "v1", 1), "apiVersion: must be platform.purlin.dev/v1alpha1"},
		"MisspeltSpec":    {header + "sepc: {}\n", `f:4:1: sepc: unknown field; did you mean "spec"?`},
		"NoSpec":          {header + "spec:\n", "f:4:1: spec: is required"},
		"NumberAsName":    {strings.Replace(clean, "name: a", "name: 1.10", 1), `metadata.name: must be text; write "1.10", in quotes`},
		"AliasBomb":       {aliasBomb(), "larger than the limit"},
		"AliasOfItself":   {header + "spec: &a {b: *a}\n", "nest deeper than the limit"},
		"MergeOfItself":   {header + "spec: &a {<<: *a}\n", "nest deeper than the limit"},
		"Deep":            {header + "spec: " + strings.Repeat("[", 100) + strings.Repeat("]", 100), "nest deeper than the limit"},
		"HugeClaim":       {clean + "---\n" + header + "spec: {a: " + strings.Repeat("a", 3<<20) + "}", "f:16:11: is larger than the limit of 512 KiB"},
		"HugeDocument":    {clean + "---\n" + header + "spec: {a: " + strings.Repeat("a", 5<<20) + "}", "starts a document that is larger than the limit of 4 MiB"},
		"ManyValues":      {strings.Repeat("---\n"+header+"spec: ["+strings.Repeat("0,", 1990<<10)+"]\n", 8), "more values than can be read; split it"},
		"ManyInAList":     {"kind: List\nitems:\n" + strings.Repeat("- kind: a\n", 1<<20), "more values than can be read; split it"},
		"ManyInAFile":     {strings.Repeat("---\n"+header+"spec: {a: '"+strings.Repeat(",", 500<<10)+"'}\n", 4), "move it and those after it to another file"},
		"LargerThanLimit": {strings.Repeat("#", claim.MaxFileBytes+1), "f: is larger than the limit of 32 MiB"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			docs, err := claim.Read("f", strings.NewReader(tc.text))
			for _, d := range docs {
				err = errors.Join(err, d.Problems)
			}
			NewWithT(t).Expect(err).To(MatchError(ContainSubstring(tc.want)))
		})
	}
}

func TestAListMayBeLargerThanADocument(t *testing.T) {
	item := `{"apiVersion": "` + claim.APIVersion + `", "kind": "AppWithInfra", "spec": {"a": "` + strings.Repeat("x", 100<<10) + `"}}`
	for name, text := range map[string]string{
		"YAML":     "kind: List\nitems:\n" + strings.Repeat("- "+item+"\n", 50),
		"Indented": "kind: List\r\nitems: # All.\r\n\r\n" + strings.Repeat("  - "+item+"\r\n", 50),
		"JSON":     `{"kind": "List", "items": [` + strings.Repeat(item+",", 49) + item + "]}",
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(claim.Read("f", strings.NewReader(text))).To(HaveLen(50))
		})
	}
}

func TestLocate(t *testing.T) {
	g := NewWithT(t)
	docs, err := claim.Read("f", strings.NewReader(header+"spec:\n  app:\n    args: [a, 1.10]\n"))
	g.Expect(err).NotTo(HaveOccurred())
	var ps claim.Problems
	ps.Add(claim.Path{"spec", "app", "args", "1"}, "must be text"+claim.QuoteHint)
	ps.Add(claim.Path{"spec", "app", "image"}, "is required")
	g.Expect(docs[0].Locate(ps).Error()).To(Equal(
		"f:5:3: spec.app.image: is required\n" + `f:6:15: spec.app.args[1]: must be text; write "1.10", in quotes`))
}

func TestAProblemInAMergedFieldIsPlacedAtItsAnchor(t *testing.T) {
	g := NewWithT(t)
	docs, err := claim.Read("f", strings.NewReader(header+"status: &a {tag: 1.10}\nspec: {<<: *a}\n"))
	g.Expect(err).NotTo(HaveOccurred())
	var ps claim.Problems
	ps.Add(claim.Path{"spec", "tag"}, "must be text"+claim.QuoteHint)
	g.Expect(docs[0].Locate(ps).Error()).To(Equal(`f:4:18: spec.tag: must be text; write "1.10", in quotes`))
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{clean, utf16(unicode.BigEndian, unicode.UseBOM), header + "spec: &a {<<: [*a]}", `{"kind":"List","items":[{"kind":"AppWithInfra"}]}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		docs, err := claim.Read("f", strings.NewReader(text))
		if err != nil {
			g.Expect(err).To(BeAssignableToTypeOf(claim.Problems{}))
		}
		for _, d := range docs {
			_, err := json.Marshal(d.Claim)
			g.Expect(err).NotTo(HaveOccurred())
			for _, p := range d.Problems {
				g.Expect(p.Line).To(BeNumerically(">", 0), p.Message)
			}
		}
	})
}
