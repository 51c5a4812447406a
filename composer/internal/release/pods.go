package release

import (
	"fmt"
	"time"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
)

// patience is how long pods get to start before we look for a cause. Each
// Secret that we ask for costs Crossplane a call to the API server.
const patience = 10 * time.Second

// missingInput names a Secret, a ConfigMap or a key that an object's pods need
// and lack. It is the one cause that shows without reading pods, all of which
// Crossplane would have to cache; `purlin status` reads them.
func (p *pass) missingInput(o *object) string {
	pod := o.live.Map("spec", "template", "spec")
	if pod == nil || p.Now.Sub(o.live.AppliedAt()) < patience {
		return ""
	}
	var missing string
	check := func(kind string, from resource.Object, nameField string) {
		r := claim.ObjectRef{APIVersion: "v1", Kind: kind, Name: from.Text(nameField)}
		if r.Name == "" || from["optional"] == true || p.existing[keyOf(r)] != nil {
			return
		}
		switch found, answered := p.get(r); {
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
	for _, v := range pod.List("volumes") {
		check("Secret", v.Map("secret"), "secretName")
		check("ConfigMap", v.Map("configMap"), "name")
	}
	return missing
}
