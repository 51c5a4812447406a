package claim_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
)

// fillStatus gives every field below v a value of its own, so that a field that is added to Status is tested too.
func fillStatus(v reflect.Value, n *int) {
	*n++
	if raw, ok := reflect.TypeAssert[*json.RawMessage](v.Addr()); ok {
		*raw = fmt.Appendf(nil, `"raw%d"`, *n)
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(fmt.Sprint("text", *n))
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fillStatus(v.Elem(), n)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fillStatus(v.Index(0), n)
	case reflect.Map:
		item := reflect.New(v.Type().Elem()).Elem()
		fillStatus(item, n)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("key"), item)
	case reflect.Struct:
		for i := range v.NumField() {
			fillStatus(v.Field(i), n)
		}
	default:
		v.SetInt(int64(*n))
	}
}

func TestStatusConvertsAsJSONWould(t *testing.T) {
	var full claim.Status
	fillStatus(reflect.ValueOf(&full).Elem(), new(int))
	for name, status := range map[string]claim.Status{
		"every field":    full,
		"no field":       {},
		"empty lists":    {Nodes: []claim.NodeStatus{{ID: "app", Needs: []string{}}}, Outputs: map[string]map[string]json.RawMessage{}},
		"a cut message":  {Message: "caf\xc3"},
		"all of outputs": {Outputs: map[string]map[string]json.RawMessage{"db": {"a": []byte(`"x\n\u00e9"`), "b": []byte(`[1,{"c":null}]`), "d": []byte(`""`)}}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			text, err := json.Marshal(status)
			g.Expect(err).NotTo(HaveOccurred())
			var object map[string]any
			g.Expect(json.Unmarshal(text, &object)).To(Succeed())
			g.Expect(status.Object()).To(Equal(object))

			text, err = json.Marshal(object)
			g.Expect(err).NotTo(HaveOccurred())
			var back claim.Status
			g.Expect(json.Unmarshal(text, &back)).To(Succeed())
			g.Expect(claim.StatusOf(map[string]any{"status": object})).To(Equal(back))
		})
	}
}

func BenchmarkStatusRoundTrip(b *testing.B) {
	s := claim.Status{ObservedGeneration: 1, Phase: claim.Ready, Message: "ready", Outputs: map[string]map[string]json.RawMessage{}}
	for i := range 30 {
		key := fmt.Sprint("bucket", i)
		s.Outputs[key] = map[string]json.RawMessage{"name": []byte(`"a"`), "arn": []byte(`"b"`), "region": []byte(`"c"`)}
		s.Nodes = append(s.Nodes, claim.NodeStatus{ID: key, Phase: claim.Ready, Revision: "r", Passed: "p", Needs: []string{"a"}, Object: claim.ObjectRef{APIVersion: "v1", Kind: "K", Name: key}})
	}
	for b.Loop() {
		claim.StatusOf(map[string]any{"status": s.Object()})
	}
}

func TestStatusOfKeepsWhatItCanRead(t *testing.T) {
	status := map[string]any{"observedGeneration": int64(3), "phase": 7.0, "outputs": "x", "nodes": []any{"x", map[string]any{"id": "app", "needs": true}}}
	NewWithT(t).Expect(claim.StatusOf(map[string]any{"status": status})).To(Equal(claim.Status{ObservedGeneration: 3, Nodes: []claim.NodeStatus{{}, {ID: "app"}}}))
}
