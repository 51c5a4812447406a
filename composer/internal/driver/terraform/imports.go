package terraform

import (
	"fmt"

	"github.com/purlin-dev/purlin/composer/change"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/driver"
)

// checkImports refuses a plan that imports what another claim has made, as the resource's tags or labels tell.
func checkImports(v driver.View, plan *change.Plan) []driver.Finding {
	if plan == nil || plan.Content == nil {
		return nil
	}
	for _, r := range plan.Content.Resources {
		attributes, _ := r.Before.JSON.(map[string]any)
		for _, attribute := range attributes {
			tags, _ := attribute.(map[string]any)
			if r.Imported && tags[claim.LabelClaim] != nil && (tags[claim.LabelClaim] != v.Name() || tags[claim.Group+"/namespace"] != v.Namespace()) {
				return []driver.Finding{driver.Refusal("NameTaken", fmt.Sprintf(
					"cannot import a %s that is tagged as another claim's; use ref or, if that claim is gone, remove the tag %s", r.Type, claim.LabelClaim))}
			}
		}
	}
	return nil
}
