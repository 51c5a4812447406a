package controlplane

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// controllers are those of kube-controller-manager that run. Without Config.Peers the node lifecycle controller
// does not, so nodes stay Ready with no heartbeat.
var controllers = []string{
	"clusterrole-aggregation", "cronjob", "deployment", "disruption", "garbagecollector", "horizontalpodautoscaling", "job",
	"namespace", "persistentvolume-binder", "podgc", "pvc-protection", "replicaset", "root-ca-cert-publisher", "serviceaccount",
	"statefulset", "ttl-after-finished",
}

func (p *Plane) startAPIServer(ctx context.Context) (err error) {
	etcd, peer := address(nextPort()), "http://"+address(nextPort())
	if _, err := p.runTool(ctx, "etcd", nil,
		"--data-dir="+p.path("etcd"), "--unsafe-no-fsync", "--heartbeat-interval=100", "--election-timeout=500",
		"--listen-client-urls=http://"+etcd, "--advertise-client-urls=http://"+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer,
	); err != nil {
		return err
	}
	if err := p.await(ctx, "etcd", listening(etcd)); err != nil {
		return err
	}

	port := nextPort()
	if p.config.Expose {
		if port, err = p.exposeAPIServer(); err != nil {
			return err
		}
	}
	token := rand.Text()
	if err := os.WriteFile(p.path("tokens.csv"), []byte(token+",admin,admin,system:masters\n"), 0o600); err != nil {
		return err
	}
	key, policies := p.path("certs", "tls.key"), strconv.FormatBool(RunnerPods())
	args := []string{
		"--etcd-servers=http://" + etcd,
		"--advertise-address=" + p.network.plane(), "--endpoint-reconciler-type=master-count",
		"--secure-port=" + strconv.Itoa(port), "--tls-cert-file=" + p.path("certs", "tls.crt"), "--tls-private-key-file=" + key,
		"--token-auth-file=" + p.path("tokens.csv"), "--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + key, "--service-account-signing-key-file=" + key,
		"--service-cluster-ip-range=" + p.ServiceRange(), "--kubelet-preferred-address-types=InternalIP",
		// No controller would lift the not-ready taint that this plugin gives a new node.
		"--disable-admission-plugins=TaintNodesByCondition",
		"--enable-priority-and-fairness=false", "--profiling=false",
		"--feature-gates=MutatingAdmissionPolicy=" + policies, "--runtime-config=admissionregistration.k8s.io/v1beta1=" + policies,
	}
	if p.config.Peers {
		if err := p.writeClientCA(); err != nil {
			return err
		}
		args = append(args, "--client-ca-file="+p.path("certs", "clients.crt"))
	}
	p.Etcd = "http://" + etcd
	if _, err := p.runTool(ctx, "kube-apiserver", nil, args...); err != nil {
		return err
	}

	p.RESTConfig = &rest.Config{Host: "https://" + address(port), BearerToken: token, QPS: -1}
	p.RESTConfig.CAData = p.CA
	if p.Kubeconfig, err = p.writeKubeconfig("admin", clientcmdapi.AuthInfo{Token: token}); err != nil {
		return err
	}
	if p.Client, err = newClient(p.RESTConfig); err != nil {
		return err
	}
	httpClient, err := rest.HTTPClientFor(p.RESTConfig)
	if err != nil {
		return err
	}
	return p.await(ctx, "the API server", answersOK(httpClient, p.RESTConfig.Host+"/readyz"))
}

func (p *Plane) runControllerManager(ctx context.Context, controllers ...string) (*process, error) {
	args := []string{
		"--kubeconfig=" + p.Kubeconfig, "--secure-port=0", "--leader-elect=false", "--kube-api-qps=200", "--kube-api-burst=400",
		"--controllers=" + strings.Join(controllers, ","), "--root-ca-file=" + p.path("certs", "ca.crt"),
	}
	if p.config.Peers {
		args = append(args, "--cluster-signing-cert-file="+p.path("certs", "clients.crt"), "--cluster-signing-key-file="+p.path("certs", "clients.key"))
	}
	return p.runTool(ctx, "kube-controller-manager", nil, args...)
}

func (p *Plane) startControllers(ctx context.Context) error {
	enabled := controllers
	if p.hasNode() {
		enabled = append([]string{"endpointslice"}, enabled...)
	}
	if p.config.Peers {
		enabled = append(enabled, peerControllers...)
	}
	if _, err := p.runControllerManager(ctx, enabled...); err != nil {
		return err
	}
	_, err := p.runTool(ctx, "kube-scheduler", nil, "--kubeconfig="+p.Kubeconfig, "--secure-port=0", "--leader-elect=false")
	return err
}

func (p *Plane) awaitControllers(ctx context.Context) error {
	return p.await(ctx, "kube-controller-manager", func(ctx context.Context) error {
		return p.Client.Get(ctx, client.ObjectKey{Namespace: "default", Name: "default"}, &corev1.ServiceAccount{})
	})
}

// ClientFor returns a client that acts as the given user, who has only the rights that a test binds.
func (p *Plane) ClientFor(user string, groups ...string) (client.WithWatch, error) {
	config := rest.CopyConfig(p.RESTConfig)
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: groups}
	return newClient(config)
}

// KubeconfigFor returns the path of a kubeconfig that acts as the given user, for running a command as them.
func (p *Plane) KubeconfigFor(user string, groups ...string) (string, error) {
	return p.writeKubeconfig(rand.Text(), clientcmdapi.AuthInfo{Token: p.RESTConfig.BearerToken, Impersonate: user, ImpersonateGroups: groups})
}

func (p *Plane) writeKubeconfig(name string, user clientcmdapi.AuthInfo) (string, error) {
	const entry = "purlin"
	path := p.path(name + ".kubeconfig")
	if err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{entry: {Server: p.RESTConfig.Host, CertificateAuthorityData: p.CA}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{entry: &user},
		Contexts:       map[string]*clientcmdapi.Context{entry: {Cluster: entry, AuthInfo: entry}},
		CurrentContext: entry,
	}, path); err != nil {
		return "", fmt.Errorf("cannot write a kubeconfig: %w", err)
	}
	return path, nil
}

// newClient returns a client that has Go types for Kubernetes' and Flux's kinds.
func newClient(config *rest.Config) (client.WithWatch, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), sourcev1.AddToScheme(scheme), kustomizev1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	return client.NewWithWatch(config, client.Options{Scheme: scheme})
}
