package driver

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
)

// patience is how long pods get to start before we look for a cause. Each
// Secret that we ask for costs Crossplane a call to the API server.
const patience = 10 * time.Second

// missingInput names a Secret, a ConfigMap or a key that an object's pods need
// and lack, or a volume that is not bound. It is the one cause that shows without reading pods, all of which
// Crossplane would have to cache; `purlin status` reads them.
func missingInput(v View, o *Object) string {
	pod := o.Live.Map("spec", "template", "spec")
	if pod == nil {
		return ""
	}
	var missing string
	check := func(kind string, from resource.Object, nameField string) {
		r := claim.ObjectRef{APIVersion: "v1", Kind: kind, Name: from.Text(nameField)}
		if r.Name == "" || from["optional"] == true || v.Existing(r) != nil || !v.Elapsed(o.Live.AppliedAt(), patience) {
			return
		}
		switch found, answered := v.Get(r); {
		case !answered || missing != "":
		case found == nil:
			missing = r.String() + " does not exist"
		case from.Text("key") != "" && found.Get("data", from.Text("key")) == nil:
			missing = fmt.Sprintf("%s has no key %q", r, from.Text("key"))
		}
	}
	for _, c := range append(pod.List("initContainers"), pod.List("containers")...) {
		for _, e := range c.List("env") {
			check("Secret", e.Map("valueFrom", "secretKeyRef"), "name")
			check("ConfigMap", e.Map("valueFrom", "configMapKeyRef"), "name")
		}
		for _, e := range c.List("envFrom") {
			check("Secret", e.Map("secretRef"), "name")
			check("ConfigMap", e.Map("configMapRef"), "name")
		}
	}
	for _, volume := range pod.List("volumes") {
		check("Secret", volume.Map("secret"), "secretName")
		check("ConfigMap", volume.Map("configMap"), "name")
		if own := v.Existing(Volume(volume.Text("persistentVolumeClaim", "claimName"))); missing == "" && own != nil && own.Live.Text("status", "phase") == "Pending" && v.Elapsed(o.Live.AppliedAt(), patience) {
			missing = own.Ref.String() + " is not bound"
		}
	}
	return missing
}

// replacesPods reports whether a revision changes the pods of an object that
// exists. A first install or a change of scale has nothing to try out.
func replacesPods(v View, rev *Revision) bool {
	return slices.ContainsFunc(rev.Objects, func(o *Object) bool {
		was := v.Existing(o.Ref)
		return o.Record.Role == graph.Main && was != nil &&
			!reflect.DeepEqual(was.Decode().Get("spec", "template"), o.Decode().Get("spec", "template"))
	})
}

// Image returns the first image of the pods that some objects run, or "".
func Image(objects []*Object) string {
	if o := MainOf(objects); o != nil {
		if containers := o.Decode().List("spec", "template", "spec", "containers"); len(containers) > 0 {
			return containers[0].Text("image")
		}
	}
	return ""
}
