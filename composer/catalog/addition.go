package catalog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/internal/suggest"
)

var (
	networkPolicy = Kind{APIVersion: "networking.k8s.io/v1", Kind: "NetworkPolicy"}

	// podSpecFields lists the fields of an add-on's podSpec.
	podSpecFields = []string{
		"affinity", "imagePullSecrets", "nodeSelector", "priorityClassName", "runtimeClassName", "shareProcessNamespace", "tolerations", "topologySpreadConstraints",
	}
)

// An Addition is what an add-on gave for one workload. Graphs share it, so it is never changed.
type Addition struct {
	// Content holds the objects that are named by their content, which belong with the pods that name them.
	Content []graph.Object
	// Objects holds the others.
	Objects []graph.Object
	// NarrowTo holds the peers for the workload's own ingress rules that have none.
	NarrowTo []any
	// Problems holds reasons to refuse the workload, by dotted path.
	Problems map[string]string

	// pod is a PodAddition, as JSON.
	pod string
}

// A PodAddition is what an add-on gives to a pod.
type PodAddition struct {
	Labels      map[string]string         `json:"labels,omitempty"`
	Annotations map[string]string         `json:"annotations,omitempty"`
	Sidecars    map[string]map[string]any `json:"sidecars,omitempty"`
	Volumes     map[string]map[string]any `json:"volumes,omitempty"`
	Env         map[string]string         `json:"env,omitempty"`
	Mounts      map[string]string         `json:"mounts,omitempty"`
	PodSpec     map[string]any            `json:"podSpec,omitempty"`
	AllowPatch  []string                  `json:"allowPatch,omitempty"`
}

// ChangesPods reports whether the add-on gave a pod anything.
func (a *Addition) ChangesPods() bool { return a.pod != "{}" }

// Pod returns a copy of what the add-on gives to a pod, for the caller to keep or change.
func (a *Addition) Pod() (p PodAddition) {
	d := json.NewDecoder(strings.NewReader(a.pod))
	d.UseNumber()
	_ = d.Decode(&p) // It was encoded from one.
	return p
}

// Size is about how many bytes it adds to a graph.
func (a *Addition) Size() int {
	if a == nil {
		return 0
	}
	size := len(a.pod)
	for _, o := range slices.Concat(a.Content, a.Objects) {
		size += len(o.Manifest)
		for _, text := range o.Data {
			size += len(text)
		}
	}
	return size
}

// rawAddOn is a std.#AddOn, once it has its workload.
type rawAddOn struct {
	PodAddition
	Objects map[string]struct {
		Manifest map[string]any `json:"manifest"`
		Named    graph.Naming   `json:"named"`
		Health   *graph.Health  `json:"health"`
	} `json:"objects"`
	NarrowTo []any             `json:"narrowTo"`
	Problems map[string]string `json:"problems"`

	// These were read when the catalog was loaded.
	Description, Sections, Manifests, Settings, Kinds json.RawMessage
}

func (a *AddOn) read(v cue.Value, in AddOnInput) (*Addition, error) {
	var raw rawAddOn
	if err := decode(v, &raw); err != nil {
		return nil, err
	}
	if err := raw.check(v); err != nil {
		return nil, err
	}
	out := &Addition{NarrowTo: raw.NarrowTo, Problems: raw.Problems}
	for _, key := range sortedKeys(raw.Objects) {
		from := raw.Objects[key]
		o, err := a.finishObject(key, rawObject{Manifest: from.Manifest, Named: from.Named, Health: from.Health}, in)
		switch {
		case err != nil:
			return nil, faultAt(field(field(v, "objects"), key), "%v", err)
		case o.Naming == graph.ByContent:
			out.Content = append(out.Content, o)
		default:
			out.Objects = append(out.Objects, o)
		}
	}
	pod := ref.Parse(string(ref.Marshal(raw.PodAddition)))
	for _, part := range pod {
		if part.Ref == nil {
			continue
		}
		root, key := part.Ref.Output()
		if root != ref.ObjectRoot || raw.Objects[key].Named != graph.ByContent {
			return nil, faultAt(v, `%s names none of its objects with named: "Content"; write $%[1]s to keep it as text`, part.Ref)
		}
		part.Ref.Path[1] = a.keyOf(key)
	}
	out.pod = pod.String()
	return out, nil
}

// keyOf keeps an add-on's objects apart from the others of the node that they join.
func (a *AddOn) keyOf(key string) string { return addOnsField + "-" + a.Name + "-" + key }

func (a *AddOn) finishObject(key string, raw rawObject, in AddOnInput) (o graph.Object, err error) {
	var typeMeta Kind
	typeMeta.APIVersion, _ = raw.Manifest["apiVersion"].(string)
	typeMeta.Kind, _ = raw.Manifest["kind"].(string)
	metadata, labels := object(raw.Manifest, "metadata"), in.Labels
	if raw.Named == graph.ByContent {
		labels = in.ContentLabels
	}
	// Policies add up, so one with another spec can stand beside the old for as long as old pods run.
	if name, _ := metadata["name"].(string); name != "" && typeMeta.is(networkPolicy) {
		if err := checkPolicy(raw.Manifest); err != nil {
			return o, err
		}
		suffix := digest.Of(8, in.Workload.Claim, string(ref.Marshal(raw.Manifest["spec"])))
		metadata["name"], raw.Role = digest.Name(name, suffix, validation.DNS1123SubdomainMaxLength), graph.Isolating
	}
	if o, err = raw.finish(a.keyOf(key), labels); err != nil {
		return o, err
	}
	refs := slices.DeleteFunc(append(ref.Parse(o.Manifest).Refs(), DataRefs(o)...), func(r ref.Ref) bool { return r.Root() == ref.ObjectRoot && r.Path[1] == o.Key })
	switch {
	case !referableKey.MatchString(key):
		return o, errors.New("needs a key of letters, digits and hyphens")
	case !slices.ContainsFunc(a.Kinds, typeMeta.is):
		return o, fmt.Errorf("is a %s %s, which the add-on's kinds do not list", o.Ref.APIVersion, o.Ref.Kind)
	case len(refs) > 0:
		return o, fmt.Errorf("holds %s, and an add-on's objects are made before any node that it could name; write $%[1]s to keep it as text", refs[0])
	case len(o.Manifest) > graph.MaxManifestBytes:
		return o, fmt.Errorf("is larger than the limit of %d KiB", graph.MaxManifestBytes>>10)
	}
	return o, nil
}

// checkPolicy finds a misspelt field, without which a NetworkPolicy would select or admit every pod.
func checkPolicy(manifest map[string]any) error {
	var p networkingv1.NetworkPolicy
	if err := strictly(manifest, &p); err != nil {
		return err
	}
	_, err := metav1.LabelSelectorAsSelector(&p.Spec.PodSelector)
	return err
}

// strictly reads data into one of Kubernetes' types, and refuses a field that the type lacks.
func strictly(data, into any) error {
	var fields map[string]any
	err := kjson.Unmarshal(ref.Marshal(data), &fields)
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(fields, into, true)
	}
	if err != nil {
		return fmt.Errorf("does not fit Kubernetes' schema: %s", strings.TrimPrefix(err.Error(), "strict decoding error: "))
	}
	return nil
}

// check finds what the API server would refuse in each workload of the environment.
func (raw rawAddOn) check(v cue.Value) error {
	var errs []error
	note := func(section, name string, err error) {
		if err != nil {
			errs = append(errs, faultAt(field(field(v, section), name), "%v", err))
		}
	}
	for _, key := range sortedKeys(raw.Labels) {
		note("labels", key, cmp.Or(checkMetadataKey(key), invalid(validation.IsValidLabelValue(raw.Labels[key]))))
	}
	for _, key := range sortedKeys(raw.Annotations) {
		note("annotations", key, checkMetadataKey(key))
	}
	for _, name := range sortedKeys(raw.Sidecars) {
		note("sidecars", name, cmp.Or(checkNamed(name, raw.Sidecars[name]), raw.checkSidecar(raw.Sidecars[name])))
	}
	for _, name := range sortedKeys(raw.Volumes) {
		note("volumes", name, cmp.Or(checkNamed(name, raw.Volumes[name]), strictly(raw.Volumes[name], &corev1.Volume{})))
	}
	for _, name := range sortedKeys(raw.Env) {
		note("env", name, invalid(validation.IsRelaxedEnvVarName(name)))
	}
	for _, name := range sortedKeys(raw.Mounts) {
		note("mounts", name, raw.checkMount(name, raw.Mounts[name]))
	}
	for _, name := range sortedKeys(raw.PodSpec) {
		if !slices.Contains(podSpecFields, name) {
			note("podSpec", name, errors.New("unknown field"+suggest.Hint(name, podSpecFields)))
			continue
		}
		note("podSpec", name, strictly(map[string]any{name: raw.PodSpec[name]}, &corev1.PodSpec{}))
	}
	if err := strictly(map[string]any{"from": raw.NarrowTo}, &networkingv1.NetworkPolicyIngressRule{}); err != nil {
		errs = append(errs, faultAt(field(v, "narrowTo"), "%v", err))
	}
	return errors.Join(errs...)
}

func invalid(reasons []string) error {
	if len(reasons) == 0 {
		return nil
	}
	return errors.New(reasons[0])
}

func checkMetadataKey(key string) error {
	if prefix, _, _ := strings.Cut(key, "/"); strings.HasSuffix(prefix, "platform.purlin.dev") {
		return errors.New("is for Purlin to set; use another key")
	}
	return invalid(validation.IsQualifiedName(key))
}

// checkNamed checks the name of a container or a volume.
func checkNamed(name string, fields map[string]any) error {
	switch {
	case fields["name"] != nil && fields["name"] != name:
		return errors.New("has its key as its name; remove name")
	case strings.HasPrefix(name, "purlin-"):
		return errors.New("names that start with purlin- are taken; use another")
	}
	return invalid(validation.IsDNS1123Label(name))
}

func (p PodAddition) checkSidecar(fields map[string]any) error {
	var c corev1.Container
	switch err := strictly(fields, &c); {
	case err != nil:
		return err
	case c.Image == "":
		return errors.New("needs an image")
	case c.RestartPolicy != nil && *c.RestartPolicy != corev1.ContainerRestartPolicyAlways:
		return errors.New("runs for as long as the pod's own containers do; remove restartPolicy")
	}
	for _, m := range c.VolumeMounts {
		if err := p.checkMount(m.Name, m.MountPath); err != nil {
			return err
		}
	}
	return nil
}

func (p PodAddition) checkMount(volume, at string) error {
	switch {
	case p.Volumes[volume] == nil:
		return fmt.Errorf("mounts %q, which is none of the add-on's volumes%s", volume, hint(volume, p.Volumes))
	case !path.IsAbs(at):
		return fmt.Errorf("mounts %s at %q, which must start with a slash", volume, at)
	}
	return nil
}
