//go:build e2e

package node

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/site"
)

const (
	giteaUser, giteaPassword = "tester", "only-for-this-test"
	repository               = "/repos/" + giteaUser + "/notes"
	attachment               = "a file that must outlive its claim"
)

func TestGitea(t *testing.T) {
	t.Parallel()
	n := scenario.OpenTenant(t, cluster.Plane, site.Namespace)
	manifest, err := cluster.GiteaClaim(t.Context())
	n.Expect(err).NotTo(HaveOccurred())
	n.Apply("%s", manifest)
	g := &gitea{Claim: &scenario.Claim{Tenant: n, Name: "gitea"}, port: 3000, config: "/etc/gitea/app.ini"}
	g.Await(claim.Ready)
	g.expectVersion(site.OldGitea)

	t.Log("A repository becomes a row, and an attachment an object.")
	g.fill()
	g.expectData()

	t.Log("A new version runs its migration before its pod.")
	image, err := cluster.PushGitea(t.Context(), site.NewGitea)
	n.Expect(err).NotTo(HaveOccurred())
	mark := n.Mark()
	g.Edit(`app: {image: %q}`, image)
	g.Await(claim.Ready)
	g.expectVersion(site.NewGitea)
	g.expectMigratedFirst(mark, image)
	g.expectData()

	t.Log("A new password reaches the pod, and the old one stops working.")
	old := g.Outputs("infra.db")
	g.Edit(`infra: {db: {database: {passwordVersion: 2}}}`)
	g.Await(claim.Ready)
	n.Expect(g.query(old, "select 1")).Error().To(MatchError(ContainSubstring("password authentication failed")))
	g.expectData()

	t.Log("The claim goes, and its data stays.")
	db, bucket := g.Outputs("infra.db"), g.Outputs("infra.files")["name"]
	objects := append(g.Objects(scenario.Terraform, ""), g.One(scenario.Pod, "app"), g.Object())
	n.Delete(g.Object())
	n.AwaitGone(objects...)
	g.expectStored(db, bucket)

	t.Log("The claim returns, and finds it all again.")
	n.Apply("%s", strings.NewReplacer(":"+site.OldGitea, ":"+site.NewGitea, "{database: {}}", "{database: {passwordVersion: 2}}").Replace(manifest))
	g.Await(claim.Ready)
	n.Expect(g.Outputs("infra.db")).To(Equal(db))
	g.expectData()
}

// gitea is an example's claim, and a user of the app.
type gitea struct {
	*scenario.Claim
	// port is its Service's, and config the path of its settings.
	port   int
	config string
	// uuid is the attachment's.
	uuid string
}

func (g *gitea) fill() {
	g.Expect(cluster.Run(g.T.Context(), fmt.Sprintf("kubectl exec -n %s deployment/%s -- gitea admin user create --config %s"+
		" --username %s --password %s --email tester@example.com --must-change-password=false", g.Namespace, g.Name, g.config, giteaUser, giteaPassword))).Error().NotTo(HaveOccurred())
	g.post("/user/repos", "application/json", strings.NewReader(`{"name": "notes", "auto_init": true, "readme": "Default"}`))
	g.post(repository+"/issues", "application/json", strings.NewReader(`{"title": "With an attachment"}`))

	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, err := form.CreateFormFile("attachment", "note.txt")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(io.WriteString(file, attachment)).Error().NotTo(HaveOccurred())
	g.Expect(form.Close()).To(Succeed())
	g.uuid = g.post(repository+"/issues/1/assets", form.FormDataContentType(), &body).Text("uuid")
}

// expectData finds the row and the object in their servers, and then all of it through the app.
func (g *gitea) expectData() {
	g.T.Helper()
	g.expectStored(g.Outputs("infra.db"), g.Outputs("infra.files")["name"])
	g.expectServed()
}

func (g *gitea) expectServed() {
	g.T.Helper()
	g.Eventually(get).WithArguments(g.url("/attachments/" + g.uuid)).Should(Equal(attachment))
	g.Expect(get(g.url("/api/v1" + repository + "/raw/README.md"))).To(ContainSubstring("# notes"))
}

func (g *gitea) expectStored(db map[string]string, bucket string) {
	g.T.Helper()
	g.Expect(g.query(db, "select name from repository")).To(Equal("notes"))
	g.Expect(cluster.Object(g.T.Context(), bucket, g.attachmentKey())).To(And(HaveLen(len(attachment)), Not(Equal(attachment))), "the bucket encrypts what it stores")
}

func (g *gitea) attachmentKey() string {
	return fmt.Sprintf("attachments/%c/%c/%s", g.uuid[0], g.uuid[1], g.uuid)
}

func (g *gitea) expectVersion(version string) {
	g.T.Helper()
	g.Eventually(get).WithArguments(g.url("/api/v1/version")).Should(ContainSubstring(version))
}

func (g *gitea) expectMigratedFirst(since scenario.Mark, image string) {
	g.T.Helper()
	for _, change := range g.History(since) {
		if pod := change.Object.List("spec", "template", "spec", "containers"); len(pod) > 0 && pod[0].Text("image") == image {
			g.Expect(change.Is(scenario.Deployment, "")).To(BeFalse(), "the app changed before its migration had succeeded")
			if change.Object.Int("status", "succeeded") > 0 {
				return
			}
		}
	}
	g.T.Fatal("no migration ran")
}

func (g *gitea) url(path string) string { return serviceURL(g.Claim, g.port) + path }

func (g *gitea) query(db map[string]string, sql string) (string, error) {
	return cluster.Query(g.T.Context(), db["database"], db["username"], db["password"], sql)
}

func (g *gitea) post(path, contentType string, body io.Reader) (reply resource.Object) {
	g.T.Helper()
	req, err := http.NewRequestWithContext(g.T.Context(), http.MethodPost, g.url("/api/v1"+path), body)
	g.Expect(err).NotTo(HaveOccurred())
	req.Header.Set("Content-Type", contentType)
	req.SetBasicAuth(giteaUser, giteaPassword)
	text, err := send(req)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(json.Unmarshal([]byte(text), &reply)).To(Succeed())
	return reply
}
