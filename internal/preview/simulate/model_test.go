package simulate_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
)

// A model is a claim in a form that any random edit leaves valid.
type model struct {
	// infra is in dependency order: an entry can need only those before it.
	infra []entry
	// uses holds the stable ids that the app refers to.
	uses            []string
	image, replicas int
	has             [features]bool
	// guest says that the namespace has an offloading that is not the claim's.
	guest bool
	// bad makes the claim invalid.
	bad bool
}

type entry struct {
	key, stableID, typ      string
	version, cidr           int
	deletes, manual, paused bool
	needs                   []string
}

// The optional parts of a claim.
const (
	worker = iota
	cron
	migration
	afterwards
	seed
	manifests
	access
	rollback
	canary
	waves
	autoscaling
	offloading
	dropOffloading
	renamedJobs
	dropManifests
	reads
	published
	perPod
	verification
	jointRollback
	workerFollows
	features
)

var (
	types     = []string{"bucket", "network", "postgres", "module", "store", "store", "cache", "task", "ref", "random", "volume", "nothing", "pooled"}
	stableIDs = []string{"a", "b", "c", "d"}
)

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

func some(r *rand.Rand, from []string) []string {
	return slices.DeleteFunc(slices.Clone(from), func(string) bool { return r.IntN(2) == 0 })
}

func newModel(r *rand.Rand) model {
	m := model{uses: some(r, stableIDs), replicas: 2, guest: r.IntN(6) == 0}
	for range 1 + r.IntN(3) {
		m.addEntry(r)
	}
	for range r.IntN(4) {
		m.has[r.IntN(features)] = true
	}
	// A role can only be taken from running pods while another stays, which chance alone would seldom set up.
	if r.IntN(5) == 0 {
		m.has[access], m.has[worker], m.infra[0].typ = true, true, "bucket"
	}
	// So can a volume only be taken from a store that deletes, and that has two.
	if r.IntN(4) == 0 {
		last := &m.infra[len(m.infra)-1]
		last.typ, last.deletes = "store", true
	}
	// A shared release needs several features at once.
	if r.IntN(4) == 0 {
		for _, f := range []int{verification, jointRollback, worker, workerFollows, cron, canary} {
			m.has[f] = r.IntN(4) > 0
		}
	}
	m.has[waves] = m.has[waves] || m.guest
	return m
}

func (m *model) index(stableID string) int {
	return slices.IndexFunc(m.infra, func(e entry) bool { return e.stableID == stableID })
}

func (m *model) addEntry(r *rand.Rand) {
	if o := pick(r, stableIDs); m.index(o) < 0 {
		m.infra = append(m.infra, entry{key: o, stableID: o, typ: pick(r, types), needs: some(r, stableIDs), deletes: r.IntN(2) == 0, manual: r.IntN(5) == 0})
	}
}

// edit returns the model with one random change, and says what it was.
func (m model) edit(r *rand.Rand) (model, string) {
	m.infra, m.bad = slices.Clone(m.infra), false
	if len(m.infra) == 0 {
		m.addEntry(r)
	}
	i := r.IntN(len(m.infra))
	e := &m.infra[i]
	edits := []struct {
		name string
		do   func()
	}{
		{"image", func() { m.image = r.IntN(3) }},
		{"image and parameter", func() { m.image, e.version = r.IntN(3), r.IntN(3) }},
		{"parameter", func() { e.version = r.IntN(3) }},
		{"parameter and approval", func() { e.version, e.manual = r.IntN(3), true }},
		{"parameter and suspend", func() { e.version, e.paused = r.IntN(3), true }},
		{"replicas", func() { m.replicas = 1 + r.IntN(3) }},
		{"feature", func() { f := r.IntN(features); m.has[f] = !m.has[f] }},
		{"another feature", func() { f := r.IntN(features); m.has[f] = !m.has[f] }},
		{"references", func() { m.uses = some(r, stableIDs) }},
		{"edges", func() { e.needs = some(r, stableIDs) }},
		{"reverse edges", func() { slices.Reverse(m.infra) }},
		{"add", func() { m.addEntry(r) }},
		{"remove", func() { m.infra = slices.Delete(m.infra, i, i+1) }},
		{"move", func() { e.key = e.stableID + pick(r, []string{"", "1", "2"}) }},
		{"rename", func() {
			if o := pick(r, stableIDs); m.index(o) < 0 {
				e.key, e.stableID = o, o
			}
		}},
		{"retype", func() { e.typ = pick(r, types) }},
		{"replacing parameter", func() { e.cidr = r.IntN(2) }},
		{"deletion policy", func() { e.deletes = !e.deletes }},
		{"approval", func() { e.manual = !e.manual }},
		{"suspend", func() { e.paused = !e.paused }},
		{"bad", func() { m.bad = true }},
	}
	chosen := pick(r, edits)
	name := chosen.name + " " + e.key
	chosen.do()
	return m, name
}

type object = map[string]any

var telling = map[string]string{"bucket": "name", "network": "vpcId", "postgres": "password", "cache": "password", "ref": "password", "random": "value", "volume": "claimName"}

// reference returns one to the most telling output of an entry.
func (e entry) reference() string {
	return fmt.Sprintf("$(infra.%s.%s)", e.key, cmp.Or(telling[e.typ], "id"))
}

func (m model) entrySpec(i int) object {
	e := m.infra[i]
	spec, inputs, dependsOn := object{"suspend": e.paused}, object{}, []any{}
	for _, need := range m.infra[:i] {
		switch {
		case !slices.Contains(e.needs, need.stableID):
		case e.typ == "module":
			inputs["from_"+need.stableID] = need.reference()
		case e.typ == "postgres" && need.typ == "network":
			inputs["subnetIds"] = "$(infra." + need.key + ".subnetIds)"
		default:
			dependsOn = append(dependsOn, "infra."+need.key)
		}
	}
	if e.typ == "ref" {
		return object{"ref": object{"claim": ownerName, "key": "x", "type": "cache"}, "dependsOn": dependsOn}
	}
	if e.typ == "cache" {
		spec["shareWith"] = []any{"another"}
	}
	params := map[string]object{
		"store":    {"volumes": float64(2 - min(e.version, 1))},
		"cache":    {"size": float64(e.version)},
		"task":     {"size": float64(e.version)},
		"nothing":  {"size": float64(e.version)},
		"pooled":   {"size": float64(e.version)},
		"random":   {"version": float64(1 + e.version), "length": float64(16 + e.cidr)},
		"volume":   {"size": fmt.Sprintf("%dGi", 1+e.version), "accessMode": "ReadWriteMany"},
		"bucket":   {"versioning": e.version == 1},
		"network":  {"cidr": fmt.Sprintf("10.%d.0.0/16", e.cidr)},
		"postgres": {"storage": float64(20 + e.version)},
		"module":   {"source": "modules", "path": "m", "variables": object{"v": float64(e.version)}, "outputs": object{"id": object{}}},
	}[e.typ]
	if e.typ == "postgres" && inputs["subnetIds"] == nil {
		params["subnetIds"] = []any{"a", "b"}
	}
	spec[e.typ], spec["inputs"], spec["dependsOn"] = params, inputs, dependsOn
	spec["deletionPolicy"] = map[bool]string{true: "Delete", false: "Retain"}[e.deletes]
	if e.manual {
		spec["approval"] = "Manual"
	}
	if e.key != e.stableID {
		spec["movedFrom"] = e.stableID
	}
	return spec
}

func (m model) claim() claim.Claim {
	infra, env, grants, workerGrants := object{}, object{}, object{}, object{}
	for i, e := range m.infra {
		if infra[e.key] = m.entrySpec(i); slices.Contains(m.uses, e.stableID) {
			env["USE_"+e.stableID] = e.reference()
		}
		if m.has[access] && e.typ == "bucket" {
			if workerGrants[e.key] = "readWrite"; slices.Contains(m.uses, e.stableID) {
				grants[e.key] = "read"
			}
		}
	}
	if m.bad {
		env["BAD"] = "$(infra.nowhere.name)"
	}
	rollout := object{"rollback": m.has[rollback] || m.has[jointRollback]}
	app := object{"image": fmt.Sprintf("web:%d", m.image), "port": 80.0, "replicas": float64(m.replicas), "env": env, "access": grants, "rollout": rollout}
	app["volumes"] = m.volumes()
	jobs := object{}
	spec := object{"app": app, "infra": infra, "jobs": jobs, "rollback": m.has[jointRollback]}
	for f, job := range map[int]object{cron: {"schedule": "@daily"}, migration: {"when": "BeforeRollout"}, afterwards: {"when": "AfterRollout"}, seed: {"when": "Once"}, verification: {"when": "Verify"}} {
		if m.has[f] {
			jobs[fmt.Sprintf(map[bool]string{true: "k%d", false: "j%d"}[m.has[renamedJobs]], f)] = job
		}
	}
	if m.has[reads] {
		env["WHOLE"], env["TEXT"], app["sidecars"] = "$(secrets.given.a)", "$(secrets.given.b|urlencode)", object{"s": object{}}
	}
	if m.has[published] {
		delete(app, "port")
		app["ports"], app["metrics"] = object{"http": object{"port": 80.0, "expose": "Public"}}, object{}
		app["podPatch"], env["SELF"] = object{"shareProcessNamespace": true}, "$(app.address)"
	}
	if m.has[worker] {
		spec["workers"] = object{"w": object{"access": workerGrants, "dependsOn": map[bool][]any{true: {"app"}, false: {}}[m.has[workerFollows]]}}
	}
	if m.has[manifests] {
		spec["manifests"] = object{"docs": object{"sourceRef": object{"name": "docs"}, "substitute": object{"V": fmt.Sprint(m.image)},
			"deletionPolicy": map[bool]string{true: "Delete", false: "Retain"}[m.has[dropManifests]]}}
	}
	if m.has[offloading] && !m.guest {
		spec["offloading"] = object{"deletionPolicy": map[bool]string{true: "Delete", false: "Retain"}[m.has[dropOffloading]]}
	}
	switch here := (object{"strategy": "Local"}); {
	case m.has[waves]:
		there := map[bool]object{true: {"strategy": "Remote"}, false: here}[m.has[offloading] || m.guest]
		rollout["waves"] = []any{object{"name": "here", "placement": here}, object{"name": "there", "placement": there}}
	case m.has[canary] && !m.has[perPod]:
		rollout["canary"] = []any{object{"percent": 30.0}, object{"percent": 100.0}}
	}
	if m.has[autoscaling] && !m.has[waves] {
		app["autoscaling"], app["resources"] = object{"max": 5.0}, object{"requests": object{"cpu": 1.0}}
	}
	return claim.Claim{Name: claimName, Namespace: namespace, Spec: spec}
}

// volumes returns those that the app mounts. Pods that may leave the cluster have none.
func (m model) volumes() object {
	volumes := object{}
	if m.has[waves] {
		return volumes
	}
	for _, e := range m.infra {
		if e.typ == "volume" && slices.Contains(m.uses, e.stableID) {
			volumes[e.stableID] = object{"mountPath": "/" + e.stableID, "infra": e.key}
		}
	}
	if m.has[perPod] {
		volumes["own"] = object{"mountPath": "/own", "perPod": object{"size": "1Gi"}}
	}
	return volumes
}
