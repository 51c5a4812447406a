package terraform

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/plain"
	"github.com/purlin-dev/purlin/composer/resource"
)

// tofu-controller plans whenever its source moves, and cannot finish deleting an
// object without it. So each node has a pin: its own copy of the namespace's
// source, at one digest. A pin never changes. Another digest is another object,
// and so another revision of the node, which passes the gates like any other.
const (
	pinKey = "purlin/source"
	// pinInterval is long, since there is nothing new to find. A fetch that fails is retried sooner.
	pinInterval = "24h"
	// shardLabel picks the source-controller. No other label is copied, or whatever prunes by label would take the pin.
	shardLabel = "sharding.fluxcd.io/key"

	reasonSourceMissing = "SourceMissing"
	cannotGetModule     = "cannot get its module"
)

// pinners holds, for each kind of source, what fixes a copy of its spec at a digest.
var pinners = map[string]func(spec resource.Object, digest string){
	graph.OCIRepository: func(spec resource.Object, digest string) { spec["ref"] = map[string]any{"digest": digest} },
	graph.GitRepository: pinCommit,
}

func pinCommit(spec resource.Object, digest string) {
	_, commit, _ := strings.Cut(digest, ":")
	was, next := spec.Map("ref"), map[string]any{"commit": commit}
	// A branch narrows the clone. It need not have the commit if another field overruled it.
	if branch := was.Text("branch"); branch != "" && was.Text("tag")+was.Text("semver")+was.Text("name") == "" {
		next["branch"] = branch
	}
	spec["ref"] = next
	// A commit comes with no tag to verify. The source that named it has done that.
	switch spec.Text("verify", "mode") {
	case "Tag":
		delete(spec, "verify")
	case "TagAndHEAD":
		verify := maps.Clone(spec.Map("verify"))
		verify["mode"], spec["verify"] = "HEAD", map[string]any(verify)
	}
}

// selectPin returns the pin that a node should have, or nil if it is to use its source as it is.
// While the source offers nothing, or the node is suspended, it keeps what it has.
func selectPin(v driver.View, n *driver.Node) (*driver.Object, *driver.Finding) {
	if n.Source.Ref.Name == "" {
		return nil, nil
	}
	switch served, answered := v.Installed(n.Source.Ref); {
	case !answered:
		return nil, &driver.Unanswered()[0]
	case !served:
		return nil, nil // Then tofu-controller is missing too, and its kind is the one to name.
	}
	main, last := driver.MainOf(n.Existing), n.Newest(pinKey)
	if main != nil && n.Protection != nil && n.Protection.Suspend {
		return again(pinOf(n, main)), nil
	}
	if last != nil && (last.Ref.Kind != n.Source.Ref.Kind || last.Live.Annotation(claim.AnnotationSource) != n.Source.Ref.Name) {
		last = nil
	}
	source, answered := v.Get(n.Source.Ref)
	switch {
	case !answered:
		return nil, &driver.Unanswered()[0]
	case isFetched(source):
		return follow(v, n, source, last), nil
	case n.Source.Digest != "" && last != nil && pinHealth(last.Live).State != health.Failed:
		return newPin(v, n, last.Decode(), n.Source.Digest, ""), nil
	case n.Source.Digest != "" && source != nil:
		return newPin(v, n, source, n.Source.Digest, ""), nil
	case last != nil:
		return again(last), nil
	case main != nil && main.Live.Text("spec", "sourceRef", "name") == n.Source.Ref.Name:
		return nil, nil // It was released before sources were pinned.
	}
	return nil, new(awaitSource(n.Source.Ref, source))
}

// isFetched reports whether a source has an artifact that came from its present spec.
func isFetched(source resource.Object) bool {
	return hasArtifact(source) && source.Int("status", "observedGeneration") == source.Generation() && !health.IsTrue(source.Condition("Stalled"))
}

func hasArtifact(source resource.Object) bool { return source.Has("status", "artifact") }

// digestOf returns the end of an artifact's revision, such as main@sha1:<commit>.
func digestOf(source resource.Object) string {
	revision := source.Text("status", "artifact", "revision")
	return revision[strings.LastIndex(revision, "@")+1:]
}

// follow returns the pin for the catalog's digest, or else for the source's artifact.
func follow(v driver.View, n *driver.Node, source resource.Object, last *driver.Object) *driver.Object {
	if n.Source.Digest != "" {
		return newPin(v, n, source, n.Source.Digest, "")
	}
	// A commit that changes no file of the artifact is no new module.
	content := source.Text("status", "artifact", "digest")
	if last != nil && hasArtifact(last.Live) {
		if same := newPin(v, n, source, digestOf(last.Live), content); same.Ref == last.Ref {
			return same
		}
	}
	return newPin(v, n, source, digestOf(source), content)
}

// newPin copies a source at a digest. content, the artifact's checksum, also stands for what a Git source includes.
func newPin(v driver.View, n *driver.Node, source resource.Object, at, content string) *driver.Object {
	const maxName = 253
	spec := resource.Object{}
	maps.Copy(spec, source.Map("spec"))
	delete(spec, "suspend")
	spec["interval"] = pinInterval
	pinners[n.Source.Ref.Kind](spec, at)

	r, shard := n.Source.Ref, source.Label(shardLabel)
	r.Name = digest.Name(n.Main().Name+"-source", digest.Of(driver.DigestDigits, r.Name, shard, content, plain.Encode(map[string]any(spec))), maxName)
	labels := plain.Pairs(claim.LabelClaim, v.Name(), claim.LabelNode, n.ID)
	if shard != "" {
		labels.Set(shardLabel, shard)
	}
	metadata := plain.Pairs("annotations", plain.Pairs(claim.AnnotationSource, n.Source.Ref.Name), "labels", labels, "name", r.Name)
	return &driver.Object{Ref: r, Manifest: plain.Encode(plain.Pairs("apiVersion", r.APIVersion, "kind", r.Kind, "metadata", metadata, "spec", map[string]any(spec)))}
}

func again(pin *driver.Object) *driver.Object {
	if pin == nil {
		return nil
	}
	_, manifest := pin.Verified()
	return pin.Again(manifest)
}

// pinOf returns the pin that an existing Terraform object names, or nil.
func pinOf(n *driver.Node, main *driver.Object) *driver.Object {
	for _, o := range n.Existing {
		if o.Record.Key == pinKey && o.Ref.Name == main.Live.Text("spec", "sourceRef", "name") {
			return o
		}
	}
	return nil
}

// awaitsUsage reports whether the Terraform object is about to name a pin that nothing protects yet.
func awaitsUsage(v driver.View, n *driver.Node, pin *driver.Object) bool {
	if pin.Live.Label(claim.LabelInUse) != "" {
		return false
	}
	if main := driver.MainOf(n.Existing); main != nil {
		return main.Live.Text("spec", "sourceRef", "name") != pin.Ref.Name
	}
	_, toCome := driver.MainToCome(v, n)
	return toCome
}

// awaitSource explains a source that has nothing to pin.
func awaitSource(r claim.ObjectRef, source resource.Object) driver.Finding {
	switch {
	case source == nil:
		return driver.Refusal(reasonSourceMissing, cannotGetModule+": "+r.String()+" is not found; ask the platform team for it")
	case health.IsFalse(source.Condition("Ready")):
		return driver.Refusal(reasonSourceMissing, cannotGetModule+": Flux cannot fetch "+r.String()+"; purlin check says why")
	}
	return driver.Waiting(reasonSourceMissing, "waits for Flux to fetch "+r.String())
}

// withPin returns the binding of a node whose Terraform object names a pin. That is fetched first, and
// kept by a Usage, so an object never has a source with no artifact, which would stop even its deletion.
func withPin(n *driver.Node, pin *driver.Object, amend func(*driver.Object)) driver.Binding {
	if pin == nil {
		return driver.Binding{Amend: amend}
	}
	pinned := *n.Node
	pinned.Objects = slices.Concat([]graph.Object{{Key: pinKey, Ref: pin.Ref, Role: graph.Input}}, n.Objects)
	pinned.Stages = slices.Concat([]graph.Stage{{Name: "source", Use: []string{pinKey}}}, n.Stages)
	return driver.Binding{As: &pinned, Amend: func(o *driver.Object) {
		if o.Record.Key == pinKey {
			o.Manifest, o.Record.Naming = pin.Manifest, graph.ByContent // Its text is the source's, and has no references.
			return
		}
		if driver.Is(terraformKind, o.Ref) {
			o.Manifest = withSourceRef(o.Manifest, pin.Ref)
		}
		amend(o)
	}}
}

// withSourceRef does not decode the manifest, since every call does this for every entry.
func withSourceRef(manifest string, source claim.ObjectRef) string {
	const path = "spec.sourceRef"
	text := plain.Encode(plain.Pairs("kind", source.Kind, "name", source.Name))
	if was := gjson.Get(manifest, path); was.Index > 0 {
		return manifest[:was.Index] + text + manifest[was.Index+len(was.Raw):]
	}
	manifest, _ = sjson.SetRaw(manifest, path, text) // Only a bad path could fail.
	return manifest
}

// supersededPins returns those that the Terraform object has left behind, or never could take. They go
// at once, or a node that waits for days would gain one with each commit.
func supersededPins(n *driver.Node) []*driver.Object {
	main, used := driver.MainOf(n.Existing), (*driver.Object)(nil)
	if main != nil {
		used = pinOf(n, main)
	}
	return slices.DeleteFunc(slices.Clone(n.Existing), func(o *driver.Object) bool {
		if o.Record.Key != pinKey || o == used {
			return true
		}
		// Our read of the object may be stale, so a later pin may be in use.
		leftBehind := main != nil && o.Record.Serial < main.Record.Serial
		return !leftBehind && pinHealth(o.Live).State != health.Failed
	})
}

// sourceHealth judges a pin, or a source that a catalog's type makes.
func sourceHealth(o *driver.Object, _ bool) health.Verdict {
	switch {
	case o.Record.Key == pinKey:
		return pinHealth(o.Live)
	case !health.HasStatus(o.Live):
		return health.Unreported(o.Live)
	}
	return health.ByKstatus(o.Live)
}

// pinHealth asks only for an artifact. The one that it has is the right one, whatever has failed since.
func pinHealth(pin resource.Object) health.Verdict {
	switch ready := pin.Condition("Ready"); {
	case hasArtifact(pin):
		return health.Verdict{}
	case health.IsFalse(ready):
		at := cmp.Or(pin.Text("spec", "ref", "digest"), pin.Text("spec", "ref", "commit"))
		return health.Verdict{State: health.Failed, Reason: reasonSourceMissing, Message: cannotGetModule + " at " + at, Cause: ready.Text("message")}
	}
	return health.Verdict{State: health.Working, Reason: "Releasing", Message: "is fetching its module"}
}

// carryPin shows a retry only to a pin that has nothing yet.
func carryPin(next, was *driver.Object, retryToken string) {
	if next.Record.Key != pinKey || hasArtifact(was.Live) {
		retryToken = ""
	}
	driver.CarryRetry(next, was, retryToken)
}

func steerPin(r *driver.Record, m resource.Object) {
	if r.Retry != "" {
		m.Set(r.Retry, "metadata", "annotations", "reconcile.fluxcd.io/requestedAt")
	}
}

// recoverPin tells a pin from a source that a catalog's type makes.
func recoverPin(guess *driver.Record, live resource.Object) {
	if live.Annotation(claim.AnnotationSource) != "" {
		guess.Key, guess.Role, guess.Naming = pinKey, graph.Input, graph.ByContent
	}
}
