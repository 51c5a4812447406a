package simulate_test

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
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
	const rounds = 12
	for round := range rounds {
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
		if round >= rounds/2 && h.deleteByHand(status) {
			continue
		}
		m = h.follow(m, status)
	}
	return fmt.Errorf("it is not Ready once the faults have stopped: %+v", h.Status(claimName))
}

// deleteByHand takes the second remedy of a status that offers two, for when the change cannot be undone.
func (h *history) deleteByHand(status claim.Status) (deleted bool) {
	for _, n := range status.Nodes {
		if !strings.HasSuffix(n.Message, "or delete its objects by hand") {
			continue
		}
		for _, o := range h.Objects(claimName, n.ID) {
			h.mayDestroy[o.Ref().Name] = true
			deleted = h.Delete(o.Ref().Kind, o.Ref().Name) || deleted
		}
	}
	return deleted
}

var keptObject = regexp.MustCompile(`stays until (\w+) (\S+), which \S+ keeps, is gone`)

func (h *history) follow(m model, status claim.Status) model {
	m.infra = slices.Clone(m.infra)
	var failed []string
	for _, n := range status.Nodes {
		switch was, ok := h.released[cmp.Or(n.Object.Name, n.ID)]; {
		case ok && (n.Reason == claim.ReasonRenamed && n.Object.Name != "" || n.Reason == claim.ReasonChangeRefused || n.Reason == claim.ReasonRetained):
			if was.paused = false; m.index(was.stableID) < 0 {
				m.infra = append(m.infra, was)
			}
			m.infra[m.index(was.stableID)] = was
		case n.Reason == claim.ReasonRetained:
			m.has[offloading] = true
		case n.Reason == claim.ReasonInUse:
			if named := keptObject.FindStringSubmatch(n.Message); named != nil {
				h.mayDestroy[named[2]] = true
				h.Delete(named[1], named[2])
			}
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
		if err := cmp.Or(h.tick(nil), h.reconcile(simulate.Faults{})); err != nil {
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
		if err := h.reconcile(simulate.Faults{}); err != nil {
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
		retained := (generated(o) || slices.Contains([]string{"NamespaceOffloading", volumeKind, "Cache", "Monitor", "Task"}, o.Ref().Kind)) && o.Controller() == nil && !o.Terminating()
		// What is retained goes on using another claim's entry.
		guards := o.Ref().Kind == "Usage" && strings.HasPrefix(o.Text("spec", "of", "resourceRef", "name"), ownerName)
		if o.Label(claim.LabelClaim) == claimName && !retained && !guards {
			return fmt.Errorf("promise 6: teardown left %s", o.Ref())
		}
	}
	return nil
}
