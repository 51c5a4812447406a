package scenario

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
)

// A Mark is a point in the history: an etcd revision. A plane has one etcd, so marks order changes to all kinds.
type Mark int64

// Beginning is before every change.
const Beginning Mark = 0

// A Change is one write to an object.
type Change struct {
	At     Mark
	Seen   time.Time
	Type   watch.EventType
	Object resource.Object
}

// Is reports whether the change is to an object of a kind and, unless id is empty, of that node.
func (c Change) Is(kind schema.GroupVersionKind, id string) bool {
	return c.Object.Ref().Kind == kind.Kind && (id == "" || c.Object.Label(claim.LabelNode) == id)
}

// GomegaString keeps whole objects out of failure messages.
func (c Change) GomegaString() string {
	return fmt.Sprintf("%s %s at %d, generation %d", c.Type, c.Object.Ref(), c.At, c.Object.Generation())
}

type history struct {
	mu      sync.Mutex
	kinds   []schema.GroupVersionKind
	changes []Change
}

// Watch adds kinds to the history from now on. Claims, Terraform objects, Usages, Deployments, Jobs, pods and Secrets
// are in it from the start, if they are installed.
func (n *Tenant) Watch(kinds ...schema.GroupVersionKind) {
	n.T.Helper()
	for _, kind := range kinds {
		if err := n.follow(n.T.Context(), kind); !apimeta.IsNoMatchError(err) {
			n.Expect(err).NotTo(HaveOccurred())
			n.history.kinds = append(n.history.kinds, kind)
		}
	}
}

// follow adds the objects of a kind to the history, and then each change to them.
func (n *Tenant) follow(ctx context.Context, kind schema.GroupVersionKind) error {
	list := listOf(kind)
	if err := n.Plane.Client.List(ctx, list, client.InNamespace(n.Namespace)); err != nil {
		return err
	}
	quiet := logr.NewContext(ctx, logr.Discard()) // It would log each attempt while the API server is down.
	watcher, err := watchtools.NewRetryWatcherWithContext(quiet, list.GetResourceVersion(), &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return n.Plane.Client.Watch(ctx, listOf(kind), client.InNamespace(n.Namespace), &client.ListOptions{Raw: &options})
		},
	})
	if err != nil {
		return err
	}
	for _, o := range list.Items {
		n.history.add(watch.Added, &o)
	}
	n.history.addMissedDeletions(kind, list)
	go func() {
		for event := range watcher.ResultChan() {
			if o, ok := event.Object.(*unstructured.Unstructured); ok {
				n.history.add(event.Type, o)
			}
		}
		// A watch cannot be resumed across a change to its kind's definition, or a restart of the API server.
		for ctx.Err() == nil && n.follow(ctx, kind) != nil {
			time.Sleep(time.Second)
		}
	}()
	return nil
}

func (h *history) add(what watch.EventType, o *unstructured.Unstructured) {
	change := Change{At: markOf(o.GetResourceVersion()), Seen: time.Now(), Type: what, Object: plain(o)}
	h.mu.Lock()
	defer h.mu.Unlock()
	if what == watch.Added && slices.ContainsFunc(h.changes, func(c Change) bool { return c.Object.UID() == change.Object.UID() }) {
		change.Type = watch.Modified // It was listed again.
	}
	h.changes = append(h.changes, change)
}

// addMissedDeletions notes the deletion of each object that was last seen before a list, and is not in it.
func (h *history) addMissedDeletions(kind schema.GroupVersionKind, list *unstructured.UnstructuredList) {
	h.mu.Lock()
	defer h.mu.Unlock()
	last := map[string]Change{}
	for _, c := range h.changes {
		if c.Is(kind, "") && c.At >= last[c.Object.UID()].At {
			last[c.Object.UID()] = c
		}
	}
	for _, o := range list.Items {
		delete(last, string(o.GetUID()))
	}
	listed := markOf(list.GetResourceVersion())
	for _, c := range last {
		if c.Type != watch.Deleted && c.At < listed {
			h.changes = append(h.changes, Change{At: listed, Seen: time.Now(), Type: watch.Deleted, Object: c.Object})
		}
	}
}

func (h *history) since(mark Mark) []Change {
	h.mu.Lock()
	defer h.mu.Unlock()
	changes := slices.DeleteFunc(slices.Clone(h.changes), func(c Change) bool { return c.At <= mark })
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Compare(a.At, b.At) })
	return changes
}

// onChange returns a check for Eventually that calls done only when an object of the kind has changed, or after a
// while. Tests that poll would otherwise make a third of the API server's requests.
func (n *Tenant) onChange(kind schema.GroupVersionKind, done func() bool) func() bool {
	const longest = 5 * time.Second
	var checked time.Time
	return func() bool {
		if time.Since(checked) < longest && !n.history.changedAfter(kind, checked) {
			return false
		}
		checked = time.Now()
		return done()
	}
}

func (h *history) changedAfter(kind schema.GroupVersionKind, t time.Time) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.ContainsFunc(h.changes, func(c Change) bool { return c.Seen.After(t) && c.Is(kind, "") })
}

func markOf(resourceVersion string) Mark {
	revision, _ := strconv.ParseInt(resourceVersion, 10, 64)
	return Mark(revision)
}

// Mark returns the present.
func (n *Tenant) Mark() Mark {
	n.T.Helper()
	list := listOf(ConfigMap)
	n.Expect(n.Plane.Client.List(n.T.Context(), list, client.InNamespace(n.Namespace), client.Limit(1))).To(Succeed())
	return markOf(list.GetResourceVersion())
}

// History returns every change from a mark until now, oldest first.
func (n *Tenant) History(since Mark) []Change {
	n.T.Helper()
	now := n.Mark()
	for _, kind := range n.history.kinds {
		n.Eventually(n.caughtUp).WithArguments(kind).Should(BeTrue(), "the watch of %s is behind", kind.Kind)
	}
	return slices.DeleteFunc(n.history.since(since), func(c Change) bool { return c.At > now })
}

// caughtUp reports whether the history has seen each object of a kind as it is, and the deletion of all others.
func (n *Tenant) caughtUp(kind schema.GroupVersionKind) bool {
	objects := n.List(kind)
	seen := map[string]Mark{}
	for _, c := range n.history.since(Beginning) {
		if c.Type == watch.Deleted {
			delete(seen, c.Object.UID())
		} else if c.Is(kind, "") {
			seen[c.Object.UID()] = c.At
		}
	}
	return len(seen) == len(objects) && !slices.ContainsFunc(objects, func(o resource.Object) bool {
		return seen[o.UID()] < markOf(o.Text("metadata", "resourceVersion"))
	})
}

// Statuses returns each status that the claim has had since a mark.
func (c *Claim) Statuses(since Mark) []claim.Status {
	c.T.Helper()
	var statuses []claim.Status
	for _, change := range c.History(since) {
		if change.Is(AppWithInfra, "") && change.Object.Ref().Name == c.Name {
			statuses = append(statuses, claim.StatusOf(change.Object))
		}
	}
	return statuses
}
