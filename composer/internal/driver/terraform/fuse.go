package terraform

import (
	"encoding/base64"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/resource"
)

// To approve a plan by its id makes tofu-controller plan again, and apply that
// other plan. With "auto" it applies the stored one, and then any that it makes.
// So "auto" always comes with a fuse, which fails a new plan before it is stored.
//
// The plain fuse is a webhook with a type of payload that the controller refuses,
// so it calls nothing. That fails the plan of a destroy too, and nobody removes it
// once the claim is deleted. So where Delete is in force the fuse is a file in the
// module's folder, with a resource whose precondition is false. Terraform checks
// that in neither a saved plan, which has its own copy of the module, nor a destroy.
const (
	fuseName     = "purlin-approved-one-plan"
	fuseFile     = "purlin_fuse.tf.json"
	fuseResource = "terraform_data.purlin_fuse"
	fuseText     = `{"resource":{"terraform_data":{"purlin_fuse":{"lifecycle":{"precondition":` +
		`[{"condition":"${path.module == \"\"}","error_message":"` + fuseName + `"}]}}}}}`
)

// Fuse implements driver.Planner.
func (Driver) Fuse(v driver.View, n *driver.Node, main *driver.Object) *driver.Object {
	const maxName = 253
	r := driver.Secret(digest.Name(main.Ref.Name+"-fuse", digest.Of(driver.DigestDigits, fuseText), maxName))
	return &driver.Object{
		Ref: r, Key: driver.KeyOf(r), Record: driver.Record{Key: driver.FuseKey, Role: graph.Input, Naming: graph.ByContent},
		Manifest: driver.PrivateSecret(r.Name, map[string]string{claim.LabelClaim: v.Name(), claim.LabelNode: n.ID}),
		Data:     map[string]any{fuseFile: base64.StdEncoding.EncodeToString([]byte(fuseText))},
	}
}

// arm lets the controller apply the plan that it has stored, and no other.
func arm(m resource.Object, a *driver.Approval) {
	spec := m.Map("spec")
	spec["approvePlan"] = "auto"
	if a.Fuse == "" {
		add(spec, "webhooks", map[string]any{"stage": "post-planning", "url": "", "payloadType": fuseName, "testExpression": "false"})
		spec["destroyResourcesOnDeletion"] = false // Delete that is turned on during this apply must wait for its end.
		return
	}
	add(spec, "fileMappings", map[string]any{"location": "workspace", "path": fuseFile, "secretRef": map[string]any{"name": a.Fuse, "key": fuseFile}})
	if targets, _ := spec["targets"].([]any); len(targets) > 0 {
		add(spec, "targets", fuseResource)
	}
}

// disarm undoes arm, and leaves the webhooks, files and targets of the catalog's template.
func disarm(m resource.Object) {
	if m.Has("spec", "approvePlan") {
		delete(m.Map("spec"), "approvePlan")
	}
	for _, field := range []string{"webhooks", "fileMappings", "targets"} {
		items, _ := m.Get("spec", field).([]any)
		if !slices.ContainsFunc(items, isFuse) {
			continue
		}
		spec := m.Map("spec")
		if spec[field] = slices.DeleteFunc(items, isFuse); len(items) == 1 {
			delete(spec, field)
		}
	}
}

func add(spec resource.Object, field string, item any) {
	items, _ := spec[field].([]any)
	spec[field] = append(items, item)
}

func isFuse(item any) bool {
	fields, _ := item.(map[string]any)
	return item == fuseResource || fields["payloadType"] == fuseName || fields["path"] == fuseFile
}

// fuseBlown reports whether an object has tried to plan while it was armed. That says nothing about its module.
func fuseBlown(o resource.Object) bool {
	failed := o.Condition("Ready").Text("reason")
	armed := o.Text("spec", "approvePlan") == "auto" && o.Get("spec", "disableDriftDetection") == true
	return armed && (failed == "PostPlanningWebhookFailed" || failed == "TFExecPlanFailed")
}
