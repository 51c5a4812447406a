package composer_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/composer/tfplan"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

const (
	movingIn     = "app: {import: shop, image: 'web:1', port: 80}"
	importedData = "infra: {data: {import: old, volume: {size: 1Gi}}}"
)

// stranger makes an object that is not the claim's, and is marked for it to take.
func (w *world) stranger(text string) resource.Object {
	var o resource.Object
	w.Expect(yaml.Unmarshal([]byte(text), &o)).To(Succeed())
	o.Set("import", "metadata", "annotations", claim.AnnotationResourceName)
	return w.Put(o)
}

// oldApp makes a Deployment and its Service, and returns the Service.
func (w *world) oldApp() resource.Object {
	w.stranger("{apiVersion: apps/v1, kind: Deployment, metadata: {name: shop}, spec: {replicas: 3, selector: {matchLabels: {app: shop}}}}")
	return w.stranger("{apiVersion: v1, kind: Service, metadata: {name: shop}, spec: {selector: {app: shop}, ports: [{port: 80, protocol: TCP}]}}")
}

// finishTakeover approves the app's, and returns what was done to Deployments and Services.
func (w *world) finishTakeover() []string {
	start := len(w.Log)
	w.Expect(w.approve("app")).To(beIn(claim.Ready))
	var story []string
	for _, e := range w.Log[start:] {
		taken := e.Action == simulate.Changed && e.Before.Controller() == nil
		if r := e.Object.Ref(); (r.Kind == "Deployment" || r.Kind == "Service") && (taken || e.Action == simulate.Created || e.Action == simulate.Deleted) {
			story = append(story, map[simulate.Action]string{simulate.Created: "make ", simulate.Changed: "take ", simulate.Deleted: "delete "}[e.Action]+r.String())
		}
	}
	return story
}

func TestPromise10ATakeoverAlwaysHasPodsBehindTheService(t *testing.T) {
	w := newWorld(t)
	service := w.oldApp()
	w.Expect(w.apply(movingIn).Node("app")).To(And(haveReason(claim.AwaitingApproval, claim.ReasonImportPending), say("take over Deployment shop, Service shop;")))
	w.Expect(w.Objects("shop", "app")).To(BeEmpty())
	w.Expect(w.finishTakeover()).To(Equal([]string{
		"make Deployment shop-takeover", "take Service shop", "take Deployment shop", "delete Deployment shop", "make Deployment shop", "delete Deployment shop-takeover",
	}))
	w.Expect(w.Get("Service", "shop").UID()).To(Equal(service.UID()))

	w.Expect(w.apply("app: {image: 'web:1', port: 80}")).To(beIn(claim.Ready))
	w.Expect(w.restarted()).To(BeFalse())
	w.Expect(w.Get("Service", "shop").List("spec", "ports")).To(ConsistOf(Not(HaveKey("name"))))
}

func TestATakeoverUnderRecreateNeverRunsTwoVersions(t *testing.T) {
	w := newWorld(t)
	w.oldApp()
	w.Expect(w.apply("app: {import: shop, image: 'web:1', port: 80, rollout: {strategy: Recreate}}")).To(say("which stops the old pods before it starts new ones"))
	w.Expect(w.finishTakeover()).To(Equal([]string{"take Service shop", "take Deployment shop", "delete Deployment shop", "make Deployment shop"}))
}

func TestATakeoverWhosePodsFailTakesNothing(t *testing.T) {
	w := newWorld(t)
	w.oldApp()
	w.failing = []string{"app"}
	w.apply(movingIn)
	w.Expect(w.approve("app")).To(beIn(claim.Failed))
	w.Expect([]resource.Object{w.Get("Deployment", "shop").Controller(), w.Get("Service", "shop").Controller()}).To(HaveEach(BeNil()))
}

func TestPromise9ATakeoverNeedsItsObjectsHandedOver(t *testing.T) {
	for name, tc := range map[string]struct {
		value        any
		path         []string
		reason, says string
	}{
		"another claim's": {"other", []string{"metadata", "labels", claim.LabelClaim}, "NameTaken", "belongs to the claim other"},
		"Helm's":          {"shop", []string{"metadata", "annotations", "meta.helm.sh/release-name"}, "NotHandedOver", "delete secret -l owner=helm,name=shop"},
		"Flux's":          {"apps", []string{"metadata", "labels", "kustomize.toolkit.fluxcd.io/name"}, "NotHandedOver", "reconcile=disabled"},
		"unmarked":        {nil, []string{"metadata", "annotations"}, "NotHandedOver", "annotate service/shop crossplane.io/"},
		"managed":         {[]any{map[string]any{"manager": "helm"}}, []string{"metadata", "managedFields"}, "NotHandedOver", "patch service/shop"},
		"another port":    {[]any{map[string]any{"name": "web", "port": 80.0, "protocol": "TCP"}}, []string{"spec", "ports"}, claim.ReasonChangeRefused, `port 80, named "web"`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.stranger("{apiVersion: v1, kind: Secret, metadata: {name: release, labels: {owner: helm, name: shop}}}")
			service := w.oldApp()
			w.Put(simulate.With(service, tc.value, tc.path...))
			w.Expect(w.apply(movingIn).Node("app")).To(And(HaveField("Reason", tc.reason), say(tc.says), HaveField("Approval", "")))
			w.Expect(w.Objects("shop", "app")).To(BeEmpty())
		})
	}
}

func TestPromise9AnApprovalCoversOnlyTheObjectsThatWereThere(t *testing.T) {
	w := newWorld(t)
	w.oldApp()
	token := w.apply(movingIn).Node("app").Approval
	w.Delete("Deployment", "shop")
	w.tickUntilIdle()
	w.stranger("{apiVersion: apps/v1, kind: Deployment, metadata: {name: shop}}")
	w.Annotate("shop", claim.AnnotationApprove, token)
	w.Expect(w.settle()).To(beIn(claim.AwaitingApproval))
}

func TestPromise5AnImportedVolumeStays(t *testing.T) {
	w := newWorld(t)
	w.Expect(w.apply(importedData)).To(And(beIn(claim.AwaitingApproval), say("finds no PersistentVolumeClaim old to take over")))
	old := w.stranger("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: old}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}")
	w.Expect(w.settle()).To(say("cannot shrink"))
	w.Expect(w.apply("infra: {data: {import: old, volume: {size: 2Gi}}}")).To(say("awaits approval to take over PersistentVolumeClaim old"))
	w.approve("infra.data")
	w.Expect(w.object("infra.data").UID()).To(Equal(old.UID()))
	w.Expect(w.object("infra.data").Controller()).NotTo(BeNil())

	w.Expect(w.apply("infra: {data: {volume: {size: 2Gi}}}")).To(And(beIn(claim.Failed), say(`cannot change its import from "old" to ""`)))
	w.Expect(w.List("PersistentVolumeClaim")).To(HaveLen(1))
}

const allowsImports = `environments: e: {namespaces: ["*"], values: region: "r", imports: bucket: ["{namespace}-*"]}`

func TestPromise9AnImportStaysWithinWhatTheEnvironmentAllows(t *testing.T) {
	w := newWorld(t)
	w.Expect(w.apply("infra: {a: {bucket: {}, import: ns-a}}")).To(say("allows no bucket to be imported"))
	w.use(allowsImports)
	for spec, says := range map[string]string{
		"infra: {a: {bucket: {}, import: other-a}}":                             "import only ns-*",
		"infra: {a: {queue: {}, import: ns-a}}":                                 "allows no queue",
		"infra: {a: {random: {}, import: ns-a}}":                                "has no effect on a random",
		"infra: {a: {bucket: {}, import: ns-a, mode: Observe}}":                 "mode: Observe",
		"infra: {a: {bucket: {}, import: ns-a}, b: {bucket: {}, import: ns-a}}": "also imported by infra.a",
		"app: {image: x, import: old}, workers: {w: {import: old}}":             "is also the Deployment of",
	} {
		w.Expect(w.apply(spec)).To(And(beIn(claim.Invalid), say(says)))
	}
}

func TestPromise9TheFirstPlanOfAnImportNeedsApproval(t *testing.T) {
	w := newWorld(t)
	w.use(allowsImports)
	w.Expect(w.apply("infra: {assets: {bucket: {}, import: ns-old}}")).To(And(beIn(claim.AwaitingApproval), say(`since it imports "ns-old"`)))
	w.Expect(slices.ContainsFunc(w.object(assets).List("spec", "vars"), func(v resource.Object) bool { return v["name"] == "import_id" && v["value"] == "ns-old" })).To(BeTrue())

	plans := func(owner string) claim.Status {
		w.Put(simulate.With(w.Get("Secret", tfplan.SecretName(w.object(assets))), zipped(`{"format_version": "1.2", "resource_changes": [{"address": "b.this", "type": "b", "mode": "managed",
			"change": {"actions": ["update"], "importing": {"id": "ns-old"}, "before": {"tags_all": {`+owner+`}}}}]}`), "data", "tfplan"))
		return w.settle()
	}
	w.Expect(plans(`"platform.purlin.dev/claim": "other"`).Node(assets)).To(And(haveReason(claim.Failed, "NameTaken"), HaveField("Approval", "")))
	w.Expect(plans("")).To(say("(1 to import, 0 to add, 1 to change, 0 to destroy), which takes over b.this"))
	w.Expect(w.approve(assets)).To(beIn(claim.Ready))
	w.Expect(w.apply("infra: {assets: {bucket: {}, import: ns-new}}").Node(assets)).To(haveReason(claim.Failed, claim.ReasonChangeRefused))
}

// zipped returns a plan as its Secret holds it.
func zipped(plan string) string {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	_, _ = z.Write([]byte(plan))
	_ = z.Close()
	return base64.StdEncoding.EncodeToString(b.Bytes())
}
