package cluster

import (
	"context"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/resource"
)

// leastKubernetes is the first version with admission policies and a preStop sleep.
const leastKubernetes = "v1.30"

// A controller is a program that claims depend on.
type controller struct {
	check, name string
	// serves is a kind that it brings, and label is one that its own manifests put on its Deployment.
	serves kind
	label  string
	// least is the oldest version of its image that works, and release what a user installs to get that.
	least, release string
	// absent is the result if it is missing or too old.
	absent Result
	// forModules says that a cluster which runs no Terraform can do without it.
	forModules bool
}

// Before v2.2, Crossplane cannot tell a function whether a kind is installed. source-controller fetches modules, and
// kustomize-controller applies a claim's manifests.
var controllers = []controller{
	{"Crossplane", "Crossplane", kind{"protection.crossplane.io/v1beta1", "Usage"}, "app=crossplane", "v2.2", "Crossplane v2.2", Fail, false},
	{"Flux", "source-controller", kind{"source.toolkit.fluxcd.io/v1", "OCIRepository"}, "app.kubernetes.io/component=source-controller", "v1.6", "Flux v2.6", Fail, true},
	{"Flux", "kustomize-controller", fluxKind, "app.kubernetes.io/component=kustomize-controller", "v1.6", "Flux v2.6", Warn, false},
	{"Terraform", "tofu-controller", terraformKind, "app.kubernetes.io/name=tofu-controller", "v0.16", "tofu-controller v0.16", Fail, true},
}

func (k *checker) kubernetes() {
	const check = "Kubernetes"
	info, err := k.server.ServerVersion()
	switch {
	case !k.found(check, err, Unknown, "the API server's version", ""):
	case older(info.GitVersion, leastKubernetes):
		k.add(check, Fail, info.GitVersion+" is too old", "upgrade to "+leastKubernetes+" or later")
	default:
		k.add(check, Pass, info.GitVersion, "")
	}
}

// controller looks for a controller's API, and then for its Deployment. That may have another label, or run elsewhere.
func (k *checker) controller(ctx context.Context, c controller) {
	install := "install " + c.release + " or later"
	if _, err := k.resourceOf(c.serves); meta.IsNoMatchError(err) {
		if other, err := k.api.RESTMapper().RESTMapping(schema.FromAPIVersionAndKind(c.serves.apiVersion, c.serves.name).GroupKind()); err == nil {
			k.add(c.check, c.absent, c.name+" is too old: it serves "+c.serves.name+" only as "+other.Resource.Version, install)
			return
		}
		k.add(c.check, c.absent, c.name+" is missing: nothing serves "+c.serves.String(), install)
		return
	}
	key, value, _ := strings.Cut(c.label, "=")
	deployments, err := k.list(ctx, kind{"apps/v1", "Deployment"}, "", client.MatchingLabels{key: value})
	if !k.found(c.check, err, Warn, "the Deployment of "+c.name, "") {
		return
	}
	if len(deployments) == 0 {
		k.add(c.check, Warn, "no Deployment has the label "+c.label, "make sure that "+c.name+" runs")
		return
	}
	available := slices.IndexFunc(deployments, func(d resource.Object) bool { return d.Int("status", "availableReplicas") > 0 })
	d := deployments[max(available, 0)]
	tag := imageTag(d)
	switch what := strings.TrimSpace(c.name + " " + tag); {
	case older(tag, c.least):
		k.add(c.check, c.absent, what+" is too old", install)
	case available < 0:
		k.add(c.check, c.absent, c.name+" has no available pod", "see kubectl describe deployment "+d.Ref().Name+" -n "+namespaceOf(d))
	default:
		k.add(c.check, Pass, what+" is running", "")
	}
}

// imageTag returns the tag of a Deployment's first image, if it has one.
func imageTag(deployment resource.Object) string {
	for _, c := range deployment.List("spec", "template", "spec", "containers") {
		image, _, _ := strings.Cut(c.Text("image"), "@")
		if tag, err := name.NewTag(image, name.WithDefaultTag("")); err == nil {
			return tag.TagStr()
		}
	}
	return ""
}

// older reports whether a text is a version, and one before the least.
func older(text, least string) bool {
	v, err := version.ParseGeneric(text)
	return err == nil && v.LessThan(version.MustParseGeneric(least))
}
