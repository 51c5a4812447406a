package main

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/diff"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/bench/internal/meter"
	"github.com/purlin-dev/purlin/test/bench/internal/workload"
	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/scenario"
)

const (
	claimsPerNamespace = 10
	lull               = 10 * time.Second
	pollEvery          = 2 * time.Second
)

// A fleet is many claims, each an app and one bucket.
type fleet struct {
	plane              *controlplane.Plane
	claims             []types.NamespacedName
	purlin, crossplane meter.Process
}

func newFleet(plane *controlplane.Plane, size int) *fleet {
	f := &fleet{plane: plane}
	for i := range size {
		f.claims = append(f.claims, types.NamespacedName{Namespace: fmt.Sprint("team-", i/claimsPerNamespace), Name: fmt.Sprint("shop", i)})
	}
	return f
}

func (f *fleet) run(ctx context.Context) (err error) {
	if f.purlin, err = meter.Child("purlin"); err != nil {
		return err
	}
	if f.crossplane, err = meter.Child("crossplane"); err != nil {
		return err
	}
	for i := 0; i < len(f.claims); i += claimsPerNamespace {
		if err := createNamespace(ctx, f.plane, f.claims[i].Namespace); err != nil {
			return err
		}
	}
	idle := f.crossplane.MiB()
	meter.Table(fmt.Sprintf("%d claims at once under Crossplane", len(f.claims)),
		"Rollout", "To Ready, p50", "The last", "Calls a claim, p50", "Most", "Purlin's CPU", "Crossplane's CPU")
	if err := f.rollOut(ctx, "First install", "ghcr.io/acme/shop:1", false); err != nil {
		return err
	}
	if err := f.rollOut(ctx, "Image and bucket changed", "ghcr.io/acme/shop:2", true); err != nil {
		return err
	}
	objects, writes, err := f.writesOnceSettled(ctx)
	if err != nil {
		return err
	}
	meter.Table("The same claims, settled", "Measure", "Value")
	meter.Row(fmt.Sprintf("Writes to %d objects while every claim is reconciled", objects), len(writes))
	meter.Row("Purlin's memory", meter.MiB(f.purlin.MiB()))
	meter.Row("Crossplane's memory with no claims", meter.MiB(idle))
	meter.Row("Crossplane's memory with these", meter.MiB(f.crossplane.MiB()))
	if len(writes) > 0 {
		return errors.New("settled claims caused writes: " + strings.Join(writes[:min(len(writes), 3)], "\n"))
	}
	return f.addSecrets(ctx)
}

// rollOut applies every claim, and prints how they got to Ready.
func (f *fleet) rollOut(ctx context.Context, title, image string, versioning bool) error {
	calls, purlin, crossplane := f.calls(), f.purlin.CPU(), f.crossplane.CPU()
	pending := map[types.NamespacedName]time.Time{}
	for _, c := range f.claims {
		if err := f.plane.Apply(ctx, c.Namespace, workload.Claim(c.Namespace, c.Name, image, 1, versioning)); err != nil {
			return err
		}
		pending[c] = time.Now()
	}
	var took []time.Duration
	var called []int
	if err := wait.PollUntilContextCancel(ctx, pollEvery, true, func(ctx context.Context) (bool, error) {
		all, err := list(ctx, f.plane.Client, scenario.AppWithInfra)
		now := f.calls()
		for _, u := range all {
			key := client.ObjectKeyFromObject(&u)
			if since, ok := pending[key]; ok && ready(u.Object) {
				took, called = append(took, time.Since(since)), append(called, now[key]-calls[key])
				delete(pending, key)
			}
		}
		return len(pending) == 0, err
	}); err != nil {
		return fmt.Errorf("%d claims did not get ready: %w", len(pending), err)
	}
	meter.Row(title, meter.Percentile(took, 50), meter.Percentile(took, 100), meter.Percentile(called, 50), meter.Percentile(called, 100),
		f.purlin.CPU()-purlin, f.crossplane.CPU()-crossplane)
	return nil
}

func (f *fleet) calls() map[types.NamespacedName]int {
	counts := map[types.NamespacedName]int{}
	for _, c := range f.claims {
		counts[c], _ = f.plane.Function.Calls(c.Namespace, c.Name)
	}
	return counts
}

// writesOnceSettled waits until every claim asks for a long pause, and then describes the objects that
// change in two more calls for each. The second call shows that the first one's reconcile has ended.
func (f *fleet) writesOnceSettled(ctx context.Context) (objects int, writes []string, err error) {
	if err := f.awaitEach(ctx, func(_ types.NamespacedName, _ int, last controlplane.Call) bool {
		return settled(last.Request, last.Response) && last.Response.GetMeta().GetTtl().AsDuration() >= time.Minute
	}); err != nil {
		return 0, nil, fmt.Errorf("the claims did not settle: %w", err)
	}
	// Crossplane's cache lags behind a burst, so the rollout's last reconciles write some claims' conditions again.
	var before map[string]resource.Object
	if err := wait.PollUntilContextCancel(ctx, lull, true, func(ctx context.Context) (still bool, err error) {
		last := before
		before, err = f.versions(ctx)
		return reflect.DeepEqual(last, before), err
	}); err != nil {
		return 0, nil, fmt.Errorf("the writes did not stop: %w", err)
	}
	calls := f.calls()
	if err := f.awaitEach(ctx, func(c types.NamespacedName, count int, _ controlplane.Call) bool { return count >= calls[c]+2 }); err != nil {
		return 0, nil, fmt.Errorf("the claims were not reconciled again: %w", err)
	}
	after, err := f.versions(ctx)
	for name, was := range before {
		if change := diff.Diff(was, after[name]); change != "" {
			writes = append(writes, name+"\n"+change)
		}
		delete(after, name)
	}
	for name := range after {
		writes = append(writes, name)
	}
	return len(before), writes, err
}

func (f *fleet) awaitEach(ctx context.Context, ok func(types.NamespacedName, int, controlplane.Call) bool) error {
	return wait.PollUntilContextCancel(ctx, pollEvery, true, func(context.Context) (bool, error) {
		for _, c := range f.claims {
			if count, last := f.plane.Function.Calls(c.Namespace, c.Name); !ok(c, count, last) {
				return false, nil
			}
		}
		return true, nil
	})
}

// versions returns each claim, and each object that one composes.
func (f *fleet) versions(ctx context.Context) (map[string]resource.Object, error) {
	versions := map[string]resource.Object{}
	for _, kind := range []schema.GroupVersionKind{scenario.AppWithInfra, scenario.Terraform, scenario.Usage, scenario.Deployment, scenario.Service, scenario.Secret} {
		all, err := list(ctx, f.plane.Client, kind)
		if err != nil {
			return nil, err
		}
		for _, u := range all {
			if kind == scenario.AppWithInfra || u.GetLabels()[claim.LabelClaim] != "" {
				versions[kind.Kind+" "+u.GetName()] = u.Object
			}
		}
	}
	return versions, nil
}

// addSecrets shows that Crossplane keeps every Secret of the cluster, once a function requires any.
func (f *fleet) addSecrets(ctx context.Context) error {
	const count, size = 1000, 100 << 10
	peak, err := f.crossplane.Peak(func() error {
		for range count {
			s := &corev1.Secret{Data: map[string][]byte{"release": make([]byte, size)}}
			s.Namespace, s.GenerateName = "default", "unrelated-"
			if err := f.plane.Client.Create(ctx, s); err != nil {
				return err
			}
		}
		return nil
	})
	meter.Row(fmt.Sprintf("Crossplane's memory with %d unrelated Secrets of %d KiB as well", count, size>>10), meter.MiB(peak))
	return err
}
