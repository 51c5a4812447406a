//go:build e2e

package controlplane_test

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"
	"time"

	function "github.com/crossplane/function-sdk-go"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/crossplane/function-sdk-go/response"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/standin"
)

var plane *controlplane.Plane

// TestMain makes the test binary double as the function, which the plane runs as it would run purlin.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "serve" {
		log.Fatal(serve(os.Args[2:]))
	}
	controlplane.Isolate(controlplane.FluxPrograms...)
	self, err := os.Executable()
	if err != nil {
		log.Fatal(err)
	}
	start := time.Now()
	plane, err = controlplane.Start(context.Background(), controlplane.Config{
		Function: self, Record: true, Manifests: []string{"testdata/*.yaml"}, Flux: true, WithoutLiqo: true, Expose: true,
	})
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("the plane started in %s", time.Since(start).Round(time.Second))
	code := m.Run()
	plane.Stop()
	os.Exit(code)
}

func serve(args []string) error {
	flags := flag.NewFlagSet("serve", flag.ExitOnError)
	certs, address, metrics := flags.String("tls-certs-dir", "", ""), flags.String("address", "", ""), flags.String("metrics-address", "", "")
	if err := flags.Parse(args); err != nil {
		return err
	}
	log.Println("serving widgets")
	return function.Serve(echo{}, function.Listen("tcp", *address), function.MTLSCertificates(*certs), function.WithMetricsServer(*metrics))
}

// echo composes whatever a Widget lists in spec.objects.
type echo struct {
	fnv1.UnimplementedFunctionRunnerServiceServer
}

func (echo) RunFunction(_ context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	rsp := response.To(req, response.DefaultTTL)
	rsp.Desired = &fnv1.State{Resources: map[string]*fnv1.Resource{}}
	spec := req.GetObserved().GetComposite().GetResource().GetFields()["spec"].GetStructValue()
	for key, object := range spec.GetFields()["objects"].GetStructValue().GetFields() {
		rsp.Desired.Resources[key] = &fnv1.Resource{Resource: object.GetStructValue(), Ready: fnv1.Ready_READY_TRUE}
	}
	return rsp, nil
}

// A tenant is a test's own namespace.
type tenant struct {
	*WithT
	t    *testing.T
	name string
}

func newTenant(t *testing.T) *tenant {
	n := &tenant{WithT: NewWithT(t), t: t, name: strings.ToLower(strings.TrimPrefix(t.Name(), "Test"))}
	n.SetDefaultEventuallyTimeout(2 * time.Minute)
	n.SetDefaultEventuallyPollingInterval(200 * time.Millisecond)
	n.SetDefaultConsistentlyDuration(2 * time.Second)
	n.SetDefaultConsistentlyPollingInterval(200 * time.Millisecond)
	n.Expect(plane.CreateTenant(t.Context(), n.name, standin.Modules())).To(Succeed())
	return n
}

func (n *tenant) apply(format string, args ...any) {
	n.t.Helper()
	n.Expect(plane.Apply(n.t.Context(), n.name, fmt.Sprintf(format, args...))).To(Succeed())
}

func (n *tenant) object(apiVersion, kind, name string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"namespace": n.name, "name": name},
	}}
}

// get returns a function for Eventually that reads the named object into o.
func get[T client.Object](n *tenant, name string, o T) func() (T, error) {
	return func() (T, error) {
		fresh := o.DeepCopyObject().(T)
		return fresh, plane.Client.Get(n.t.Context(), client.ObjectKey{Namespace: n.name, Name: name}, fresh)
	}
}

func (n *tenant) awaitGone(o client.Object) {
	n.t.Helper()
	n.Eventually(func() error { _, err := get(n, o.GetName(), o)(); return err }).Should(MatchError(ContainSubstring("not found")))
}

// conditions returns a function for Eventually that reads an object's conditions, each as "Type=Status Reason: message".
func (n *tenant) conditions(o *unstructured.Unstructured) func() ([]string, error) {
	return func() ([]string, error) {
		fresh, err := get(n, o.GetName(), o)()
		list, _, _ := unstructured.NestedSlice(fresh.Object, "status", "conditions")
		var lines []string
		for _, c := range list {
			c := c.(map[string]any)
			lines = append(lines, fmt.Sprintf("%s=%s %s: %v", c["type"], c["status"], c["reason"], c["message"]))
		}
		return lines, err
	}
}
