package wire

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	. "github.com/onsi/gomega"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/purlin-dev/purlin/composer/plain"
	"github.com/purlin-dev/purlin/composer/resource"
)

// everything has each field of a request, and each kind of value.
const everything = `{
	"meta": {"tag": "t", "capabilities": ["CAPABILITY_CAPABILITIES", "CAPABILITY_REQUIRED_SCHEMAS"]},
	"observed": {
		"composite": {"resource": {"kind": "A", "spec": {"": [1.5, -0, "", "é", true, false, null, [], {}, [[{"managedFields": [{"a": 1}]}]]]}}},
		"resources": {"x": {"connectionDetails": {"k": "dg=="}, "resource": {"spec": {"a": {"b": {"c": null, "d": [1]}, "e": {}}, "f": "g"}, "metadata": {"managedFields": [
			{"manager": "m", "time": "2026-01-01T00:00:00Z", "operation": "Apply", "fieldsV1": {"f:spec": {}}}, "odd", [{"a": 1}]]}}}}},
	"desired": {"composite": {"resource": {"status": {"a": 1}}, "ready": "READY_TRUE"}, "resources": {"x": {"resource": {"old": 1}}, "y": {"resource": {"b": 2}}}},
	"input": {"kind": "Input"}, "context": {"c": 3},
	"credentials": {"c": {"credentialData": {"data": {"k": "dg=="}}}},
	"requiredResources": {"none": {}, "two": {"items": [{"resource": {"a": 1}}, {"resource": {}}]}},
	"requiredSchemas": {"yes": {"openapiV3": {"type": "object"}}, "no": {}, "blank": {"openapiV3": {}},
		"reports": {"openapiV3": {"properties": {"spec": {"type": "object"}, "status": {"type": "object"}}}},
		"silent": {"openapiV3": {"properties": {"spec": {"properties": {"status": {"type": "string"}}}}}}}
}`

func marshal(t testing.TB, text string, change ...func(*fnv1.RunFunctionRequest)) []byte {
	g := NewWithT(t)
	var m fnv1.RunFunctionRequest
	g.Expect(protojson.Unmarshal([]byte(text), &m)).To(Succeed())
	for _, c := range change {
		c(&m)
	}
	b, err := proto.Marshal(&m)
	g.Expect(err).NotTo(HaveOccurred())
	return b
}

type sample struct {
	bytes []byte
	lean  bool
}

func samples(t testing.TB) map[string]sample {
	setInput := func(v *structpb.Value) func(*fnv1.RunFunctionRequest) {
		return func(m *fnv1.RunFunctionRequest) { m.Input.Fields["v"] = v }
	}
	setMetadata := func(v *structpb.Value) func(*fnv1.RunFunctionRequest) {
		return func(m *fnv1.RunFunctionRequest) {
			m.Observed.Resources["x"].Resource.Fields["metadata"].GetStructValue().Fields["v"] = v
		}
	}
	return map[string]sample{
		"odd in a lazy part": {marshal(t, everything, setMetadata(structpb.NewNumberValue(math.NaN()))), true},
		"nothing":            {nil, true},
		"everything":         {marshal(t, everything), true},
		"a long string":      {marshal(t, everything, setInput(structpb.NewStringValue(strings.Repeat("x", 20_000)))), true},
		"a nil answer":       {marshal(t, everything, func(m *fnv1.RunFunctionRequest) { m.RequiredResources["nil"] = nil }), true},
		"a later field":      {append(marshal(t, everything), 15<<typeBits|delimited, 1, 0), true},
		"a later number":     {append(marshal(t, everything), 15<<typeBits|varint, 1), false},
		"two to merge":       {slices.Concat(marshal(t, everything), marshal(t, `{"input": {"more": 1}}`)), false},
		"not a number":       {marshal(t, everything, setInput(structpb.NewNumberValue(math.NaN()))), false},
		"a kindless value":   {marshal(t, everything, setInput(&structpb.Value{})), false},
		"deep nesting":       {marshal(t, `{"input": {"v": `+strings.Repeat("[", 200)+strings.Repeat("]", 200)+`}}`), false},
	}
}

// checkAgainstPlain reads a request both ways, and then writes its objects back both ways.
func checkAgainstPlain(t *testing.T, b []byte) {
	g := NewWithT(t)
	var lean Request
	err := Codec{}.Unmarshal(mem.BufferSlice{mem.SliceBuffer(b[:len(b)/2]), mem.SliceBuffer(b[len(b)/2:])}, &lean)
	var m fnv1.RunFunctionRequest
	if proto.Unmarshal(b, &m) != nil {
		return // The lean way may have skipped the damage.
	}
	g.Expect(err).NotTo(HaveOccurred())
	want := FromMessage(&m)
	g.Expect(proto.Equal(lean.Desired, want.Desired)).To(BeTrue(), "desired")
	g.Expect(proto.Equal(lean.Context, want.Context)).To(BeTrue(), "context")
	lean.Desired, lean.Context = want.Desired, want.Context
	for key, o := range lean.Observed {
		checkEachField(g, o, want.Observed[key])
		lean.Observed[key] = o.Whole()
	}
	for _, found := range lean.Answers {
		for i, o := range found {
			found[i] = o.Whole()
		}
	}
	g.Expect(&lean).To(Equal(want))

	checkResponse(t, &Response{Claim: lean.Claim, Objects: lean.Observed, Rest: &fnv1.RunFunctionResponse{
		Context: lean.Context, Desired: &fnv1.State{Composite: &fnv1.Resource{Ready: fnv1.Ready_READY_FALSE}, Resources: lean.Desired.GetResources()},
	}})
}

// checkEachField reads the leaves of a lazy object one by one.
func checkEachField(g Gomega, got, want resource.Object, path ...string) {
	g.Expect(got.Has(append(path, "no such field")...)).To(Equal(want.Has(append(path, "no such field")...)))
	for name := range want.Map(path...) {
		if next := append(slices.Clip(path), name); want.Map(next...) != nil {
			checkEachField(g, got, want, next...)
		} else {
			g.Expect(got.Text(next...)).To(Equal(want.Text(next...)), "%v", next)
			g.Expect([]any{got.Get(next...)}).To(Equal([]any{want.Get(next...)}), "%v", next)
		}
	}
}

func checkResponse(t *testing.T, r *Response) {
	g := NewWithT(t)
	first, err := Codec{}.Marshal(r)
	g.Expect(err).NotTo(HaveOccurred())
	defer first.Free()
	second, err := Codec{}.Marshal(r)
	g.Expect(err).NotTo(HaveOccurred())
	defer second.Free()
	g.Expect(second.Materialize()).To(Equal(first.Materialize()))

	want, err := r.Message() // It comes last, since it decodes what is lazy.
	g.Expect(err).NotTo(HaveOccurred())
	var got fnv1.RunFunctionResponse
	g.Expect(proto.Unmarshal(first.Materialize(), &got)).To(Succeed())
	g.Expect(proto.Equal(&got, want)).To(BeTrue(), "got %v\nwant %v", &got, want)
}

func TestLeanEqualsPlain(t *testing.T) {
	for name, s := range samples(t) {
		t.Run(name, func(t *testing.T) {
			_, lean := decode(string(s.bytes))
			NewWithT(t).Expect(lean).To(Equal(s.lean), "whether it takes the lean way")
			checkAgainstPlain(t, s.bytes)
		})
	}
}

func FuzzLeanEqualsPlain(f *testing.F) {
	for _, s := range samples(f) {
		if len(s.bytes) < 1000 {
			f.Add(s.bytes)
		}
	}
	f.Fuzz(checkAgainstPlain)
}

func TestRequestKeepsWhatTheComposerReads(t *testing.T) {
	g := NewWithT(t)
	r, _ := decode(string(marshal(t, everything)))
	g.Expect(r.AnswersSchemas).To(BeTrue())
	g.Expect(r.Observed["x"].List("metadata", "managedFields")[0]).To(Equal(resource.Object{"manager": "m", "time": "2026-01-01T00:00:00Z"}))
	g.Expect(r.Answers).To(Equal(resource.Answers{
		"none": nil, "two": {{"a": 1.0}, {}}, "yes": {{}}, "no": nil, "blank": nil,
		"reports": {{"properties": map[string]any{"status": map[string]any{}}}}, "silent": {{}},
	}))
}

func TestCutRequestIsRefused(t *testing.T) {
	b := marshal(t, everything)
	err := Codec{}.Unmarshal(mem.BufferSlice{mem.SliceBuffer(b[:len(b)-1])}, new(Request))
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("cannot read request")))
}

func TestDamageInALazyPartIsNotTakenForAbsence(t *testing.T) {
	g := NewWithT(t)
	b := marshal(t, `{"observed": {"resources": {"x": {"resource": {"spec": {"name": "value"}}}}}}`)
	b[bytes.Index(b, []byte("value"))-1]++ // The string's length.
	var r Request
	g.Expect(Codec{}.Unmarshal(mem.BufferSlice{mem.SliceBuffer(b)}, &r)).To(Succeed())
	g.Expect(func() { r.Observed["x"].Text("spec", "name") }).To(PanicWith(errDamaged))
}

func FuzzEncodesJSON(f *testing.F) {
	f.Add(`{"spec":{"a":[1.5,-0,"","é\n\ud83d",true,false,null,[],{},[[{"k":1,"k":{"l":2}}]]],"b":{"c":{}},"d":1},"e":[]}`)
	for _, size := range []int{110, 120, 125, 126, 128, 20_000} {
		f.Add(`{"spec":{"a":{"b":["` + strings.Repeat("x", size) + `",1],"c":2}}}`)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if o, err := plain.DecodeLazily(text); err == nil {
			r := responseWith(nil)
			r.Objects["o"] = o
			checkResponse(t, r)
		}
	})
}

func responseWith(v any) *Response {
	return &Response{
		Objects: map[string]resource.Object{"o": {"v": v}},
		Rest:    &fnv1.RunFunctionResponse{Desired: &fnv1.State{Composite: &fnv1.Resource{}}},
	}
}

func TestEncodesWhatStructpbDoes(t *testing.T) {
	checkResponse(t, responseWith([]any{int64(3), 4, []byte("x"), map[string]any(nil), []any(nil)}))
}

func TestRefusesWhatStructpbDoes(t *testing.T) {
	for name, v := range map[string]any{"bad text": "\xff", "a bad key": map[string]any{"\xff": 1.0}, "another type": struct{}{}} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(responseWith(v).Message()).Error().To(HaveOccurred())
			g.Expect(Codec{}.Marshal(responseWith(v))).Error().To(HaveOccurred())
			checkResponse(t, responseWith("the next is not spoilt"))
		})
	}
}

func TestDigestTellsValuesApart(t *testing.T) {
	g := NewWithT(t)
	wide := map[string]any{}
	for _, key := range strings.Split("abcdefghijklmnop", "") {
		wide[key] = key
	}
	seen := map[[32]byte]bool{}
	for _, values := range [][]any{{"ab", "c"}, {"a", "bc"}, {"1"}, {1.0}, {nil}, {}, {[]any{}}, {map[string]any{}}, {wide}} {
		digest, err := Digest(values...)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(seen).NotTo(HaveKey(digest), "%v", values)
		seen[digest] = true
	}
	again, _ := Digest(maps.Clone(wide))
	g.Expect(seen).To(HaveKey(again))
}
