// Package cluster reads and steers the claims in a cluster: what status,
// approve, retry, override, orphans and check do, apart from printing it.
//
// It writes nothing but a claim's three steering annotations, the pod that ends
// a lost run, and what package rollout asks for. Text that it returns is
// printable, and holds none of the claim's sensitive values.
package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
)

// fieldManager owns the annotations that we write. Left to the default, it would
// be the program's name, and Flux undoes the work of any that starts with "kubectl".
const fieldManager = "purlin"

var (
	claimKind     = kind{claim.APIVersion, claim.Kind}
	terraformKind = kind{"infra.contrib.fluxcd.io/v1alpha2", "Terraform"}
	fluxKind      = kind{"kustomize.toolkit.fluxcd.io/v1", "Kustomization"}
)

type kind struct{ apiVersion, name string }

func (k kind) String() string { return "the kind " + k.name + " (" + k.apiVersion + ")" }

func kindOf(r claim.ObjectRef) kind { return kind{r.APIVersion, r.Kind} }

// A Client talks to one cluster.
type Client struct {
	api    client.Client
	pods   rest.Interface
	server discovery.ServerVersionInterface
	// kinds holds those of the cluster's catalog, once that has been read.
	kinds []kind
}

// New returns a client. It makes no request.
func New(config *rest.Config) (*Client, error) {
	ctrllog.SetLogger(logr.Discard()) // Without one, controller-runtime prints a stack trace.
	config = rest.CopyConfig(config)
	config.ContentType, config.QPS, config.Burst = runtime.ContentTypeJSON, 50, 100
	config.WarningHandler = rest.NoWarnings{}

	scheme := runtime.NewScheme()
	if err := cmp.Or(corev1.AddToScheme(scheme), authorizationv1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	transport, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	api, err := client.New(config, client.Options{Scheme: scheme, HTTPClient: transport})
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	pods, err := apiutil.RESTClientForGVK(corev1.SchemeGroupVersion.WithKind("Pod"), true, false, config, serializer.NewCodecFactory(scheme), transport)
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	return &Client{api: api, pods: pods, server: discovery.NewDiscoveryClient(pods)}, nil
}

func (c *Client) get(ctx context.Context, k kind, namespace, name string) (resource.Object, error) {
	u := &unstructured.Unstructured{Object: map[string]any{"apiVersion": k.apiVersion, "kind": k.name}}
	if err := c.api.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, u); err != nil {
		return nil, err
	}
	return u.Object, nil
}

// list returns objects by namespace and name. The empty namespace is all of them.
func (c *Client) list(ctx context.Context, k kind, namespace string, opts ...client.ListOption) ([]resource.Object, error) {
	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": k.apiVersion, "kind": k.name + "List"}}
	if err := c.api.List(ctx, list, append(opts, client.InNamespace(namespace))...); err != nil {
		return nil, err
	}
	objects := make([]resource.Object, len(list.Items))
	for i, item := range list.Items {
		objects[i] = item.Object
	}
	slices.SortFunc(objects, func(a, b resource.Object) int {
		return cmp.Or(strings.Compare(namespaceOf(a), namespaceOf(b)), strings.Compare(a.Ref().Name, b.Ref().Name))
	})
	return objects, nil
}

func namespaceOf(o resource.Object) string { return o.Text("metadata", "namespace") }

// Namespaces returns the names of the cluster's namespaces.
func (c *Client) Namespaces(ctx context.Context) ([]string, error) {
	objects, err := c.list(ctx, kind{"v1", "Namespace"}, "")
	names := make([]string, len(objects))
	for i, o := range objects {
		names[i] = o.Ref().Name
	}
	return names, err
}
