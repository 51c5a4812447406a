package fielddiff_test

import (
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/internal/preview/fielddiff"
)

func TestCompare(t *testing.T) {
	cases := map[string]struct {
		from, to string
		want     [][3]string
	}{
		"a leaf":               {`{"a": {"b": 1, "c": 1}}`, `{"a": {"b": "1", "c": 1}}`, [][3]string{{"a.b", `1`, `"1"`}}},
		"added and removed":    {`{"a": ""}`, `{"b": {"c": false}}`, [][3]string{{"a", `""`, ""}, {"b.c", "", "false"}}},
		"a list of values":     {`{"a": [1, 2]}`, `{"a": [2, null]}`, [][3]string{{"a", "[1, 2]", "[2, null]"}}},
		"a list by index":      {`{"a": [{"x": 1}]}`, `{"a": [{"x": 1}, {"x": 2}]}`, [][3]string{{"a[1].x", "", "2"}}},
		"a list by name":       {`[{"name": "b", "value": 1}]`, `[{"name": "a", "value": 0}, {"name": "b", "value": 1}]`, [][3]string{{"a", "", "0"}}},
		"a name that is twice": {`[{"name": "a", "x": 1}, {"name": "a"}]`, `[{"name": "a", "x": 2}, {"name": "a"}]`, [][3]string{{"[0].x", "1", "2"}}},
		"a new order":          {`{"a": [{"name": "x"}, {"name": "y"}]}`, `{"a": [{"name": "y"}, {"name": "x"}]}`, [][3]string{{"a", `["x", "y"]`, `["y", "x"]`}}},
		"an insertion":         {`[{"x": 1}, {"x": 2}]`, `[{"x": 0}, {"x": 1}, {"x": 3}]`, [][3]string{{"[0].x", "", "0"}, {"[2].x", "2", "3"}}},
		"a removal":            {`[{"x": 1}, {"x": 2}]`, `[{"x": 2}]`, [][3]string{{"[0].x", "1", ""}}},
		"an order and a value": {`[{"name": "x", "value": 1}, {"name": "y"}]`, `[{"name": "y"}, {"name": "x", "value": 2}]`, [][3]string{{"x", "1", "2"}, {"", `["x", "y"]`, `["y", "x"]`}}},
		"a long key":           {`{}`, `{"` + strings.Repeat("k", 90) + `": 1}`, [][3]string{{strings.Repeat("k", 90), "", "1"}}},
		"an empty object":      {`{}`, `{"emptyDir": {}}`, [][3]string{{"emptyDir", "", "{}"}}},
		"an empty list":        {`{"a": null}`, `{"a": []}`, nil},
		"another type":         {`{"a": {"b": 1}}`, `{"a": 1}`, [][3]string{{"a", `{"b": 1}`, "1"}}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var from, to any
			g.Expect(json.Unmarshal([]byte(tc.from), &from)).To(Succeed())
			g.Expect(json.Unmarshal([]byte(tc.to), &to)).To(Succeed())
			var got [][3]string
			for _, f := range fielddiff.Compare(from, to) {
				got = append(got, [3]string{f.Path, f.From, f.To})
			}
			g.Expect(got).To(Equal(tc.want))
		})
	}
}

func TestAHiddenValueIsComparedAndCoversItsCounterpart(t *testing.T) {
	g := NewWithT(t)
	hidden := []fielddiff.Field{{From: "(sensitive)", To: "(sensitive)"}}
	g.Expect(fielddiff.Compare(fielddiff.Hide("a"), fielddiff.Hide("a"))).To(BeEmpty())
	g.Expect(fielddiff.Compare(fielddiff.Hide("a"), fielddiff.Hide("b"))).To(Equal(hidden))
	g.Expect(fielddiff.Compare("a", fielddiff.Hide("b"))).To(Equal(hidden))
	g.Expect(fielddiff.Compare(fielddiff.Hide("a"), map[string]any{"b": "c"})).To(Equal(hidden))
	g.Expect(fielddiff.Compare([]any{fielddiff.Hide("a")}, nil)).To(Equal([]fielddiff.Field{{From: "[(sensitive)]"}}))
}

func TestTextStaysText(t *testing.T) {
	var inner, page fielddiff.Page
	inner.Line("%s", "```\n\x1b[2J")
	page.Folded("Details", false, &inner)
	NewWithT(t).Expect(page.String()).To(ContainSubstring("\n````text\n``` \\u001b[2J\n````\n"))
}

func TestALongValueIsCutToItsDifference(t *testing.T) {
	var page fielddiff.Page
	same := strings.Repeat("x", 1000)
	page.Field("", fielddiff.Field{Path: "a", From: same + "old" + same, To: same + "new" + same}, "")
	NewWithT(t).Expect(page.String()).To(MatchRegexp(`^~ a:\n +\.\.\.x{30}oldx{30}\.\.\.\n +-> \.\.\.x{30}newx{30}\.\.\.\n$`))
}

func TestAMaskInAListStillCoversItsCounterpart(t *testing.T) {
	from := []any{map[string]any{"key": "planted"}}
	to := []any{map[string]any{"key": fielddiff.Hide("other")}, map[string]any{"size": 1.0}}
	NewWithT(t).Expect(fielddiff.Compare(from, to)).To(Equal([]fielddiff.Field{{Path: "[0].key", From: "(sensitive)", To: "(sensitive)"}, {Path: "[1].size", To: "1"}}))
}

func TestLinesThatLookAlikeAreQuoted(t *testing.T) {
	var page fielddiff.Page
	page.Field("", fielddiff.Compare("a\nb\nc\n", "a \nb\r\nc\n")[0], "")
	NewWithT(t).Expect(strings.Fields(page.String())[6:]).To(Equal([]string{"-a", "-b", `+"a`, `"`, `+"b\r"`, "c"}))
}
