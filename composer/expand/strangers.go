package expand

import (
	"slices"
	"strings"

	"github.com/distribution/reference"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// checkStranger makes a claim say whether an image of another owner gets the app's secrets and access.
func (x *expansion) checkStranger(e *entry, fromApp map[string]any) {
	app, own := x.byID[graph.App], x.written(e)
	if app == nil || app == e || own["image"] == nil || own["inherit"] != nil || app.pods.Image == "" || imageOwner(e.pods.Image) == imageOwner(app.pods.Image) {
		return
	}
	if what := x.inheritedRight(own, fromApp); what != "" {
		x.problems.AddKey(e.path.Field("image"), "%s has another owner than the app's %s, and would inherit the app's %s; set inherit: false, or inherit: true if it is trusted with that",
			e.pods.Image, app.pods.Image, what)
	}
}

// imageOwner returns who publishes an image: its registry, and its organisation there if it has one.
// Docker Hub's official images share a folder and no owner, so each is its own.
func imageOwner(image string) string {
	named, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return image
	}
	if strings.HasPrefix(named.Name(), "docker.io/library/") {
		return named.Name()
	}
	if organisation, _, ok := strings.Cut(reference.Path(named), "/"); ok {
		return reference.Domain(named) + "/" + organisation
	}
	return reference.Domain(named)
}

// inheritedRight names a field of the app that holds a secret or a right, and that an entry does not replace.
func (x *expansion) inheritedRight(own, app map[string]any) string {
	for _, field := range []string{"env", "files", "access"} {
		for _, key := range sortedKeys(object(app, field)) {
			text, _ := object(app, field)[key].(string)
			if object(own, field)[key] == nil && (field == "access" || slices.ContainsFunc(ref.Parse(text).Refs(), x.isSecret)) {
				return field + "." + key
			}
		}
	}
	if secrets, _ := object(app, "envFrom")["secrets"].([]any); len(secrets) > 0 && object(own, "envFrom")["secrets"] == nil {
		return "envFrom.secrets"
	}
	if app["serviceAccountName"] != nil && own["serviceAccountName"] == nil {
		return "serviceAccountName"
	}
	return ""
}

func (x *expansion) isSecret(r ref.Ref) bool { return r.Root() == ref.SecretsRoot || x.isSensitive(r) }
