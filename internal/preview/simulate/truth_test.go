package simulate_test

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

// This file works out, without the composer's records or status, whether a node
// has passed at its wanted revision.

// Every output names the object that it came from after outputMark, and a sensitive one starts with passwordMark.
const (
	outputMark   = "from:"
	passwordMark = "hunter2-"
)

func lastApplied(o resource.Object) string { return o.Annotation(claim.AnnotationIntent) }

// version identifies one object with one content.
func version(o resource.Object) string { return o.UID() + lastApplied(o) }

func generated(o resource.Object) bool { return o.Annotation(claim.AnnotationGenerated) != "" }

func healthy(o resource.Object) bool {
	current := o.Int("status", "observedGeneration") == o.Generation()
	ready := o.Condition("Ready")
	switch o.Ref().Kind {
	case "Terraform":
		return current && ready.Text("reason") == "TerraformOutputsWritten" && o.Text("status", "plan", "pending") == ""
	case "Deployment", "StatefulSet":
		return current && o.Int("status", "availableReplicas") == o.Int("spec", "replicas")
	case "Job":
		return o.Condition("Complete") != nil
	case "Kustomization":
		return current && ready.Text("status") == "True"
	case "NamespaceOffloading":
		return current && o.Text("status", "offloadingPhase") == "Ready"
	case "Cache":
		return ready.Text("status") == "True" && ready.Int("observedGeneration") == o.Generation()
	case volumeKind:
		phase := o.Text("status", "phase") // The only class binds a volume for its first pod.
		return phase == "Pending" || phase == "Bound" && reflect.DeepEqual(o.Get("status", "capacity"), o.Get("spec", "resources", "requests"))
	case "Task":
		return o.Text("status", "phase") == "Done"
	}
	return true
}

// A view is the objects before a reconcile, and those that the composer read.
type view struct {
	*oracle
	graph   *graph.Graph
	objects []resource.Object
	memo    map[string]bool
	// widened lets the identity node hold more grants than are wanted, as it does until their users have gone.
	widened bool
}

// passed reports whether a node, and all that it needs, has been healthy as it is wanted now.
func (v view) passed(n *graph.Node) bool {
	if passed, known := v.memo[n.ID]; known {
		return passed
	}
	v.memo[n.ID] = v.open(n) && v.ownerPassed(n) && !slices.ContainsFunc(v.rendered(v.graph, n), func(want resource.Object) bool {
		return !slices.ContainsFunc(v.objects, func(o resource.Object) bool {
			return o.Label(claim.LabelNode) == n.ID && o.Ref().Kind == want.Ref().Kind && v.wasHealthy(o) && v.matches(n, want, o)
		}) && (!v.isRun(n) || want.Ref().Kind == "Job")
	})
	return v.memo[n.ID]
}

// ownerPassed reports whether what a node stands for has been healthy as its owner wants it.
func (v view) ownerPassed(n *graph.Node) bool {
	switch n.Kind {
	case graph.SharedOffloading:
		return v.wasHealthy(v.cluster.Get("NamespaceOffloading", "offloading"))
	case graph.SharedEntry:
		wanted := v.cluster.Get(claim.Kind, ownerName).Get("spec", "infra", "x", "cache", "size")
		return v.stale && v.ownerWasHealthy || slices.ContainsFunc(v.cluster.Objects(ownerName, ownerNode), func(o resource.Object) bool {
			return o.Ref().Kind == "Cache" && o.Get("spec", "size") == wanted && v.wasHealthy(o)
		})
	}
	return true
}

func (v view) isRun(n *graph.Node) bool {
	return slices.ContainsFunc(n.Objects, func(o graph.Object) bool { return o.Ref.Kind == "Job" })
}

// open reports whether a node's gate is.
func (v view) open(n *graph.Node) bool {
	return !slices.ContainsFunc(n.Needs, func(id string) bool { return !v.overridden(id) && !v.passed(v.graph.Node(id)) })
}

func (v view) overridden(id string) bool {
	node, until, _ := strings.Cut(v.cluster.Get(claim.Kind, claimName).Annotation(claim.AnnotationOverride), "=")
	return node == id && v.cluster.Now.Format("2006-01-02T15:04:05Z") < until
}

func (v view) wasHealthy(o resource.Object) bool { return healthy(o) || v.everHealthy[version(o)] }

func (o *oracle) rendered(g *graph.Graph, n *graph.Node) []resource.Object {
	if o.renderings[n] == nil {
		o.renderings[n] = composer.Render(g, n)
	}
	return o.renderings[n]
}

func (v view) matches(n *graph.Node, want, o resource.Object) bool {
	switch {
	case n.Once:
		return true
	case want.Ref().Kind == "Terraform" && !v.hasItsModule(n, o):
		return false
	case want.Ref().Kind == "Job" || want.Ref().Kind == "Task":
		return v.alike(want.Get("spec"), o.Get("spec"), false)
	case generated(want):
		return want.Ref() == o.Ref()
	case want.Ref().Kind == "Secret" && want.Get("stringData") == nil: // Checksums, of what the env Secret has in full.
		return v.alike(want.Ref().Name, o.Ref().Name, true)
	case want.Ref().Kind == "Secret":
		data := object{}
		for key := range o.Map("data") {
			data[key], _ = o.SecretValue(key)
		}
		return v.alike(want.Get("stringData"), data, true)
	case n.Grants != "" && v.widened:
		return want.Ref() == o.Ref() && v.grantsAll(roles(want), roles(o))
	}
	return want.Ref() == o.Ref() && v.alike(want.Get("spec"), o.Get("spec"), true)
}

// hasItsModule reports whether a Terraform object is at the source's revision, or has no reason to be.
func (v view) hasItsModule(n *graph.Node, terraform resource.Object) bool {
	return v.cluster.SourceOf(terraform) == v.cluster.Source || v.cluster.SourceDeleted || n.Protection.Suspend
}

func roles(identity resource.Object) resource.Object {
	all, _ := variable(identity, "roles").(object)
	return all
}

func (v view) grantsAll(want, got resource.Object) bool {
	for key := range want {
		for _, statement := range want.List(key, "statements") {
			if !slices.ContainsFunc(got.List(key, "statements"), func(s resource.Object) bool { return v.alike(object(statement), object(s), true) }) {
				return false
			}
		}
	}
	return true
}

var (
	reference   = regexp.MustCompile(`^\$\((infra\.\w+|identity)\.([\w-]+)\)(.*)$`)
	contentName = regexp.MustCompile(`-(env|inputs|checksum)-[0-9a-f]{10}$`)
	steered     = []string{"approvePlan", "destroyResourcesOnDeletion", "patches", "deletionPolicy", "sourceRef"}
)

// alike reports whether got holds all that want does, with references standing for today's outputs.
func (v view) alike(want, got any, bound bool) bool {
	switch w := want.(type) {
	case object:
		g, _ := got.(object)
		for k := range w {
			if !slices.Contains(steered, k) && !v.alike(w[k], g[k], bound) {
				return false
			}
		}
		return true
	case []any:
		g, _ := got.([]any)
		return slices.EqualFunc(w, g, func(a, b any) bool { return v.alike(a, b, bound) })
	case string:
		text, _ := got.(string)
		if strings.HasPrefix(w, "$(secrets.") {
			value, _ := v.cluster.Get("Secret", "given").SecretValue("b")
			return text == value
		}
		if strings.HasPrefix(w, "$(") {
			m := reference.FindStringSubmatch(w)
			return !bound || v.isOutput(m[1], m[2], m[3], got)
		}
		return w == text || contentName.MatchString(w) && contentName.MatchString(text)
	}
	return want == got
}

func (v view) isOutput(node, name, suffix string, got any) bool {
	out := v.graph.Node(node).Outputs[name]
	switch text, _ := got.(string); {
	case out.Value != nil:
		return string(out.Value) == `"`+text+`"`
	case out.Text != "":
		return slices.ContainsFunc(v.objects, func(o resource.Object) bool {
			value, _ := o.SecretValue("value")
			return generated(o) && value == text && (o.Ref() == v.graph.Node(node).Objects[0].Ref || v.overridden(node))
		})
	case v.graph.Node(node).Kind == graph.SharedEntry: // A rotation reaches it only by way of the owner.
		return strings.Contains(text, outputMark+ownerName)
	}
	secret := v.cluster.Get("Secret", out.Secret.Name)
	text, _ := secret.SecretValue(out.Secret.Key)
	if secret.Get("data", out.Secret.Key+"__type") == nil {
		return got == text+suffix
	}
	var value any
	if json.Unmarshal([]byte(text), &value) != nil {
		return false
	}
	if out.Field != "" {
		value = value.(object)[out.Field]
	}
	return reflect.DeepEqual(value, got)
}

// uses reports whether an object's pods or runner need another: a Secret that
// it names, or an object whose outputs it was given.
func uses(user, used resource.Object, all []resource.Object) bool {
	if user.Ref() == used.Ref() || !slices.Contains([]string{"Deployment", "StatefulSet", "Job", "Terraform"}, user.Ref().Kind) || user.Ref().Kind == "Job" && user.Get("status", "conditions") != nil {
		return false
	}
	if simulate.IsPin(used) {
		return user.Text("spec", "sourceRef", "name") == used.Ref().Name
	}
	if used.Ref().Kind == "Secret" {
		return !strings.HasSuffix(used.Ref().Name, "-outputs") && strings.Contains(lastApplied(user), `"`+used.Ref().Name+`"`) && (!user.Terminating() || user.Ref().Kind == "Terraform")
	}
	if used.Ref().Kind == volumeKind && strings.Contains(lastApplied(user), `"claimName":"`+used.Ref().Name+`"`) {
		return true
	}
	mark := outputMark + used.Ref().Name
	return slices.Contains([]string{"Terraform", "Cache", volumeKind}, used.Ref().Kind) && (strings.Contains(lastApplied(user), mark) || slices.ContainsFunc(all, func(secret resource.Object) bool {
		if secret.Ref().Kind != "Secret" || lastApplied(secret) == "" || !strings.Contains(lastApplied(user), `"`+secret.Ref().Name+`"`) {
			return false
		}
		for key := range secret.Map("data") {
			if value, _ := secret.SecretValue(key); strings.Contains(value, mark) {
				return true
			}
		}
		return false
	}))
}
