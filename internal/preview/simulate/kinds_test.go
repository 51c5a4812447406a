package simulate_test

import (
	"encoding/base64"
	"fmt"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

// This file gives the histories the kinds of node that the built-in catalog
// cannot: types of objects with their operators, and an entry that another claim shares.

const (
	volumeKind = "PersistentVolumeClaim"
	ownerName  = "owner"
	ownerNode  = "infra.x"
)

// everyKind has three types of objects. A store has several objects that hold data.
// A cache goes by kstatus, has a sibling with no status, and gets its password from
// its operator. A task runs to completion, by the catalog's rule. It also has a type
// that is empty, and one with a cache beside its module.
const everyKind = `package c
import "purlin.dev/std"
std.#Catalog
types: std.types
workloads: std.workloads
environments: e: {namespaces: ["*"], sources: modules: open: true, expose: Public: {}, values: oidcProviderArn: "arn:aws:iam::1:oidc-provider/example.com"}
types: store: {
	#params: volumes: int
	#node: _
	kinds: [{apiVersion: "v1", kind: "PersistentVolumeClaim"}]
	for i in [1, 2] if i <= #params.volumes {
		objects: "v\(i)": {role: "Main", manifest: {apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: name: "\(#node.name)-\(i)", spec: {}}}
	}
	outputs: id: value: "` + outputMark + `\(#node.name)-1"
}
types: cache: {
	#params: size: int
	#node: _
	kinds: [{apiVersion: "example.com/v1", kind: "Cache"}, {apiVersion: "example.com/v1", kind: "Monitor"}]
	objects: cache: {role: "Main", manifest: {apiVersion: "example.com/v1", kind: "Cache", metadata: name: #node.name, spec: size: #params.size}}
	objects: monitor: manifest: {apiVersion: "example.com/v1", kind: "Monitor", metadata: name: #node.name + "-monitor", spec: {}}
	outputs: password: {sensitive: true, secret: {name: #node.name + "-auth", key: "password"}}
}
types: task: {
	#params: size: int
	#node: _
	kinds: [{apiVersion: "example.com/v1", kind: "Task"}]
	objects: task: {
		role: "Main", named: "Run"
		health: {healthy: "self.status.phase == 'Done'", failed: "self.status.phase == 'Failed'"}
		manifest: {apiVersion: "example.com/v1", kind: "Task", metadata: name: #node.name, spec: size: #params.size}
	}
	outputs: id: value: "task"
}
types: nothing: {#params: size: int, outputs: id: value: "nothing-\(#params.size)"}
types: pooled: {
	#params: size: int @var()
	#node: _
	module: {source: "modules", path: "m"}
	kinds: [{apiVersion: "example.com/v1", kind: "Cache"}]
	companions: pool: {role: "Main", manifest: {apiVersion: "example.com/v1", kind: "Cache", metadata: name: #node.name + "-pool", spec: {size: #params.size, of: "$(self.id)"}}}
	outputs: {id: {}, password: {sensitive: true, secret: {name: #node.name + "-pool-auth", key: "password"}}}
}`

// operators returns the controllers of those types' objects.
func (h *history) operators() map[string]func(resource.Object) resource.Object {
	return map[string]func(resource.Object) resource.Object{
		"Monitor": nil,
		"Cache":   h.cacheOperator,
		"Task": func(o resource.Object) resource.Object {
			switch phase := o.Text("status", "phase"); {
			case phase == "":
				return resource.Object{"phase": "Running"}
			case phase != "Running":
				return nil
			case h.Fails(o):
				return resource.Object{"phase": "Failed"}
			}
			return resource.Object{"phase": "Done"}
		},
	}
}

// cacheOperator stamps only its condition with a generation, as many do.
func (h *history) cacheOperator(o resource.Object) resource.Object {
	name := o.Ref().Name
	password := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%s%d%s%s", passwordMark, h.rotations, outputMark, name))
	if secret := h.Get("Secret", name+"-auth"); secret == nil {
		h.Put(resource.Object{"apiVersion": "v1", "kind": "Secret", "metadata": object{"name": name + "-auth"}, "data": object{"password": password}})
	} else if secret.Text("data", "password") != password {
		h.Put(simulate.With(secret, password, "data", "password"))
	}
	ready := object{"type": "Ready", "status": "True", "observedGeneration": float64(o.Generation())}
	if h.Fails(o) {
		ready["status"], ready["reason"], ready["message"] = "False", "Failed", fmt.Sprintf("cannot log in with %s%d%s%s", passwordMark, h.rotations, outputMark, name)
	}
	return resource.Object{"conditions": []any{ready}}
}

// rotateGiven gives the Secret that the app may read new values.
func (h *history) rotateGiven() {
	secret := h.Get("Secret", "given")
	if secret == nil {
		secret = resource.Object{"apiVersion": "v1", "kind": "Secret", "metadata": object{"name": "given"}}
	}
	value := base64.StdEncoding.EncodeToString(fmt.Append(nil, passwordMark, len(h.trace)))
	h.Put(simulate.With(secret, object{"a": value, "b": value}, "data"))
}

// editOwner gives the claim that shares an entry a random size for it.
func (h *history) editOwner() error {
	entry := object{"cache": object{"size": float64(h.rand.IntN(3))}, "shareWith": []any{claimName}}
	owner := claim.Claim{Name: ownerName, Namespace: namespace, Spec: object{"infra": object{"x": entry}}}
	g, err := h.expand(owner)
	h.note("owner %v", entry)
	h.Apply(owner, g, err)
	return err
}

func (h *history) reconcileOwner() error {
	start := len(h.Log)
	r, err := h.Reconcile(ownerName, simulate.Faults{})
	if h.moved = r.Wrote; r.Wrote {
		h.note("reconcile the owner: %s", r.Response.Status.Message)
		h.noteEvents(start)
	}
	return err
}
