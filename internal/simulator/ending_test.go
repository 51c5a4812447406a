package simulator_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/simulator"
)

// recover does what each message says, until the claim is Ready.
func (h *history) recover() error {
	h.Annotate(claimName, claim.AnnotationOverride, "")
	if o := h.Get("Deployment", strangerName); o != nil && o.Label(claim.LabelClaim) == "" {
		h.Delete("Deployment", strangerName)
	}
	m := h.model
	m.infra, m.bad = slices.Clone(m.infra), false
	for i := range m.infra {
		m.infra[i].paused = false
	}
	for range 12 {
		err := cmp.Or(h.apply(m), h.settle())
		if h.unnoticed { // Drift or a rotation may still be news.
			h.checkAll()
			err = cmp.Or(err, h.settle())
		}
		if err != nil {
			return err
		}
		status := h.Status(claimName)
		if status.Phase == claim.Ready {
			return nil
		}
		m = h.follow(m, status)
	}
	return fmt.Errorf("it is not Ready once the faults have stopped: %+v", h.Status(claimName))
}

func (h *history) follow(m model, status claim.Status) model {
	m.infra = slices.Clone(m.infra)
	var failed []string
	for _, n := range status.Nodes {
		switch was, ok := h.released[n.Object.Name]; {
		case ok && (n.Reason == claim.ReasonRenamed || n.Reason == claim.ReasonChangeRefused):
			if was.paused = false; m.index(was.origin) < 0 {
				m.infra = append(m.infra, was)
			}
			m.infra[m.index(was.origin)] = was
		case n.Reason == claim.ReasonRetained:
			m.has[offloading] = true
		case n.Reason == "ReflectionUnsafe":
			h.AddPeer("peer", "AllowList")
		case n.Phase == claim.Failed || n.Phase == claim.Degraded:
			failed = append(failed, n.ID)
		}
	}
	h.retry(failed...)
	return m
}

func (h *history) checkAll() {
	for _, o := range h.List("Terraform") {
		h.Check(o.Ref().Name)
	}
}

// staysQuiet is promises 3 and 4: a periodic check of a settled claim causes no write.
func (h *history) staysQuiet() error {
	h.checkAll()
	h.Now = h.Now.Add(24 * time.Hour)
	for range 2 {
		if err := cmp.Or(h.tick(nil), h.reconcile(simulator.Faults{})); err != nil {
			return err
		}
		if h.moved {
			return errors.New("promise 4: a settled claim caused a write")
		}
	}
	return nil
}

// tearDown is promise 6. The function is not called for a deleted claim, so it
// is first given the few reconciles that it takes to send its Usages.
func (h *history) tearDown() error {
	for range 3 {
		if err := h.reconcile(simulator.Faults{}); err != nil {
			return err
		}
	}
	h.note("delete the claim")
	h.DeleteClaim(claimName)
	for h.moved = true; h.moved; {
		if err := h.tick(nil); err != nil {
			return err
		}
	}
	for _, o := range h.List("") {
		if o.Label(claim.LabelClaim) != "" && (o.Ref().Kind != "NamespaceOffloading" || o.Controller() != nil || o.Terminating()) {
			return fmt.Errorf("promise 6: teardown left %s", o.Ref())
		}
	}
	return nil
}
