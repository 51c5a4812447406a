package liqo

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/resource"
)

// Liqo's annotations: DenyList sends what lacks the first, and AllowList what has the second.
const (
	skipReflection  = "liqo.io/skip-reflection"
	allowReflection = "liqo.io/allow-reflection"
)

func has(o resource.Object, annotation string) bool {
	value, ok := o.Get("metadata", "annotations", annotation).(string)
	return ok && !strings.EqualFold(value, "false")
}

// states returns the namespace's states and plans, which outlive their Terraform objects.
func states(v driver.View) (secrets []resource.Object, answered bool) {
	stored, a := v.List(driver.Secret(""), map[string]string{"tfstate": "true"})
	plans, b := v.List(driver.Secret(""), map[string]string{"infra.contrib.fluxcd.io/plan-workspace": "default"})
	return slices.Concat(stored, plans), a && b
}

// credentials returns the Secrets that a runner is given, whether or not one has run: the environment's, those
// that the claim's modules and the other Terraform objects take, and the certificates, which hold the CA's key.
func credentials(v driver.View, others []resource.Object) (secrets []resource.Object, answered bool) {
	secrets, answered = v.List(driver.Secret(""), map[string]string{"infra.contrib.fluxcd.io/terraform": "true"})
	secrets = slices.Clone(secrets)
	for _, name := range credentialNames(v, others) {
		secret, known := v.Get(driver.Secret(name))
		if answered = answered && known; secret != nil {
			secrets = append(secrets, secret)
		}
	}
	return secrets, answered
}

func credentialNames(v driver.View, others []resource.Object) []string {
	var names []string
	objects := slices.Clone(others)
	for _, n := range v.Nodes() {
		names = append(names, n.Credentials...)
		for _, o := range n.Objects {
			var m resource.Object
			if driver.Is(terraformKind, o.Ref) && json.Unmarshal([]byte(o.Manifest), &m) == nil {
				objects = append(objects, m)
			}
		}
	}
	for _, o := range objects {
		for _, from := range slices.Concat(o.List("spec", "fileMappings"), o.List("spec", "runnerPodTemplate", "spec", "envFrom")) {
			if name := from.Text("secretRef", "name"); name != "" && !strings.Contains(name, "$(") {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// terraformObjects returns those of the namespace, whoever made them.
func terraformObjects(v driver.View) ([]resource.Object, bool) {
	if yes, answered := v.Installed(terraformKind); !yes {
		return nil, answered
	}
	return v.List(terraformKind, nil)
}

// firstNamed names the first of some Secrets that a test holds for, or returns "".
func firstNamed(secrets []resource.Object, test func(resource.Object) bool) string {
	var names []string
	for _, secret := range secrets {
		if test(secret) {
			names = append(names, secret.Ref().Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "the Secret " + slices.Min(names)
}

func sentByDenyList(secret resource.Object) bool  { return !has(secret, skipReflection) }
func sentByAllowList(secret resource.Object) bool { return has(secret, allowReflection) }

func markedForPeers(secret string) string {
	return secret + ", which is for Terraform alone, to peers; remove its annotation " + allowReflection
}

// disclosure says what an offloading that exists lets Liqo copy, or returns "".
func disclosure(v driver.View, peers []resource.Object) string {
	secrets, _ := credentials(v, nil)
	if ids := leaky(peers); ids != "" {
		if stored, _ := states(v); len(stored) > 0 {
			return "lets Liqo copy Terraform state to " + ids + "; " + allowListFix
		}
		if secret := firstNamed(secrets, sentByDenyList); secret != "" {
			return "lets Liqo copy " + secret + ", a runner's credentials, to " + ids + "; " + allowListFix
		}
	}
	if secret := firstNamed(secrets, sentByAllowList); secret != "" {
		return "lets Liqo copy " + markedForPeers(secret)
	}
	return ""
}

// checkOffloadedSecrets refuses to offload a namespace while some peer would be sent a Secret that is for Terraform alone.
func checkOffloadedSecrets(v driver.View, peers []resource.Object) []driver.Finding {
	objects, a := terraformObjects(v)
	stored, b := states(v)
	secrets, c := credentials(v, objects)
	if !a || !b || !c {
		return driver.Unanswered()
	}
	if secret := firstNamed(slices.Concat(stored, secrets), sentByAllowList); secret != "" {
		return []driver.Finding{driver.Refusal(reasonUnsafe, "would let Liqo copy "+markedForPeers(secret))}
	}
	if secret, ids := firstNamed(secrets, sentByDenyList), leaky(peers); secret != "" && ids != "" {
		return []driver.Finding{driver.Refusal(reasonUnsafe, "would let Liqo copy "+secret+", a runner's credentials, to "+ids+"; "+allowListFix)}
	}
	return nil
}

// checkPodSecrets refuses pods that may leave and that use a runner's credentials, such as a peering's
// kubeconfig. What a claim's text reads from a Secret goes into one that is marked for peers.
func checkPodSecrets(v driver.View, n *driver.Node, c driver.Change) []driver.Finding {
	if len(n.Peers) == 0 || !c.Writes() {
		return nil
	}
	used := slices.Clone(n.Secrets)
	for _, r := range n.Reads {
		if r.Kind == "Secret" {
			used = append(used, r.Name)
		}
	}
	if len(used) == 0 {
		return nil
	}
	objects, answered := terraformObjects(v)
	if !answered {
		return driver.Unanswered()
	}
	for _, name := range credentialNames(v, objects) {
		if slices.Contains(used, name) {
			return []driver.Finding{driver.Refusal(reasonUnsafe,
				"may run on a peer, and uses the Secret "+name+", a runner's credentials; give it a Secret of its own, or the placement Local")}
		}
	}
	return nil
}
