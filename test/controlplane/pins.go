package controlplane

import (
	"cmp"
	"context"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/purlin-dev/purlin/composer/resource"
)

// startPinFetcher stands in for source-controller, for a source in the stand-in's shard that names a digest or a commit.
// It serves whatever Publish has ever served.
func (p *Plane) startPinFetcher(context.Context) error {
	log, err := p.standInLogger("source-stand-in")
	if err != nil {
		return err
	}
	m, err := manager.New(p.RESTConfig, manager.Options{
		Logger: log, Metrics: metrics.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)},
	})
	if err != nil {
		return err
	}
	for _, kind := range []string{sourcev1.OCIRepositoryKind, sourcev1.GitRepositoryKind} {
		empty := &unstructured.Unstructured{}
		empty.SetGroupVersionKind(sourcev1.GroupVersion.WithKind(kind))
		err := builder.ControllerManagedBy(m).For(empty).WithEventFilter(predicate.GenerationChangedPredicate{}).
			Complete(reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
				source := empty.DeepCopy()
				err := m.GetCache().Get(ctx, req.NamespacedName, source)
				if err == nil {
					err = p.fetchPin(ctx, source)
				}
				return reconcile.Result{}, client.IgnoreNotFound(err)
			}))
		if err != nil {
			return err
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	p.onStop(cancel)
	go func() {
		if err := m.Start(ctx); err != nil {
			log.Error(err, "Stopped")
		}
	}()
	return nil
}

func (p *Plane) fetchPin(ctx context.Context, source *unstructured.Unstructured) error {
	ref := resource.Object(source.Object).Map("spec", "ref")
	sum := cmp.Or(strings.TrimPrefix(ref.Text("digest"), "sha256:"), ref.Text("commit"))
	if sum == "" || source.GetLabels()[shardLabel] != standInShard {
		return nil
	}
	served, ok := p.artifacts.byDigest.Load("sha256:" + sum)
	if !ok {
		return p.report(ctx, source, nil, metav1.Condition{Status: metav1.ConditionFalse, Reason: meta.FailedReason, Message: "nothing was published as " + sum})
	}
	artifact := *served.(*meta.Artifact)
	artifact.Revision = artifact.Digest // As with the real one, it has no tag.
	return p.report(ctx, source, &artifact, stored(&artifact))
}
