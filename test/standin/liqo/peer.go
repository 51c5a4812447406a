package liqo

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A Policy says which objects of a kind a peer is sent. The zero value passes no flag, which means DenyList.
type Policy string

// The policies of a virtual kubelet.
const (
	// DenyList sends whatever is not marked liqo.io/skip-reflection.
	DenyList Policy = "DenyList"
	// AllowList sends only what is marked liqo.io/allow-reflection.
	AllowList Policy = "AllowList"
)

// A Peer is a cluster that provides a virtual node, which is named after it.
type Peer struct {
	ID                  string
	Labels              map[string]string
	Secrets, ConfigMaps Policy
}

const (
	fieldOwner   = client.FieldOwner("liqo-stand-in")
	localCluster = "home"
)

type fields = map[string]any

func tenantNamespace(id string) string { return "liqo-tenant-" + id }

// Peer makes what `liqoctl peer` leaves behind: a ForeignCluster, a VirtualNode and its Node. For a cluster that is
// already a peer it changes the policies.
func (l *Liqo) Peer(ctx context.Context, p Peer) error {
	cluster := object(clusterKind, "", p.ID)
	cluster.Object["spec"] = fields{"clusterID": p.ID}
	if err := errors.Join(
		client.IgnoreAlreadyExists(l.client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: tenantNamespace(p.ID)}})),
		client.IgnoreAlreadyExists(l.kubelet.AddVirtualNode(ctx, p.ID, p.Labels)),
		l.apply(ctx, cluster),
		l.Reconnect(ctx, p.ID),
		l.apply(ctx, virtualNode(p)),
	); err != nil {
		return fmt.Errorf("cannot peer with %s: %w", p.ID, err)
	}
	return nil
}

// Unpeer removes a peer's node. Its ForeignCluster stays, as with Liqo.
func (l *Liqo) Unpeer(ctx context.Context, id string) error {
	return errors.Join(
		l.client.Delete(ctx, object(virtualNodeKind, tenantNamespace(id), id)),
		l.client.Delete(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: id}}),
	)
}

// Disconnect loses a peer: its ForeignCluster reports errors, and its node falls silent. As with Liqo, the status of
// the offloadings does not change, and one that has a namespace there cannot finish being deleted.
func (l *Liqo) Disconnect(ctx context.Context, id string) error { return l.connect(ctx, id, false) }

// Reconnect undoes Disconnect.
func (l *Liqo) Reconnect(ctx context.Context, id string) error { return l.connect(ctx, id, true) }

func (l *Liqo) connect(ctx context.Context, id string, up bool) error {
	link, node := "Established", "Ready"
	if !up {
		link, node = "Error", "NotReady"
	}
	condition := func(conditionType, status string) any { return fields{"type": conditionType, "status": status} }
	module := func(conditions ...any) any { return fields{"enabled": true, "conditions": conditions} }
	cluster := object(clusterKind, "", id)
	cluster.Object["status"] = fields{
		"role":            "Provider",
		"tenantNamespace": fields{"local": tenantNamespace(id), "remote": tenantNamespace(localCluster)},
		"conditions":      []any{condition("APIServerStatus", link)},
		"modules": fields{
			"networking":     module(condition("NetworkConnectionStatus", link)),
			"authentication": module(condition("AuthIdentityControlPlaneStatus", "Ready")),
			"offloading":     module(condition("OffloadingVirtualNodeStatus", "Ready"), condition("OffloadingNodeStatus", node)),
		},
	}
	if err := l.client.Status().Apply(ctx, client.ApplyConfigurationFromUnstructured(cluster), fieldOwner, client.ForceOwnership); err != nil {
		return err
	}
	if up {
		l.lost.Delete(id)
		return l.kubelet.Regain(ctx, id)
	}
	l.lost.Store(id, true)
	return l.kubelet.Lose(ctx, id)
}

func (l *Liqo) apply(ctx context.Context, o *unstructured.Unstructured) error {
	return l.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(o), fieldOwner, client.ForceOwnership)
}

// virtualNode embeds the virtual kubelet's Deployment, whose flags are the only place where a peer's policies show.
func virtualNode(p Peer) *unstructured.Unstructured {
	args := []any{
		"--foreign-cluster-id=" + p.ID, "--nodename=" + p.ID, "--tenant-namespace=" + tenantNamespace(p.ID), "--home-cluster-id=" + localCluster,
		"--configmap-reflection-workers=3", "--secret-reflection-workers=3", "--enable-apiserver-support=true",
	}
	for _, kind := range []string{"Service", "Ingress", "Event"} {
		args = append(args, policyFlag(kind)+string(DenyList))
	}
	if p.ConfigMaps != "" {
		args = append(args, policyFlag("ConfigMap")+string(p.ConfigMaps))
	}
	if p.Secrets != "" {
		args = append(args, policyFlag("Secret")+string(p.Secrets))
	}
	labels := fields{}
	for k, v := range p.Labels {
		labels[k] = v
	}
	pods := fields{"offloading.liqo.io/component": "virtual-kubelet"}
	o := object(virtualNodeKind, tenantNamespace(p.ID), p.ID)
	o.Object["spec"] = fields{
		"clusterID": p.ID, "createNode": true, "labels": labels,
		"template": fields{"spec": fields{
			"selector": fields{"matchLabels": pods},
			"template": fields{"spec": fields{"containers": []any{
				fields{"name": "virtual-kubelet", "command": []any{"/usr/bin/virtual-kubelet"}, "args": args},
			}}},
		}},
	}
	return o
}

func policyFlag(kind string) string { return "--" + strings.ToLower(kind) + "-reflection-type=" }
