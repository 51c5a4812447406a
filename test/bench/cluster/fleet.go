package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/standin"
	"github.com/purlin-dev/purlin/test/standin/instant"
)

const (
	claimsPerNamespace = 10
	// appliers is how many claims are being applied at a time.
	appliers = 8
	// lull is how long etcd must store next to nothing for a rollout to be over.
	lull = 3 * time.Second
)

// A fleet is one composer on a plane of its own, with many claims.
type fleet struct {
	composer
	plane *controlplane.Plane
	// modules is the digest of the modules in each namespace.
	modules map[string]string
	// readies has each version of a claim that was Ready.
	readies chan sighting
}

type sighting struct {
	key        types.NamespacedName
	generation int64
	at         time.Time
}

// withFleet starts a plane for the time of work. Every composer gets the same, so none pays for another's claims.
func withFleet(ctx context.Context, c composer, work func(*fleet) error) error {
	const backlog = 1 << 16
	c.config.WithoutTerraform, c.config.WithoutLiqo = true, true
	c.config.CrossplaneFlags, c.config.MemoryLimit = strings.Fields(*crossplaneFlags), "off"
	plane, err := controlplane.Start(ctx, c.config)
	if err != nil {
		return err
	}
	defer plane.Stop()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	f := &fleet{composer: c, plane: plane, modules: map[string]string{}, readies: make(chan sighting, backlog)}
	for _, step := range []func(context.Context, *controlplane.Plane) error{instant.StartTerraform, c.install, f.watch} {
		if err := step(ctx, plane); err != nil {
			return fmt.Errorf("cannot install %s: %w", c.name, err)
		}
	}
	return errors.Join(work(f), plane.Err())
}

func (f *fleet) watch(ctx context.Context, plane *controlplane.Plane) error {
	claims := &unstructured.Unstructured{}
	claims.SetGroupVersionKind(f.kind)
	informers, err := cache.New(plane.RESTConfig, cache.Options{})
	if err != nil {
		return err
	}
	informer, err := informers.GetInformer(ctx, claims)
	if err != nil {
		return err
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{UpdateFunc: func(_, now any) {
		if u := now.(*unstructured.Unstructured); ready(u.Object) {
			f.readies <- sighting{client.ObjectKeyFromObject(u), u.GetGeneration(), time.Now()}
		}
	}})
	go func() { _ = informers.Start(ctx) }() // It fails only if it was started before.
	informers.WaitForCacheSync(ctx)
	return err
}

func ready(o resource.Object) bool {
	c := o.Condition("Ready")
	return c.Text("status") == "True" && c.Int("observedGeneration") == o.Generation()
}

// prepare makes the namespaces for a number of new claims, and returns their names.
func (f *fleet) prepare(ctx context.Context, count int) (keys []types.NamespacedName, err error) {
	var namespace string
	for i := range count {
		if i%claimsPerNamespace == 0 {
			namespace = fmt.Sprint("team-", len(f.modules))
			if err := f.addNamespace(ctx, namespace); err != nil {
				return nil, err
			}
		}
		keys = append(keys, types.NamespacedName{Namespace: namespace, Name: fmt.Sprint("shop", i)})
	}
	return keys, f.awaitLull(ctx)
}

func (f *fleet) addNamespace(ctx context.Context, name string) error {
	if err := f.plane.Apply(ctx, "", fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", name)); err != nil {
		return err
	}
	revision, err := f.plane.Publish(ctx, name, controlplane.ModuleSource, standin.Modules())
	_, f.modules[name], _ = strings.Cut(revision, "@")
	return err
}

// A rollout is how claims got to Ready. Its cost runs until the plane is quiet again.
type rollout struct {
	cost
	// took has, for each claim, the time from the start of the edit of them all.
	took []time.Duration
}

func (f *fleet) rollOut(ctx context.Context, keys []types.NamespacedName, image string) (r rollout, err error) {
	generations, err := f.generations(ctx, keys)
	if err != nil {
		return r, err
	}
	r.cost, err = f.measure(ctx, func() (err error) {
		start := time.Now()
		if err := f.apply(ctx, keys, image); err != nil {
			return err
		}
		if r.took, err = f.awaitReady(ctx, generations, start); err != nil {
			return err
		}
		return errors.Join(f.checkRunning(ctx, image, len(keys)), f.awaitLull(ctx))
	})
	return r, err
}

func (f *fleet) apply(ctx context.Context, keys []types.NamespacedName, image string) error {
	var group errgroup.Group
	group.SetLimit(appliers)
	for _, key := range keys {
		group.Go(func() error { return f.plane.Apply(ctx, key.Namespace, f.claim(key, image, f.modules[key.Namespace])) })
	}
	return group.Wait()
}

// awaitReady waits until each claim has been Ready at a later generation than the given one.
func (f *fleet) awaitReady(ctx context.Context, pending map[types.NamespacedName]int64, start time.Time) (took []time.Duration, err error) {
	for len(pending) > 0 {
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("%d claims did not get ready: %w", len(pending), ctx.Err())
		case seen := <-f.readies:
			if was, ok := pending[seen.key]; ok && seen.generation > was {
				took = append(took, seen.at.Sub(start))
				delete(pending, seen.key)
			}
		}
	}
	return took, nil
}

// generations returns each claim's, which is 0 for one that does not exist.
func (f *fleet) generations(ctx context.Context, keys []types.NamespacedName) (map[types.NamespacedName]int64, error) {
	all, err := list(ctx, f.plane.Client, f.kind)
	known, wanted := map[types.NamespacedName]int64{}, map[types.NamespacedName]int64{}
	for _, u := range all {
		known[client.ObjectKeyFromObject(&u)] = u.GetGeneration()
	}
	for _, key := range keys {
		wanted[key] = known[key]
	}
	return wanted, err
}

// checkRunning catches a composer that says Ready too soon.
func (f *fleet) checkRunning(ctx context.Context, image string, want int) error {
	var all appsv1.DeploymentList
	if err := f.plane.Client.List(ctx, &all); err != nil {
		return err
	}
	running := 0
	for _, d := range all.Items {
		if s := d.Status; d.Spec.Template.Spec.Containers[0].Image == image && s.ObservedGeneration == d.Generation && s.Replicas == 1 && s.UpdatedReplicas == 1 && s.AvailableReplicas == 1 {
			running++
		}
	}
	if running != want {
		return fmt.Errorf("%s says that %d claims are Ready, but %d run %s", f.name, want, running, image)
	}
	return nil
}

// awaitLull waits for a time in which etcd stores no more than the API server's own leases.
func (f *fleet) awaitLull(ctx context.Context) error {
	const leases = 3
	last := -1.0 - leases
	return wait.PollUntilContextCancel(ctx, lull, true, func(ctx context.Context) (bool, error) {
		was := last
		puts, _, err := f.stored(ctx)
		last = puts
		return puts-was <= leases, err
	})
}
