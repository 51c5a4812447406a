package driver

import (
	"fmt"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/resource"
)

// ImportedKey is the key in its node of an object that is taken over only to be deleted. No template's key has a slash.
const ImportedKey = "purlin/imported"

// ReasonNotHandedOver is an import whose object another tool may still delete or revert.
const ReasonNotHandedOver = "NotHandedOver"

const (
	fluxName      = "kustomize.toolkit.fluxcd.io/name"
	fluxReconcile = "kustomize.toolkit.fluxcd.io/reconcile"
	helmRelease   = "meta.helm.sh/release-name"
)

// Imported returns an object that makes an existing one the claim's, and changes nothing else of it.
func Imported(r claim.ObjectRef, claimName, node string) *Object {
	return &Object{Ref: r, Key: KeyOf(r), Record: Record{Key: ImportedKey, Role: graph.Transient}, Manifest: string(ref.Marshal(map[string]any{
		"apiVersion": r.APIVersion, "kind": r.Kind,
		"metadata": map[string]any{"name": r.Name, "labels": map[string]string{claim.LabelClaim: claimName, claim.LabelNode: node}},
	}))}
}

// CheckHandedOver finds why an object that is not the claim's cannot be taken over yet, or at all.
func CheckHandedOver(v View, live resource.Object) []Finding {
	r := live.Ref()
	switch owner, controller := live.Label(claim.LabelClaim), live.Controller(); {
	case live.Terminating():
		return []Finding{NameInUse("waits for an earlier " + r.String() + " to be deleted")}
	case owner != "":
		return []Finding{Refusal("NameTaken", fmt.Sprintf("cannot take over %s, which belongs to the claim %s; import another, or remove import", r, owner))}
	case controller != nil:
		return []Finding{Refusal("NameTaken", fmt.Sprintf("cannot take over %s, which %s %s controls; import another, or remove import", r, controller.Text("kind"), controller.Text("name")))}
	}
	// helm uninstall goes by its own record, whatever the objects say.
	if release := live.Annotation(helmRelease); release != "" {
		switch records, answered := v.List(Secret(""), map[string]string{"owner": "helm", "name": release}); {
		case !answered:
			return Unanswered()
		case len(records) > 0:
			return NotHandedOver(v, r, "Helm could still delete or revert it", "delete secret -l owner=helm,name="+release)
		}
	}
	if live.Label(fluxName) != "" && live.Annotation(fluxReconcile) != "disabled" {
		return NotHandedOver(v, r, "Flux could still delete or revert it", "annotate "+KubectlName(r)+" "+fluxReconcile+"=disabled")
	}
	// Crossplane notes an object before it applies it. If it then finds one without this, it never reconciles the claim again.
	if live.Annotation(claim.AnnotationResourceName) == "" {
		return NotHandedOver(v, r, "it is not marked for that", "annotate "+KubectlName(r)+" "+claim.AnnotationResourceName+"=import")
	}
	return nil
}

// NotHandedOver holds an import until someone has run kubectl with some arguments.
func NotHandedOver(v View, r claim.ObjectRef, why, arguments string) []Finding {
	return []Finding{Waiting(ReasonNotHandedOver, fmt.Sprintf("cannot take over %s yet, as %s; run kubectl -n %s %s", r, why, v.Namespace(), arguments))}
}

// KubectlName returns an object's name as kubectl takes it.
func KubectlName(r claim.ObjectRef) string { return strings.ToLower(r.Kind) + "/" + r.Name }
