//go:build e2e

package dist

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	. "github.com/onsi/gomega"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/docs/page"
	"github.com/purlin-dev/purlin/test/tools"
)

// expectWorks runs the purlin in a folder on the examples beside it.
func expectWorks(t *testing.T, dir string) {
	g := NewWithT(t)
	sh, purlin := newShell(t, ""), filepath.Join(dir, "purlin")
	sh.dir = dir
	g.Expect(sh.run(purlin, "--version")).To(Equal("purlin version " + tag))

	blocks := page.Blocks(read(g, filepath.Join(tools.Root(), "README.md")))
	first := slices.IndexFunc(blocks, func(b page.Block) bool { return b.Language == "console" })
	g.Expect(first).NotTo(Equal(-1), "the README shows no command")
	command, shown, _ := strings.Cut(blocks[first].Text, "\n")
	args, found := strings.CutPrefix(command, "$ go run . ")
	g.Expect(found).To(BeTrue(), command)
	out := sh.run(purlin, strings.Fields(args)...)
	g.Expect(strings.TrimSpace(shown)).NotTo(BeEmpty())
	for piece := range strings.SplitSeq(shown, "...") {
		g.Expect(out).To(ContainSubstring(strings.TrimSpace(piece)))
	}

	desired := compose(t, serve(sh, purlin), read(g, filepath.Join(dir, "examples/hello/claim.yaml")))
	status := claim.StatusOf(desired.GetComposite().GetResource().AsMap())
	g.Expect(status.Node("infra.assets").Phase).To(Equal(claim.Progressing), status.Message)
	g.Expect(status.Node("app").Phase).To(Equal(claim.Waiting))
	g.Expect(desired.GetResources()).To(And(
		HaveKey(ContainSubstring("/hello-assets-")), Not(HaveKey(HavePrefix("purlin/Deployment."))),
	))
}

// serve runs the function on loopback until the test ends.
func serve(sh shell, purlin string) fnv1.FunctionRunnerServiceClient {
	g := NewWithT(sh.t)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(free.Close()).To(Succeed())
	server := sh.command(purlin, "serve", "--insecure", "--metrics-address", "", "--address", free.Addr().String())
	server.Stderr = sh.t.Output()
	server.Cancel = func() error { return server.Process.Signal(os.Interrupt) }
	g.Expect(server.Start()).To(Succeed())
	sh.t.Cleanup(func() { _ = server.Wait() })

	conn, err := grpc.NewClient(free.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	g.Expect(err).NotTo(HaveOccurred())
	sh.t.Cleanup(func() { _ = conn.Close() })
	return fnv1.NewFunctionRunnerServiceClient(conn)
}

// cluster is all that the function finds when it asks: a namespace that a platform team has prepared.
var cluster = map[string]string{
	"Namespace/team-a": `{apiVersion: v1, kind: Namespace, metadata: {name: team-a, uid: team-a}}`,
	"OCIRepository/purlin-modules": `{
		apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: purlin-modules, namespace: team-a, generation: 1},
		spec: {url: "oci://registry.example.com/purlin-modules"},
		status: {observedGeneration: 1, artifact: {revision: "v1@sha256:` + digest("modules") + `"}}}`,
}

// compose calls the function for a new claim as Crossplane does, until it asks for nothing new. Every kind is installed.
func compose(t *testing.T, function fnv1.FunctionRunnerServiceClient, text string) *fnv1.State {
	g := NewWithT(t)
	object := func(text string) *structpb.Struct {
		var o structpb.Struct
		g.Expect(yaml.Unmarshal([]byte(text), &o)).To(Succeed())
		return &o
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	req := &fnv1.RunFunctionRequest{
		Meta:              &fnv1.RequestMeta{Capabilities: []fnv1.Capability{fnv1.Capability_CAPABILITY_REQUIRED_SCHEMAS}},
		Observed:          &fnv1.State{Composite: &fnv1.Resource{Resource: object(text)}},
		RequiredResources: map[string]*fnv1.Resources{}, RequiredSchemas: map[string]*fnv1.Schema{},
	}
	var asked *fnv1.Requirements
	const crossplaneRounds = 6
	for range crossplaneRounds {
		rsp, err := function.RunFunction(ctx, req, grpc.WaitForReady(true))
		g.Expect(err).NotTo(HaveOccurred())
		if proto.Equal(rsp.GetRequirements(), asked) {
			return rsp.GetDesired()
		}
		asked = rsp.GetRequirements()
		for key := range asked.GetSchemas() {
			req.RequiredSchemas[key] = &fnv1.Schema{OpenapiV3: object("type: object")}
		}
		for key, selector := range asked.GetResources() {
			req.RequiredResources[key] = &fnv1.Resources{}
			if text, exists := cluster[selector.GetKind()+"/"+selector.GetMatchName()]; exists {
				req.RequiredResources[key].Items = []*fnv1.Resource{{Resource: object(text)}}
			}
		}
	}
	t.Fatal("the function's requirements never settle")
	return nil
}
