package tofucontroller

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	fieldOwner = client.FieldOwner("tf-controller")

	ready       = "Ready"
	reconciling = "Reconciling"
	stalled     = "Stalled"
	stateLocked = "StateLocked"
)

func (p *pass) set(conditionType string, value metav1.ConditionStatus, reason, message string) {
	apimeta.SetStatusCondition(&p.Status.Conditions, metav1.Condition{
		Type: conditionType, Status: value, Reason: reason, Message: fmt.Sprintf("%.20000s", message), ObservedGeneration: p.Generation,
	})
}

func (p *pass) unset(conditionType string) {
	apimeta.RemoveStatusCondition(&p.Status.Conditions, conditionType)
}

// progress announces a step. Unlike report, it does not claim the generation.
func (p *pass) progress(ctx context.Context, message string) {
	p.set(ready, metav1.ConditionUnknown, "Progressing", message)
	p.publish(ctx)
}

// report records a step's result. It moves status.observedGeneration, though more steps may follow.
func (p *pass) report(value metav1.ConditionStatus, reason, message string) {
	if value != metav1.ConditionUnknown {
		p.unset(reconciling)
	}
	p.set(ready, value, reason, message)
	p.Status.ObservedGeneration, p.Status.LastAttemptedRevision = p.Generation, p.artifact.revision
}

// fail reports err and returns it.
func (p *pass) fail(reason string, err error) error {
	p.report(metav1.ConditionFalse, reason, err.Error())
	return err
}

var lockInfo = regexp.MustCompile(`(?s)Error acquiring the state lock.*?(Lock Info:\s+ID: +(\S+).*?Created:[^\n]*\n)`)

// failTofu reports an error of OpenTofu's, wrapped as it is when it comes back from a real runner.
func (p *pass) failTofu(reason, command string, err error) error {
	if match := lockInfo.FindStringSubmatch(err.Error()); match != nil {
		p.set(stateLocked, metav1.ConditionTrue, "LockHeld", "Terraform Locked with Lock Identifier: "+match[2])
		p.Status.Lock.Pending = match[2]
		err = fmt.Errorf("error acquiring the state lock: %s", match[1])
	}
	return p.fail(reason, fmt.Errorf("error running %s: rpc error: code = Internal desc = %w", command, err))
}

func (p *pass) unlocked() {
	p.unset(stateLocked)
	p.Status.Lock.Pending, p.Status.Lock.LastApplied = "", ""
}

// publish writes the status as Flux's patch helper does: the conditions first, and then the rest, so a reader can see
// one without the other. A status that cannot be written is logged, and sent again with the next.
func (p *pass) publish(ctx context.Context) {
	if err := p.tryPublish(ctx); client.IgnoreNotFound(err) != nil {
		log.FromContext(ctx).Error(err, "Cannot write the status")
	}
}

func (p *pass) tryPublish(ctx context.Context) error {
	if !reflect.DeepEqual(p.Status.Conditions, p.published.Conditions) {
		p.restamp(ctx)
		partial := p.published
		partial.Conditions = p.Status.Conditions
		if err := p.write(ctx, partial); err != nil {
			return err
		}
		p.published.Conditions = slices.Clone(p.Status.Conditions)
	}
	if reflect.DeepEqual(p.Status, p.published) {
		return nil
	}
	if err := p.write(ctx, p.Status); err != nil {
		return err
	}
	p.remember()
	return nil
}

// restamp gives each changed condition the object's newest generation, even one that this pass has not seen.
func (p *pass) restamp(ctx context.Context) {
	newest := newObject(terraformKind)
	if err := p.manager.GetCache().Get(ctx, p.key(p.Name), newest); err != nil {
		return
	}
	for i, c := range p.Status.Conditions {
		if !slices.Contains(p.published.Conditions, c) {
			p.Status.Conditions[i].ObservedGeneration = max(p.Generation, newest.GetGeneration())
		}
	}
}

func (p *pass) write(ctx context.Context, s status) error {
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	patch, err := json.Marshal([]operation{{"test", "/metadata/uid", p.UID}, {"add", "/status", s}})
	if err != nil {
		return err
	}
	o := newObject(terraformKind)
	o.SetNamespace(p.Namespace)
	o.SetName(p.Name)
	return p.client.Status().Patch(ctx, o, client.RawPatch(types.JSONPatchType, patch), fieldOwner)
}

func (p *pass) remember() {
	p.published = p.Status
	p.published.Conditions = slices.Clone(p.Status.Conditions)
}
