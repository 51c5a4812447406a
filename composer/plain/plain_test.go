package plain_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/plain"
)

type Inner struct {
	Name string `json:"name"`
	On   bool   `json:"on,omitempty"`
}

type record struct {
	V int64 `json:"v"`
	Inner
	List  []Inner           `json:"list,omitempty"`
	Texts []string          `json:"texts"`
	Map   map[string]string `json:"map,omitempty"`
	Next  *Inner            `json:"next,omitempty"`
	Own   Inner             `json:"own,omitempty"`
}

var records = plain.NewCodec[record]()

var samples = map[string]string{
	"a record":            `{"v":1,"name":"a","on":true,"list":[{"name":"b"},{"name":"c","on":false}],"texts":["x"],"map":{"b":"\"1\"","a":"\\"},"next":{"name":""}}`,
	"empty parts":         `{"list":[],"texts":[],"map":{},"next":{}}`,
	"nulls":               `{"v":null,"list":null,"map":{"a":null},"next":null}`,
	"another order":       `{"name":"a","v":1}`,
	"another case":        `{"V":1}`,
	"a field twice":       `{"next":{"name":"a"},"next":{"on":true}}`,
	"another type":        `{"v":"1","name":"a"}`,
	"numbers":             `{"a":{"b":[0,-0,7,-7,1.5,1e3,1E-7,999999999999999,1000000000000000,12345678901234567890,1e21]}}`,
	"a leading zero":      `{"v":01}`,
	"a number too large":  `{"a":{"b":[1e999]}}`,
	"a number of Go's":    `{"a":{"b":[0x1p2]}}`,
	"escapes":             `{"name":"\n\t\b\f\/\u00e9\ud83d\ude00\ud83d \u2028 é <&> \u007f \u0000","a":{"b":{"\n":"\\\""}}}`,
	"bad UTF-8":           "{\"a\":{\"b\":[\"\xff\"]}}",
	"a control character": "{\"a\":{\"b\":[\"\x01\"]}}",
	"a bad escape":        `{"a":{"b":["\x"]}}`,
	"an open string":      `{"name":"a\`,
	"white space":         `{"a": {"b": [1 , true ]}} `,
	"a last comma":        `{"a":{"b":[1,]}}`,
	"a first comma":       `{,"v":1}`,
	"no comma":            `{"a":{"b":[[][]]}}`,
	"crossed brackets":    `{"a":{"b":[}]}`,
	"more after the end":  `{}{}`,
	"a list":              `[]`,
	"null":                `null`,
	"nothing":             ``,
	"deep nesting":        `{"a":{"b":` + strings.Repeat("[", 200) + strings.Repeat("]", 200) + `}}`,
}

func standard(v any) string {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	if err := e.Encode(v); err != nil {
		panic(err)
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func checkAgainstStandard(t *testing.T, text string) {
	g := NewWithT(t)
	var want map[string]any
	wantErr := json.Unmarshal([]byte(text), &want)
	for _, decode := range []func(string) (map[string]any, error){plain.Decode, plain.DecodeLazily} {
		got, err := decode(text)
		got = plain.Whole(got)
		g.Expect(err == nil).To(Equal(wantErr == nil), "%v, and not %v", err, wantErr)
		g.Expect(got).To(Equal(want))
		g.Expect(plain.Equal(got, want)).To(BeTrue())
	}
	g.Expect(plain.Encode(want)).To(Equal(standard(want)))
	g.Expect(plain.Encode(text)).To(Equal(standard(text)))

	var spelt any
	d := json.NewDecoder(strings.NewReader(text))
	if d.UseNumber(); d.Decode(&spelt) == nil {
		g.Expect(plain.Encode(spelt)).To(Equal(standard(spelt)))
	}

	var wantRecord, gotRecord record
	wantErr = json.Unmarshal([]byte(text), &wantRecord)
	g.Expect(records.Decode(text, &gotRecord) == nil).To(Equal(wantErr == nil))
	g.Expect(gotRecord).To(Equal(wantRecord))
	g.Expect(records.Encode(&wantRecord)).To(Equal(standard(wantRecord)))
}

func TestAgreesWithEncodingJSON(t *testing.T) {
	for name, text := range samples {
		t.Run(name, func(t *testing.T) { checkAgainstStandard(t, text) })
	}
}

func FuzzAgreesWithEncodingJSON(f *testing.F) {
	for _, text := range samples {
		f.Add(text)
	}
	f.Fuzz(checkAgainstStandard)
}

func TestPartialKeepsItsChanges(t *testing.T) {
	g := NewWithT(t)
	m, err := plain.DecodeLazily(`{"a":{"z":1,"b":{"c":1},"d":{"e":2},"f":[3],"z":4}}`)
	g.Expect(err).NotTo(HaveOccurred())
	a := m["a"].(*plain.Partial)
	g.Expect(a.Field("z")).To(Equal(4.0))
	a.Set("z", 5.0)
	a.Field("b").(*plain.Partial).Set("new", true)
	a.Field("d").(plain.Lazy).Whole()["e"] = nil
	fields, _ := a.Fields()
	g.Expect(fields).To(ContainElement(plain.Field{Name: "f", JSON: "[3]"}), "what is not read stays JSON")
	delete(a.Whole(), "f")
	a.Set("g", "h")
	g.Expect(a.Field("f")).To(BeNil())
	g.Expect(plain.Encode(m)).To(Equal(`{"a":{"b":{"c":1,"new":true},"d":{"e":null},"g":"h","z":5}}`))
}

func TestPairsAreEncodedAsTheirMap(t *testing.T) {
	for name, p := range map[string]*plain.Partial{
		"in order":     plain.Pairs("a", plain.Pairs(), "b", "x"),
		"out of order": plain.Pairs("b", "x", "a", plain.Pairs()),
		"one twice":    plain.Pairs("a", plain.Pairs(), "b", 1.0, "b", "x"),
	} {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(plain.Encode(p)).To(Equal(`{"a":{},"b":"x"}`)) })
	}
}

func TestEqualAgreesWithDeepEqual(t *testing.T) {
	type object = map[string]any
	values := []any{
		nil, "", "a", 1.0, 1, true, object(nil), object{}, object{"a": nil}, object{"b": nil}, object{"a": object{"b": 1.0}}, object{"a": object{"b": 2.0}},
		[]any(nil), []any{}, []any{nil}, []any{[]string{"a"}}, []string{"a"},
	}
	for _, a := range values {
		for _, b := range values {
			NewWithT(t).Expect(plain.Equal(a, b)).To(Equal(reflect.DeepEqual(a, b)), "%#v and %#v", a, b)
		}
	}
}

func TestCodecRefusesWhatItWouldGetWrong(t *testing.T) {
	type timed struct {
		At time.Time `json:"at"`
	}
	type zeroed struct {
		N int `json:"n,omitzero"`
	}
	for name, build := range map[string]func(){
		"its own JSON":   func() { plain.NewCodec[timed]() },
		"another option": func() { plain.NewCodec[zeroed]() },
		"no tag":         func() { plain.NewCodec[struct{ N int }]() },
		"bytes":          func() { plain.NewCodec[[]byte]() },
	} {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(build).To(PanicWith(HavePrefix("a codec cannot hold"))) })
	}
}
