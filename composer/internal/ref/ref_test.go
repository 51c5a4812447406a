package ref_test

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/internal/ref"
)

func values(m map[string]string) ref.Resolver {
	return func(r ref.Ref) (ref.Value, bool) {
		v, ok := m[strings.Join(r.Path, ".")]
		return ref.Value(v), ok
	}
}

func TestFill(t *testing.T) {
	resolve := values(map[string]string{"a.text": `"p w/+@\"$(a.n)"`, "a.n": "5432", "a.list": `["x","y"]`})
	cases := map[string]struct{ text, want string }{
		"Inside":           {"h:$(a.n)/db", "h:5432/db"},
		"List":             {"$(a.list)", `["x","y"]`},
		"ValueStaysText":   {"$(a.text)", `p w/+@"$(a.n)`},
		"URLEncode":        {"$(a.text|urlencode)", "p%20w%2F%2B%40%22%24%28a.n%29"},
		"JSON":             {"$(a.text|json) $(a.list|json)", `"p w/+@\"$(a.n)" ["x","y"]`},
		"Kubernetes":       {"$(PORT) $$(PORT)", "$(PORT) $$(PORT)"},
		"Shell":            {"$(date +%s) $(./run.sh) $$ ${a.n}", "$(date +%s) $(./run.sh) $$ ${a.n}"},
		"InsideShell":      {"$(echo $(a.n))", "$(echo 5432)"},
		"Escaped":          {"$$(a.n)", "$(a.n)"},
		"DollarThenValue":  {"$$$(a.n)", "$5432"},
		"UnknownStaysOpen": {"$(b.c|json)", "$(b.c|json)"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(ref.Fill(tc.text, resolve)).To(Equal(tc.want))
			g.Expect(ref.FillJSON(string(ref.String(tc.text)), resolve)).To(MatchJSON([]byte(ref.String(tc.want))))
		})
	}
}

func TestTypedKeepsAListAList(t *testing.T) {
	g := NewWithT(t)
	const text = `{"a":"$(a.list|typed)","b":"$(b.c|typed)"}`
	g.Expect(ref.FillJSON(text, values(map[string]string{"a.list": `["x"]`}))).To(Equal(`{"a":["x"],"b":"$(b.c)"}`))
}

func FuzzParse(f *testing.F) {
	for _, s := range []string{"", "$(a.b)", "$$(a.b)$", "$$$(a.b|json)", "$($(a.b))", "$$$$(a.b)$(c.d)", "a b+c/\"\n$(", "$(a.b)(c.d)"} {
		f.Add(s, s)
	}
	f.Fuzz(func(t *testing.T, text, value string) {
		g := NewWithT(t)
		text, value = strings.ToValidUTF8(text, ""), strings.ToValidUTF8(value, "")
		g.Expect(ref.Parse(text).String()).To(Equal(text), "printing undoes parsing")
		g.Expect(ref.Fill(ref.Escape(text), nil)).To(Equal(text), "escaped text holds no reference")

		resolve := func(ref.Ref) (ref.Value, bool) { return ref.String(value), true }
		if !strings.Contains(text, "|"+ref.Typed) {
			var viaJSON string
			g.Expect(json.Unmarshal([]byte(ref.FillJSON(string(ref.String(text)), resolve)), &viaJSON)).To(Succeed())
			g.Expect(viaJSON).To(Equal(ref.Fill(text, resolve)), "no value breaks out of its string")
		}

		u, err := url.Parse(ref.Fill("x://u:$(a.b|urlencode)@h/$(a.b|urlencode)?q=$(a.b|urlencode)", resolve))
		g.Expect(err).NotTo(HaveOccurred())
		password, _ := u.User.Password()
		g.Expect([]string{password, u.Path[1:], u.Query().Get("q")}).To(HaveEach(value))
	})
}
