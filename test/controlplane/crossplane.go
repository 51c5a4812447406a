package controlplane

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	rbacac "k8s.io/client-go/applyconfigurations/rbac/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/test/tools"
)

// CrossplaneUser is who Crossplane is to the API server.
const CrossplaneUser = "system:serviceaccount:crossplane-system:crossplane"

const (
	kindXRD = "CompositeResourceDefinition"

	crossplaneAccount = `
apiVersion: v1
kind: Namespace
metadata: {name: crossplane-system}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: crossplane, namespace: crossplane-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: crossplane}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: crossplane}
subjects: [{kind: ServiceAccount, name: crossplane, namespace: crossplane-system}]
`
)

// startCrossplane installs the caller's manifests and runs Crossplane until they can be used.
func (p *Plane) startCrossplane(ctx context.Context) error {
	if p.config.Node {
		return nil
	}
	source, err := tools.SourceDir(ctx, "crossplane")
	if err != nil {
		return err
	}
	manifests, err := decodeFiles(p.config.Manifests...)
	if err != nil {
		return err
	}
	if err := p.apply(ctx, manifests...); err != nil {
		return err
	}
	kubeconfig, err := p.createCrossplaneAccount(ctx, source)
	if err != nil {
		return err
	}

	webhookPort, healthPort := nextPort(), nextPort()
	env := []string{"KUBECONFIG=" + kubeconfig, "TLS_CLIENT_CERTS_DIR=" + p.path("certs"), "TLS_SERVER_CERTS_DIR=" + p.path("certs")}
	args := []string{
		"core", "start", "--package-runtime=External", "--xpkg-cache-dir=" + p.path("xpkg"),
		"--webhook-port=" + strconv.Itoa(webhookPort), "--health-probe-port=" + strconv.Itoa(healthPort),
		"--metrics-port=" + strconv.Itoa(nextPort()),
	}
	if args = append(args, p.config.CrossplaneFlags...); p.config.Debug {
		args = append(args, "--debug")
	}
	if _, err := p.runTool(ctx, "crossplane", env, args...); err != nil {
		return err
	}
	if err := p.await(ctx, "Crossplane", answersOK(http.DefaultClient, "http://"+address(healthPort)+"/readyz")); err != nil {
		return err
	}
	if err := p.installUsageWebhook(ctx, source, webhookPort); err != nil {
		return err
	}
	return p.awaitUsable(ctx, manifests)
}

// createCrossplaneAccount returns a kubeconfig for a ServiceAccount with the rights that Crossplane's chart gives.
func (p *Plane) createCrossplaneAccount(ctx context.Context, source string) (string, error) {
	roles, err := chartRoles(source)
	if err != nil {
		return "", err
	}
	if err := p.Apply(ctx, "", roles+"\n---"+crossplaneAccount); err != nil {
		return "", err
	}

	// The full controller manager starts after Crossplane, which has no rights until its roles are aggregated.
	aggregator, err := p.runControllerManager(ctx, "clusterrole-aggregation")
	if err != nil {
		return "", err
	}
	defer aggregator.kill()
	if err := p.await(ctx, "Crossplane's ClusterRole", func(ctx context.Context) error {
		var role rbacv1.ClusterRole
		if err := p.Client.Get(ctx, client.ObjectKey{Name: "crossplane"}, &role); err != nil || len(role.Rules) > 0 {
			return err
		}
		return errors.New("it has no rules")
	}); err != nil {
		return "", err
	}

	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "crossplane-system", Name: "crossplane"}}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(30 * 24 * 3600))}}
	if err := p.Client.SubResource("token").Create(ctx, account, request); err != nil {
		return "", fmt.Errorf("cannot get Crossplane's token: %w", err)
	}
	return p.writeKubeconfig("crossplane", clientcmdapi.AuthInfo{Token: request.Status.Token})
}

var (
	chartName = regexp.MustCompile(`\{\{ template "crossplane.name" \. \}\}`)
	chartLine = regexp.MustCompile(`(?m)^ *\{\{-.*\}\}$`)
)

// chartRoles renders the chart's ClusterRoles as its default values would. Their template only inserts the release's
// name and labels, and has one condition, which holds by default.
func chartRoles(source string) (string, error) {
	template, err := os.ReadFile(filepath.Join(source, "cluster/charts/crossplane/templates/clusterrole.yaml"))
	if err != nil {
		return "", fmt.Errorf("cannot read Crossplane's chart: %w", err)
	}
	return chartLine.ReplaceAllString(chartName.ReplaceAllString(string(template), "crossplane"), ""), nil
}

// grantComposite does for an XRD what Crossplane's RBAC manager would: it lets Crossplane manage the new kind.
func (p *Plane) grantComposite(ctx context.Context, xrd *unstructured.Unstructured) error {
	group, _, _ := unstructured.NestedString(xrd.Object, "spec", "group")
	plural, _, _ := unstructured.NestedString(xrd.Object, "spec", "names", "plural")
	role := rbacac.ClusterRole("crossplane:composite:"+xrd.GetName()+":aggregate-to-crossplane").
		WithLabels(map[string]string{"rbac.crossplane.io/aggregate-to-crossplane": "true"}).
		WithRules(
			rbacac.PolicyRule().WithAPIGroups(group).WithResources(plural, plural+"/status").WithVerbs(rbacv1.VerbAll),
			rbacac.PolicyRule().WithAPIGroups(group).WithResources(plural+"/finalizers").WithVerbs("update"),
		)
	if err := p.Client.Apply(ctx, role, FieldOwner, client.ForceOwnership); err != nil {
		return fmt.Errorf("cannot grant Crossplane %s: %w", xrd.GetName(), err)
	}
	return nil
}

// installUsageWebhook installs Crossplane's own webhook configuration, pointed at loopback instead of a Service.
func (p *Plane) installUsageWebhook(ctx context.Context, source string, port int) error {
	configurations, err := decodeFiles(filepath.Join(source, "cluster/webhookconfigurations/usage.yaml"))
	if err != nil {
		return err
	}
	for _, configuration := range configurations {
		webhooks, _ := configuration.Object["webhooks"].([]any)
		for _, webhook := range webhooks {
			webhook := webhook.(map[string]any)
			path, _, _ := unstructured.NestedString(webhook, "clientConfig", "service", "path")
			webhook["clientConfig"] = map[string]any{"url": "https://" + address(port) + path, "caBundle": base64.StdEncoding.EncodeToString(p.CA)}
		}
	}
	return p.apply(ctx, configurations...)
}

// composable checks that Crossplane has made a revision of a Composition and accepted its pipeline.
func (p *Plane) composable(ctx context.Context, composition *unstructured.Unstructured) error {
	revisions := &unstructured.UnstructuredList{}
	revisions.SetGroupVersionKind(composition.GroupVersionKind().GroupVersion().WithKind("CompositionRevisionList"))
	if err := p.Client.List(ctx, revisions, client.MatchingLabels{"crossplane.io/composition-name": composition.GetName()}); err != nil {
		return err
	}
	for _, revision := range revisions.Items {
		if samePipeline(&revision, composition) {
			return conditionTrue(&revision, "ValidPipeline")
		}
	}
	return errors.New("it has no revision with its pipeline")
}

func samePipeline(a, b *unstructured.Unstructured) bool {
	x, _, _ := unstructured.NestedFieldNoCopy(a.Object, "spec", "pipeline")
	y, _, _ := unstructured.NestedFieldNoCopy(b.Object, "spec", "pipeline")
	return reflect.DeepEqual(x, y)
}
