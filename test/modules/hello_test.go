//go:build e2e

package modules

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/claimfile"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
	"github.com/purlin-dev/purlin/test/modules/moto"
	"github.com/purlin-dev/purlin/test/tools"
)

var helloExample = filepath.Join(tools.Root(), "examples", "hello")

// A helloRollout is the hello claim, composed by the real composer in a simulated
// cluster, with each of its Terraform objects really applied.
type helloRollout struct {
	*simulate.Cluster
	cloud *moto.Cloud
	// states holds the path of each node's state, by id.
	states map[string]string
}

func TestHello(t *testing.T) {
	t.Parallel()
	h := rollOutHello(t)
	t.Run("plan", h.testPlan)
	t.Run("server", h.testServer) // Last, since it makes moto check credentials.
}

func rollOutHello(t *testing.T) *helloRollout {
	g := NewWithT(t)
	builtin, err := catalog.Builtin()
	g.Expect(err).NotTo(HaveOccurred())
	read, err := claimfile.Reader{Catalog: builtin}.Read(helloExample)
	g.Expect(read.Problems, err).To(BeEmpty())
	c := read.Claims[0]
	h := &helloRollout{Cluster: simulate.New(c.Namespace), cloud: moto.Start(t), states: map[string]string{}}
	h.Apply(c.Claim, c.Graph, nil)

	// In release order, the real outputs replace the simulator's, and the composer passes them on.
	for _, n := range c.Graph.Nodes {
		g.Expect(h.Settle(c.Name, false)).Error().NotTo(HaveOccurred())
		if ref := h.Status(c.Name).Node(n.ID).Object; ref.Kind == "Terraform" {
			h.apply(t, n.ID, h.Get(ref.Kind, ref.Name).Map("spec"))
		}
	}
	g.Expect(h.Status(c.Name).Phase).To(Equal(claim.Ready))
	return h
}

// apply does with a Terraform object's spec what tofu-controller does.
func (h *helloRollout) apply(t *testing.T, id string, spec resource.Object) {
	vars := object{}
	for _, v := range spec.List("vars") {
		vars[v.Text("name")] = v["value"]
	}
	m := h.cloud.Init(t, moto.Builtin(spec.Text("path")))
	data := object{}
	for name, value := range m.Apply(vars) {
		text, isText := value.(string)
		if !isText {
			encoded, err := json.Marshal(value)
			NewWithT(t).Expect(err).NotTo(HaveOccurred())
			text, data[name+"__type"] = string(encoded), ""
		}
		data[name] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	h.Put(simulate.With(h.Get("Secret", spec.Text("writeOutputsToSecret", "name")), data, "data"))
	h.states[id] = filepath.Join(m.Tofu.WorkingDir(), "terraform.tfstate")
}

// podEnv returns the variables of the app's container, as the kubelet and EKS's webhook would set them.
func (h *helloRollout) podEnv(t *testing.T) map[string]string {
	g := NewWithT(t)
	pod := h.Get("Deployment", "hello").Map("spec", "template", "spec")
	container, env := pod.List("containers")[0], map[string]string{}
	g.Expect(container).NotTo(Or(HaveKey("envFrom"), HaveKey("command"), HaveKey("args")))
	for _, e := range container.List("env") {
		value := e.Text("value")
		if from := e.Map("valueFrom", "secretKeyRef"); e["valueFrom"] != nil {
			var found bool
			value, found = h.Get("Secret", from.Text("name")).SecretValue(from.Text("key"))
			g.Expect(found).To(BeTrue(), "no value for %v", e)
		}
		env[e.Text("name")] = value
	}

	env["AWS_ROLE_ARN"] = h.Get("ServiceAccount", pod.Text("serviceAccountName")).Annotation("eks.amazonaws.com/role-arn")
	env["AWS_WEB_IDENTITY_TOKEN_FILE"] = filepath.Join(t.TempDir(), "token")
	g.Expect(os.WriteFile(env["AWS_WEB_IDENTITY_TOKEN_FILE"], []byte("a-service-account-token"), 0o600)).To(Succeed())
	return env
}

func environ(env map[string]string) []string {
	var list []string
	for name, value := range env {
		list = append(list, name+"="+value)
	}
	return list
}

type reply struct {
	Status     int
	Type, Body string
}

func (h *helloRollout) testServer(t *testing.T) {
	g := NewWithT(t)
	binary := filepath.Join(t.TempDir(), "server")
	out, err := exec.CommandContext(t.Context(), "go", "build", "-o", binary, filepath.Join(helloExample, "server")).CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", out)

	var made string
	g.Expect(json.Unmarshal(h.Status("hello").Outputs["assets"]["name"], &made)).To(Succeed())
	h.cloud.PutObject(t, made, "index.txt", "hello")
	h.cloud.PutObject(t, made, "docs/a%20b.txt", "spaced")
	h.cloud.PutObject(t, made, "1%2B1%3D2%3F", "escaped")
	h.cloud.Call(t, "s3", http.MethodPut, "/another", `<CreateBucketConfiguration><LocationConstraint>`+moto.Region+`</LocationConstraint></CreateBucketConfiguration>`)
	h.cloud.PutObject(t, "another", "index.txt", "not ours")

	// serve starts the server with the pod's variables and moto's address, and nothing else but the changes.
	serve := func(port int64, changes map[string]string) func(path string) (reply, error) {
		env := h.podEnv(t)
		env["AWS_ENDPOINT_URL"] = h.cloud.URL
		maps.Copy(env, changes)
		cmd := exec.CommandContext(t.Context(), binary)
		cmd.Env, cmd.Stderr = environ(env), t.Output()
		g.Expect(cmd.Start()).To(Succeed())
		t.Cleanup(func() { _ = cmd.Wait() })
		get := func(path string) (reply, error) {
			res, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d%s", port, path))
			if err != nil {
				return reply{}, err
			}
			defer res.Body.Close()
			body, err := io.ReadAll(res.Body)
			return reply{res.StatusCode, res.Header.Get("Content-Type"), string(body)}, err
		}
		g.Eventually(get, "2m").WithArguments("/").Should(HaveField("Status", http.StatusOK))
		return get
	}
	port := h.Get("Deployment", "hello").List("spec", "template", "spec", "containers")[0].List("ports")[0].Int("containerPort")
	app := serve(port, nil)
	elsewhere := serve(port+1, map[string]string{"PORT": fmt.Sprint(port + 1), "BUCKET": "another"})

	g.Expect(app("/index.txt")).To(Equal(reply{http.StatusOK, "text/plain", "hello"}))
	g.Expect(app("/1+1=2%3F")).To(HaveField("Body", "escaped"))
	g.Expect(app("/absent")).To(HaveField("Status", http.StatusNotFound))
	g.Expect(elsewhere("/index.txt")).To(HaveField("Body", "not ours"), "moto checks nothing yet")

	// From here on moto checks signatures, with botocore, and the role's policy.
	h.cloud.Call(t, "s3", http.MethodPost, "/moto-api/reset-auth", "0")
	g.Expect(app("/index.txt")).To(HaveField("Body", "hello"))
	g.Expect(app("/docs/a%20b.txt")).To(HaveField("Body", "spaced"))
	g.Expect(elsewhere("/index.txt")).To(HaveField("Status", http.StatusBadGateway))
}

// s3Catalog is the built-in catalog with its state in S3.
const s3Catalog = `package catalog
import "purlin.dev/std"
std.#Catalog
workloads: std.workloads
types: {bucket: std.types.bucket, queue: std.types.queue}
environments: default: std.environments.default & {
	backend: "s3"
	backends: s3: hcl: """
		backend "s3" {
		  bucket         = "states"
		  key            = "{state}"
		  use_path_style = true
		  use_lockfile   = true
		}
		"""
}
`

// testPlan plans an edit that adds a queue and access to it, from the real states in an S3 backend.
func (h *helloRollout) testPlan(t *testing.T) {
	g := NewWithT(t)
	h.cloud.Call(t, "s3", http.MethodPut, "/states", `<CreateBucketConfiguration><LocationConstraint>`+moto.Region+`</LocationConstraint></CreateBucketConfiguration>`)
	h.cloud.Call(t, "s3", http.MethodPut, "/states?versioning", `<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>`)
	for id, path := range h.states {
		state, err := os.ReadFile(path)
		g.Expect(err).NotTo(HaveOccurred())
		key := h.Get("Terraform", h.Status("hello").Node(id).Object.Name).Text("spec", "backendConfig", "secretSuffix")
		h.cloud.PutObject(t, "states", "team-a/"+key, string(state))
	}
	versions := func() string { return h.cloud.Call(t, "s3", http.MethodGet, "/states?versions", "") }
	before := versions()

	dir := t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(dir, "catalog.cue"), []byte(s3Catalog), 0o600)).To(Succeed())
	edited := h.Get(claim.Kind, "hello")
	edited = simulate.With(edited, object{"queue": object{}}, "spec", "infra", "orders")
	edited = simulate.With(edited, "read", "spec", "app", "access", "orders")
	text, err := json.Marshal(object{
		"apiVersion": claim.APIVersion, "kind": claim.Kind, "metadata": object{"name": "hello", "namespace": "team-a"}, "spec": edited["spec"],
	})
	g.Expect(err).NotTo(HaveOccurred())
	tofu, err := tools.Path(t.Context(), "tofu")
	g.Expect(err).NotTo(HaveOccurred())

	cmd := exec.CommandContext(t.Context(), purlin, "plan", "-", "--catalog", dir, "--state", "live", "--tofu", tofu, "--fail-on", "destroy")
	cmd.Env, cmd.Stdin, cmd.Stderr = environ(h.cloud.Env()), bytes.NewReader(text), t.Output()
	out, err := cmd.Output()
	t.Logf("\n%s", out)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(out)).To(And(
		MatchRegexp(`infra.assets \(bucket\): (no changes|0 to add, \d to change, 0 to destroy)\s+state: +the s3 backend\n`),
		MatchRegexp(`infra.orders \(queue\): 3 to add, 0 to change, 0 to destroy\s+state: +none yet \(the s3 backend\)`),
		// The role's policy takes the queue's ARN, which is unknown, beside the bucket's, which is known.
		MatchRegexp(`identity \(identity\): 0 to add, 1 to change, 0 to destroy\s+state: +the s3 backend\s+unknown: infra.orders.arn\n`),
		MatchRegexp(`(?s)update +aws_iam_role_policy.this\["app"\].*-> \(known after apply\)`),
	))
	g.Expect(versions()).To(Equal(before), "the plan wrote a state or a lock")
	g.Expect(h.cloud.Call(t, "sqs", http.MethodGet, "/?Action=ListQueues", "")).NotTo(ContainSubstring("orders"))
}
