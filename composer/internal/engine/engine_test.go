package engine_test

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/change"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/engine"
	"github.com/purlin-dev/purlin/composer/resource"
)

// widget is a kind of node that the engine has never heard of.
const widget graph.Kind = "Widget"

type widgetDriver struct {
	driver.Base
	findings []driver.Finding
}

func (d widgetDriver) Check(driver.View, *driver.Node, driver.Change) []driver.Finding {
	return d.findings
}

var service = claim.ObjectRef{APIVersion: "v1", Kind: "Service", Name: "w"}

// advance asks for a new widget in an empty namespace, and answers the engine's queries.
func advance(kind graph.Kind, p *graph.Protection, approve string, findings ...driver.Finding) engine.Response {
	e := engine.New(map[graph.Kind]driver.Driver{widget: widgetDriver{findings: findings}})
	req := engine.Request{
		Claim: resource.Object{"metadata": map[string]any{"name": "shop", "namespace": "ns", "annotations": map[string]any{claim.AnnotationApprove: approve}}},
		Graph: &graph.Graph{Nodes: []*graph.Node{{ID: "w", StableID: "w", Kind: kind, Protection: p, Objects: []graph.Object{{
			Key: "s", Ref: service, Role: graph.Main, Manifest: `{"apiVersion":"v1","kind":"Service","metadata":{"name":"w"}}`,
		}}}}},
		Answers: resource.Answers{},
	}
	for key, q := range e.Advance(req).Queries {
		if req.Answers[key] = nil; q.Kind == "Namespace" {
			req.Answers[key] = []resource.Object{{"metadata": map[string]any{"uid": "uid"}}}
		}
	}
	return e.Advance(req)
}

func TestANewKindIsProtectedByTheEngine(t *testing.T) {
	g := NewWithT(t)
	retained := advance(widget, &graph.Protection{}, "")
	g.Expect(retained.Desired[driver.KeyOf(service)].List("metadata", "ownerReferences")).To(ConsistOf(HaveKeyWithValue("kind", "Namespace")))
	g.Expect(retained.Changes).To(Equal([]change.Change{{Node: "w", Added: []claim.ObjectRef{service}, Released: true}}))

	suspended := advance(widget, &graph.Protection{Suspend: true}, "")
	g.Expect(suspended.Desired).To(BeEmpty())
	g.Expect(suspended.Status.Node("w").Reason).To(Equal("Suspended"))

	manual := advance(widget, &graph.Protection{Manual: true}, "")
	g.Expect(manual.Desired).To(BeEmpty())
	g.Expect(manual.Changes).To(ConsistOf(And(HaveField("Approval", "awaits approval of its change"), HaveField("Released", false))))
	g.Expect(advance(widget, &graph.Protection{Manual: true}, manual.Status.Node("w").Approval).Desired).To(HaveLen(1))
}

func TestTheGravestFindingDecidesInAnyOrder(t *testing.T) {
	ask, wait, refuse := driver.ApprovalSince("it is new"), driver.Waiting("Busy", "waits"), driver.Refusal("No", "cannot")
	token := advance(widget, nil, "", ask).Status.Node("w").Approval
	for name, tc := range map[string]struct {
		approve  string
		findings []driver.Finding
		want     claim.Phase
	}{
		"Refuse":                   {"", []driver.Finding{ask, wait, refuse}, claim.Failed},
		"Wait":                     {"", []driver.Finding{ask, wait}, claim.Waiting},
		"NeedsApproval":            {"", []driver.Finding{ask}, claim.AwaitingApproval},
		"Approved":                 {token, []driver.Finding{ask}, claim.Progressing},
		"AnApprovalLiftsNoRefusal": {token, []driver.Finding{ask, refuse}, claim.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			for range 2 {
				NewWithT(t).Expect(advance(widget, nil, tc.approve, tc.findings...).Status.Node("w").Phase).To(Equal(tc.want))
				slices.Reverse(tc.findings)
			}
		})
	}
}

func TestAKindWithNoDriverChangesNothing(t *testing.T) {
	g, rsp := NewWithT(t), advance("Gadget", nil, "")
	g.Expect(rsp.Status).To(And(HaveField("Phase", claim.Invalid), HaveField("Message", ContainSubstring(`"Gadget", which has no driver`))))
	g.Expect(rsp.Desired).To(BeEmpty())
}
