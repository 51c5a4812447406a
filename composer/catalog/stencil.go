package catalog

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// The library's types and templates only pass on an entry's names: they copy them, and join them to other text. They
// do the same with a module's variables and a workload's image. So CUE evaluates a stencil, which has blanks in their
// place, and each entry fills those in. A type has a stencil for each set of parameters in an environment, the infra
// template has one for each module there, and a workload keeps its stencil from one image to the next.

// blankMark starts each blank. It has both cases, punctuation and more length than any name, so
// that a library which computed from a name would give something else for it, and fail its test.
const blankMark = "‹Blank-for_a.value/that-is-only-passed-on-and-never-computed-from:"

// mimicsBlank reports whether an input has text that would be taken for a blank.
func mimicsBlank(input []byte) bool { return bytes.Contains(input, []byte(blankMark)) }

// blanks holds pairs of a blank and the text that fills it.
type blanks []string

func (b *blanks) next() string { return blankMark + strconv.Itoa(len(*b)) + "›" }

// name returns a blank for a name that is spelt the same in JSON. Any other is returned as it is.
func (b *blanks) name(name string) string {
	escaped := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"\$`, r) }
	if name == "" || strings.ContainsFunc(name, escaped) {
		return name
	}
	blank := b.next()
	*b = append(*b, blank, name)
	return blank
}

func (b *blanks) labels(labels map[string]string) map[string]string {
	if labels == nil {
		return nil
	}
	blank := make(map[string]string, len(labels))
	for _, key := range sortedKeys(labels) {
		blank[key] = b.name(labels[key])
	}
	return blank
}

// value has a blank stand for a value that goes only into a manifest, and whole.
func (b *blanks) value(blank, value any) {
	*b = append(*b, string(ref.Marshal(blank)), string(ref.Marshal(value)))
}

// fillStencil returns what a stock template gives for an input, or nil if it has no stencil for that.
func (c *Catalog) fillStencil(t *Template, in any, labels map[string]string) *Result {
	switch in := in.(type) {
	case ModuleInput:
		return c.fillModule(t, in, labels)
	case PodInput:
		return c.fillPods(t, in, labels)
	}
	return nil
}

// fillModule fills the infra template's stencil for an entry. It returns nil if there is none.
func (c *Catalog) fillModule(t *Template, in ModuleInput, labels map[string]string) *Result {
	var b blanks
	in.Claim = ClaimInput{Name: b.name(in.Claim.Name), Namespace: b.name(in.Claim.Namespace)}
	in.Node = NodeInput{ID: b.name(in.Node.ID), Key: b.name(in.Node.Key), Name: b.name(in.Node.Name), Labels: b.labels(in.Node.Labels)}
	in.OutputsSecret, in.State.Key, labels = b.name(in.OutputsSecret), b.name(in.State.Key), b.labels(labels)
	if in.State.HCL != "" && isASCII(in.State.HCL) {
		blank := b.next()
		b.value(blank, in.State.HCL)
		in.State.HCL = blank
	}
	if len(in.Vars) > 0 && !slices.ContainsFunc(in.Vars, func(v Variable) bool { return !keepsSpelling(v.Name) || !keepsSpelling(v.Value) }) {
		blank := []Variable{{Name: b.next()}}
		b.value(blank, in.Vars)
		in.Vars = blank
	}
	return c.fillTemplate(t, in, labels, b)
}

// fillPods fills the service or job template's stencil for an entry. It returns nil if there is none.
func (c *Catalog) fillPods(t *Template, in PodInput, labels map[string]string) *Result {
	var b blanks
	in = in.withoutUnread()
	in.Claim = ClaimInput{Name: b.name(in.Claim.Name), Namespace: b.name(in.Claim.Namespace)}
	in.Node.Labels, labels = b.labels(in.Node.Labels), b.labels(labels)
	if in.Environment.Expose == nil { // The Service of an exposed port may have to shorten the name.
		in.Node.Name = b.name(in.Node.Name)
	}
	if image, ok := in.Spec["image"].(string); ok {
		in.Spec = maps.Clone(in.Spec)
		in.Spec["image"] = b.name(image)
	}
	return c.fillTemplate(t, in, labels, b)
}

func (c *Catalog) fillTemplate(t *Template, in any, labels map[string]string, b blanks) *Result {
	text := ref.Marshal(in)
	key := digest.Of(32, blankMark, t.path.String(), string(text), string(ref.Marshal(labels)))
	stencil, ok := c.outputs.Get(key)
	if !ok {
		stencil = c.demandOutput(t, text, labels)
		c.outputs.Add(key, stencil)
	}
	return filled(stencil, b)
}

// fillType fills a type's stencil for an entry. It returns nil if there is none.
func (c *Catalog) fillType(t *Type, in TypeInput) *Instance {
	var b blanks
	for _, name := range []*string{&in.Node.Claim, &in.Node.Namespace, &in.Node.Key, &in.Node.Name, &in.Node.CloudName} {
		*name = b.name(*name)
	}
	in.Labels, in.Node.Labels = b.labels(in.Labels), b.labels(in.Node.Labels)
	text := ref.Marshal(in)
	key := digest.Of(32, blankMark, t.path.String(), string(text))
	stencil, ok := c.instances.Get(key)
	if !ok {
		stencil, _ = c.instantiate(t, in, len(text)) // The evaluation for the entry itself reports the fault.
		c.instances.Add(key, stencil)
	}
	return filled(stencil, b)
}

// keepsSpelling reports whether a value is sure to come back from CUE as the same JSON. CUE
// normalizes the Unicode of keys, and has its own way to write a fraction or a large number.
func keepsSpelling(v any) bool {
	const largest = 1 << 53
	switch v := v.(type) {
	case nil, bool:
		return true
	case string:
		return strings.ToValidUTF8(v, "") == v
	case float64:
		return v == math.Trunc(v) && !math.Signbit(v) && v < largest
	case json.Number:
		n, err := strconv.ParseUint(string(v), 10, 64)
		return err == nil && strconv.FormatUint(n, 10) == string(v)
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return !keepsSpelling(item) })
	case map[string]any:
		for key, field := range v {
			if !isASCII(key) || !keepsSpelling(field) {
				return false
			}
		}
		return true
	}
	return false
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII })
}

// filled returns a stencil with its blanks filled in. It shares with the stencil all that has none.
func filled[T any](stencil *T, b blanks) *T {
	out, _ := fill(reflect.ValueOf(stencil), strings.NewReplacer(b...))
	return out.Interface().(*T)
}

// fill returns v with the blanks in its text filled in, and whether there were any. It goes by
// reflection, so that it cannot miss a field. It fills no map's keys, since those are sorted by then.
func fill(v reflect.Value, r *strings.Replacer) (reflect.Value, bool) {
	switch kind := v.Kind(); {
	case kind == reflect.String || v.Type() == reflect.TypeFor[json.RawMessage]():
		if text := v.Convert(reflect.TypeFor[string]()).String(); strings.Contains(text, blankMark) {
			return reflect.ValueOf(r.Replace(text)).Convert(v.Type()), true
		}
	case kind == reflect.Interface && !v.IsNil():
		return fill(v.Elem(), r)
	case kind == reflect.Pointer && !v.IsNil():
		if elem, changed := fill(v.Elem(), r); changed {
			out := reflect.New(elem.Type())
			out.Elem().Set(elem)
			return out, true
		}
	case kind == reflect.Struct:
		return fillParts(v, v.NumField(), reflect.Value.Field, r)
	case kind == reflect.Slice:
		return fillParts(v, v.Len(), reflect.Value.Index, r)
	case kind == reflect.Map:
		return fillMap(v, r)
	}
	return v, false
}

// fillParts is fill for a struct or a slice.
func fillParts(v reflect.Value, n int, part func(reflect.Value, int) reflect.Value, r *strings.Replacer) (out reflect.Value, copied bool) {
	out = v
	for i := range n {
		value, changed := fill(part(v, i), r)
		if !changed {
			continue
		}
		if !copied {
			out, copied = shallowCopy(v), true
		}
		part(out, i).Set(value)
	}
	return out, copied
}

func fillMap(v reflect.Value, r *strings.Replacer) (out reflect.Value, copied bool) {
	out = v
	for entry := v.MapRange(); entry.Next(); {
		value, changed := fill(entry.Value(), r)
		if !changed {
			continue
		}
		if !copied {
			out, copied = shallowCopy(v), true
		}
		out.SetMapIndex(entry.Key(), value)
	}
	return out, copied
}

func shallowCopy(v reflect.Value) reflect.Value {
	switch v.Kind() {
	case reflect.Slice:
		return reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v)
	case reflect.Map:
		out := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, value := range v.Seq2() {
			out.SetMapIndex(key, value)
		}
		return out
	default:
		out := reflect.New(v.Type()).Elem()
		out.Set(v)
		return out
	}
}
