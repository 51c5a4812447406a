package plan

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
)

// Connect returns the cluster of a kubeconfig's context. Empty arguments mean
// kubectl's defaults, though never its fallback to localhost. Nothing is loaded
// until the first read, so states in another backend need no kubeconfig.
func Connect(kubeconfig, contextName string) Cluster {
	c := &kubeCluster{}
	c.client = sync.OnceValues(func() (*dynamic.DynamicClient, error) {
		rules := clientcmd.NewDefaultClientConfigLoadingRules()
		rules.ExplicitPath, rules.MigrationRules = kubeconfig, nil
		loaded, err := rules.Load()
		if err != nil {
			return nil, fmt.Errorf("cannot load the kubeconfig: %w", err)
		}
		if c.context = cmp.Or(contextName, loaded.CurrentContext); loaded.Contexts[c.context] == nil {
			return nil, fmt.Errorf("the kubeconfig has no context %q; name a cluster with --kubeconfig or --context", c.context)
		}
		config, err := clientcmd.NewNonInteractiveClientConfig(*loaded, c.context, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
		if err != nil {
			return nil, fmt.Errorf("cannot load the kubeconfig: %w", err)
		}
		config.Timeout = time.Minute
		return dynamic.NewForConfig(config)
	})
	return c
}

type kubeCluster struct {
	client  func() (*dynamic.DynamicClient, error)
	context string
}

func (c *kubeCluster) Name() string { return "context " + c.context }

func (c *kubeCluster) Get(ctx context.Context, namespace string, ref claim.ObjectRef) (resource.Object, error) {
	client, err := c.client()
	if err != nil {
		return nil, err
	}
	// The guess is right for Secrets and claims, and spares the right to discover.
	plural, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
	found, err := client.Resource(plural).Namespace(namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return found.Object, nil
}
