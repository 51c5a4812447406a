package catalog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/tenancy"
)

// Tenants says what differs between the namespaces of an environment.
type Tenants struct {
	Values map[string]TenantValue `json:"values"`
	Labels map[string]struct {
		Optional bool `json:"optional"`
	} `json:"labels"`
	// Hosts is nil unless the environment limits them.
	Hosts *[]string `json:"hosts"`
}

// A TenantValue is a std.#TenantValue.
type TenantValue struct {
	Annotation string `json:"annotation"`
	Label      string `json:"label"`
	Type       string `json:"type"`
	Pattern    string `json:"pattern"`
	Optional   bool   `json:"optional"`
	Example    string `json:"example"`
}

// A Range is a parameter that is an address range.
type Range struct {
	Routed bool `json:"routed"`
}

// readRanges counts each range among the type's rules. One that names no parameter would leave the real one unchecked.
func (t *Type) readRanges(ranges cue.Value) error {
	if !ranges.Exists() {
		return nil
	}
	return eachField(ranges, func(name string, v cue.Value) error {
		if t.Params.Fields[name] == nil {
			return faultAt(v, "there is no parameter %q%s", name, hint(name, t.Params.Fields))
		}
		t.Rules = append(t.Rules, name+" must be private, or inside the Namespace's "+claim.AnnotationAllowedRanges+" if it is routed")
		return nil
	})
}

// Place names the label or the annotation that holds the value.
func (v TenantValue) Place() string {
	if v.Label != "" {
		return "label " + v.Label
	}
	return "annotation " + v.Annotation
}

func (v TenantValue) textIn(t claim.Tenant) (text string, set bool) {
	if v.Label != "" {
		text, set = t.Labels[v.Label]
	} else {
		text, set = t.Annotations[v.Annotation]
	}
	return text, set
}

// parse returns the value that text stands for. An error completes a sentence about the text.
func (v TenantValue) parse(text string) (any, error) {
	if strings.Contains(text, "$(") {
		return nil, errors.New("must not hold $(, which starts a reference")
	}
	items := []string{text}
	if v.Type == "list" {
		items = append([]string{}, tenancy.Items(text)...)
	}
	for _, item := range items {
		// The pattern was checked on loading.
		if ok, _ := regexp.MatchString("^(?:"+v.Pattern+")$", item); v.Pattern != "" && !ok {
			return nil, fmt.Errorf("must match %s", v.Pattern)
		}
	}
	switch v.Type {
	case "list":
		return items, nil
	case "integer":
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return nil, errors.New("must be a whole number")
		}
		return n, nil
	case "boolean":
		if text != "true" && text != "false" {
			return nil, errors.New("must be true or false")
		}
		return text == "true", nil
	}
	return text, nil
}

// reservedLabel matches those that Purlin, Crossplane or Kubernetes' controllers set on objects and pods.
var reservedLabel = regexp.MustCompile(`^([^/]*\.)?(purlin\.dev|crossplane\.io|fluxcd\.io)/|^(batch\.kubernetes\.io/)?(job-name|controller-uid)$|^(pod-template|controller-revision)-hash$`)

func (t Tenants) check(v cue.Value) error {
	for _, name := range sortedKeys(t.Values) {
		if err := t.Values[name].check(); err != nil {
			return faultAt(field(field(v, "values"), name), "%v", err)
		}
	}
	for _, key := range sortedKeys(t.Labels) {
		if len(validation.IsQualifiedName(key)) > 0 {
			return faultAt(field(v, "labels"), "%q is not a label's key, such as example.com/cost-centre", key)
		}
		if reservedLabel.MatchString(key) {
			return faultAt(field(v, "labels"), "%s is for Purlin or a controller to set; choose another label", key)
		}
	}
	if hosts := t.HostsOf("namespace"); hosts != nil {
		if i := slices.IndexFunc(*hosts, func(host string) bool { return !tenancy.IsHost(host) }); i >= 0 {
			return faultAt(field(v, "hosts"), "%q is neither a host name in lower case nor a wildcard such as *.{namespace}.example.com", (*t.Hosts)[i])
		}
	}
	return nil
}

func (v TenantValue) check() error {
	if (v.Annotation == "") == (v.Label == "") {
		return errors.New("needs either an annotation or a label")
	}
	if key := v.Annotation + v.Label; len(validation.IsQualifiedName(key)) > 0 {
		return fmt.Errorf("%q is not a key such as example.com/cost-centre", key)
	}
	if _, err := regexp.Compile(v.Pattern); err != nil {
		return fmt.Errorf("has a bad pattern: %w", err)
	}
	if v.Example == "" && v.Pattern == "" {
		return nil
	}
	if _, err := v.parse(v.example()); err != nil {
		return fmt.Errorf("needs an example to try the types with, which %w", err)
	}
	return nil
}

func (v TenantValue) example() string {
	return cmp.Or(v.Example, map[string]string{"integer": "1", "boolean": "true"}[v.Type], "example")
}

// HostsOf returns the hosts that the environment allows a namespace, or nil for any.
func (t Tenants) HostsOf(namespace string) *[]string {
	if t.Hosts == nil {
		return nil
	}
	hosts := make([]string, len(*t.Hosts))
	for i, pattern := range *t.Hosts {
		hosts[i] = strings.ReplaceAll(pattern, "{namespace}", namespace)
	}
	return &hosts
}

// ReadsNamespace reports whether no claim can be expanded without its Namespace.
func (t Tenants) ReadsNamespace() bool { return len(t.Values)+len(t.Labels) > 0 }

// Keys returns all that an expansion may read of a Namespace.
func (t Tenants) Keys() claim.TenantKeys {
	keys := claim.TenantKeys{Labels: sortedKeys(t.Labels), Annotations: []string{claim.AnnotationAllowedRanges}}
	for _, name := range sortedKeys(t.Values) {
		if v := t.Values[name]; v.Label != "" {
			keys.Labels = append(keys.Labels, v.Label)
		} else {
			keys.Annotations = append(keys.Annotations, v.Annotation)
		}
	}
	return keys
}

// Requires reports whether every Namespace must set one of the values that it may.
func (e *Environment) Requires(value string) bool {
	v, ok := e.Tenants.Values[value]
	return ok && !v.Optional && e.RawValues[value] == nil
}

// ExampleTenant makes up a Namespace to try the catalog's types with. It is allowed every range.
func (e *Environment) ExampleTenant() *claim.Tenant {
	t := &claim.Tenant{Labels: map[string]string{}, Annotations: map[string]string{claim.AnnotationAllowedRanges: "0.0.0.0/0, ::/0"}}
	for key := range e.Tenants.Labels {
		t.Labels[key] = "example"
	}
	for _, name := range sortedKeys(e.Tenants.Values) {
		switch v := e.Tenants.Values[name]; {
		case !e.Requires(name) && v.Example == "" && t.Labels[v.Label] == "":
		case v.Label != "":
			t.Labels[v.Label] = v.example()
		default:
			t.Annotations[v.Annotation] = v.example()
		}
	}
	return t
}

// For returns the environment with the values and labels of one Namespace, and what is wrong with those.
func (e *Environment) For(t claim.Tenant) (Environment, []string) {
	env := *e
	var faults []string
	lacks := func(place string) {
		faults = append(faults, fmt.Sprintf("the Namespace lacks the %s, which environment %s needs; ask the platform team to set it", place, e.Name))
	}
	env.Labels = map[string]string{}
	for _, key := range sortedKeys(e.Tenants.Labels) {
		if text, set := t.Labels[key]; set {
			env.Labels[key] = text
		} else if !e.Tenants.Labels[key].Optional {
			lacks("label " + key)
		}
	}
	env.RawValues = map[string]json.RawMessage{}
	maps.Copy(env.RawValues, e.RawValues)
	for _, name := range sortedKeys(e.Tenants.Values) {
		v := e.Tenants.Values[name]
		text, set := v.textIn(t)
		if !set {
			if e.Requires(name) {
				lacks(v.Place())
			}
			continue
		}
		value, err := v.parse(text)
		if err != nil {
			faults = append(faults, fmt.Sprintf("the Namespace's %s is %.60q, and %v; ask the platform team to correct it", v.Place(), text, err))
			continue
		}
		env.RawValues[name] = ref.Marshal(value)
	}
	env.settings, env.Values = maps.Clone(e.settings), nil
	env.settings["values"] = ref.Marshal(env.RawValues)
	_ = json.Unmarshal(env.settings["values"], &env.Values) // It was just encoded.
	return env, slices.Compact(faults)
}
