package wire

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/purlin-dev/purlin/composer/resource"
)

// maxDepth bounds the decoder's recursion. Deeper values take the plain way, which has its own bound.
const maxDepth = 100

// A decoder reads protobuf as Crossplane writes it. The format also allows a
// field twice, a value before its key and the like: at any such thing, or at
// damage, the decoder sets odd, and its result is thrown away.
//
// It reads from a string, so that every string in the result is a part of that
// one, and neither a copy nor an allocation. A catalog's text is never touched.
type decoder struct {
	odd   bool
	store *store
}

// decode reads a request the lean way, and reports whether it could.
func decode(s string) (*Request, bool) {
	const bytesForEachValue = 512
	d := decoder{store: &store{values: make([]any, 0, len(s)/bytesForEachValue)}}
	r := &Request{Claim: resource.Object{}, Observed: map[string]resource.Object{}, Answers: resource.Answers{}, Input: map[string]any{}}
	schemas := resource.Answers{}
	var seen [256]bool
	for s != "" {
		tag := s[0]
		var body string
		body, s = d.field(s, tag)
		d.odd = d.odd || tag <= tagContext && seen[tag]
		seen[tag] = true
		switch tag {
		case tagMeta:
			meta := plainly(&d, body, new(fnv1.RequestMeta))
			r.Tag, r.AnswersSchemas = meta.GetTag(), slices.Contains(meta.GetCapabilities(), fnv1.Capability_CAPABILITY_REQUIRED_SCHEMAS)
		case tagObserved:
			d.observed(body, r)
		case tagEarlier:
			r.Desired = plainly(&d, body, new(fnv1.State))
		case tagInput:
			r.Input = d.fields(body, elsewhere, 0)
		case tagContext:
			r.Context = plainly(&d, body, new(structpb.Struct))
		case tagRequiredResources:
			key, items := d.entry(body)
			r.Answers[key] = d.resources(items)
		case tagRequiredSchemas:
			key, schema := d.entry(body)
			schemas[key] = d.schema(schema)
		}
	}
	maps.Copy(r.Answers, schemas)
	return r, !d.odd
}

// plainly decodes a part that is small, or only passed on.
func plainly[M proto.Message](d *decoder, s string, m M) M {
	d.odd = d.odd || proto.Unmarshal([]byte(s), m) != nil
	return m
}

// field returns the body of the delimited field at the start of s, and what follows it.
func (d *decoder) field(s string, tag byte) (body, rest string) {
	const more, longest = 0x80, 5
	if len(s) > 1 && s[0] == tag && tag&(more|(1<<typeBits-1)) == delimited {
		if end := 2 + int(s[1]); s[1] < more && end <= len(s) {
			return s[2:end], s[end:]
		}
		size := uint64(0)
		for i := 1; i < len(s) && i <= longest; i++ {
			size |= uint64(s[i]&^more) << (7 * (i - 1))
			if s[i] >= more {
				continue
			}
			if s = s[i+1:]; size <= uint64(len(s)) {
				return s[:size], s[size:]
			}
			break
		}
	}
	d.odd = true
	return "", ""
}

// only returns the body of the one field that s holds.
func (d *decoder) only(s string, tag byte) string {
	body, rest := d.field(s, tag)
	d.odd = d.odd || rest != ""
	return body
}

func (d *decoder) entry(s string) (key, value string) {
	key, s = d.field(s, tagKey)
	return key, d.only(s, tagValue)
}

// item returns the name and the Value of a Struct's first field, and what follows that.
func (d *decoder) item(s string) (key, value, rest string) {
	// Most are short enough for each of their three sizes to be one byte.
	if len(s) >= 6 && s[0] == tagItem && s[1] < 1<<7 && s[2] == tagKey {
		end, keyEnd := 2+int(s[1]), 4+int(s[3])
		if end <= len(s) && keyEnd+2 <= end && s[keyEnd] == tagValue && keyEnd+2+int(s[keyEnd+1]) == end {
			return s[4:keyEnd], s[keyEnd+2 : end], s[end:]
		}
	}
	body, rest := d.field(s, tagItem)
	key, value = d.entry(body)
	return key, value, rest
}

func (d *decoder) count(s string) int { return d.countOf(s, tagItem) }

func (d *decoder) countOf(s string, tag byte) (n int) {
	for ; s != ""; n++ {
		_, s = d.field(s, tag)
	}
	return n
}

func (d *decoder) observed(s string, r *Request) {
	var body string
	if s != "" && s[0] == tagComposite {
		body, s = d.field(s, tagComposite)
		r.Claim = d.fields(d.body(body), atTop, 0)
	}
	r.Observed = make(map[string]resource.Object, d.countOf(s, tagResources))
	for s != "" {
		body, s = d.field(s, tagResources)
		key, value := d.entry(body)
		r.Observed[key] = d.resource(value)
	}
}

func (d *decoder) resources(s string) (all []resource.Object) {
	for s != "" {
		var body string
		body, s = d.field(s, tagItem)
		all = append(all, d.resource(body))
	}
	return all
}

// resource reads the top of a Resource's body, and leaves the objects in that lazy.
func (d *decoder) resource(s string) resource.Object {
	o := resource.Object{}
	for s = d.body(s); s != ""; {
		var key, value string
		key, value, s = d.item(s)
		if i := slices.Index(topFields, key); i >= 0 {
			key = topFields[i]
		}
		o[key] = d.lazily(value, atTop.of(key))
	}
	return o
}

// topFields are looked up all the time. As constants they stay in the CPU's cache, which a large request does not.
var topFields = []string{"apiVersion", "kind", "metadata", "spec", "status"}

// body returns a Resource's body, and passes over its connection details.
func (d *decoder) body(s string) string {
	body, s := d.field(s, tagBody)
	for s != "" {
		d.odd = d.odd || s[0] == tagBody
		_, s = d.field(s, s[0])
	}
	return body
}

// schema answers with what a Schema holds, and reads no more of it than the names of its top properties.
func (d *decoder) schema(s string) []resource.Object {
	if s == "" {
		return nil
	}
	fields := d.only(s, tagBody)
	hasStatus := false
	if properties := d.lookup(fields, "properties"); properties != "" {
		hasStatus = d.lookup(d.only(properties, tagStruct), "status") != ""
	}
	return schemaAnswer(fields != "", hasStatus)
}

// lookup returns the Value of one field of a Struct, or "".
func (d *decoder) lookup(s, name string) (found string) {
	for s != "" {
		var body string
		body, s = d.field(s, tagItem)
		if key, value := d.entry(body); key == name {
			found = value
		}
	}
	return found
}

// A place is where a value stands on the way to an entry of metadata.managedFields.
type place int

const (
	elsewhere place = iota
	atTop
	atMetadata
	atManagers
	atManager
)

// of returns the place of a field of the Struct that is here.
func (at place) of(key string) place {
	switch {
	case at == atTop && key == "metadata":
		return atMetadata
	case at == atMetadata && key == "managedFields":
		return atManagers
	}
	return elsewhere
}

func (d *decoder) fields(s string, at place, depth int) map[string]any {
	m := make(map[string]any, d.count(s))
	for s != "" {
		var key, value string
		key, value, s = d.item(s)
		if at != atManager || readOfManager(key) {
			m[key] = d.value(value, at.of(key), depth+1)
		}
	}
	return m
}

func (d *decoder) list(s string, at place, depth int) []any {
	next := elsewhere
	if at == atManagers {
		next = atManager
	}
	items := make([]any, d.count(s))
	for i := range items {
		var body string
		body, s = d.field(s, tagItem)
		items[i] = d.value(body, next, depth+1)
	}
	return items
}

func (d *decoder) value(s string, at place, depth int) any {
	switch {
	case len(s) < 2 || depth > maxDepth:
	case s[0] == tagString:
		return d.only(s, tagString)
	case s[0] == tagStruct:
		return d.fields(d.only(s, tagStruct), at, depth)
	case s[0] == tagList:
		return d.list(d.only(s, tagList), at, depth)
	case s[0] == tagBool && len(s) == 2:
		return s[1] != 0
	case s[0] == tagNull && len(s) == 2:
		return nil
	case s[0] == tagNumber && len(s) == 9:
		if n := math.Float64frombits(binary.LittleEndian.Uint64([]byte(s[1:]))); !math.IsNaN(n) && !math.IsInf(n, 0) {
			return n
		}
	}
	d.odd = true
	return nil
}
