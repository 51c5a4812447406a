package page

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/purlin-dev/purlin/test/tools"
)

// A Test is one that runs sh blocks.
type Test int

const (
	// Install is how test/manual gets its cluster, and the folder that each row of Installed gets a copy of.
	Install Test = iota + 1
	// Installed is test/manual on that cluster, row after row.
	Installed
	// Empty is test/manual on a cluster that has only Crossplane.
	Empty
	// FirstClaim is the test of that name in test/node.
	FirstClaim
	// Takeover is the test of that name in test/node.
	Takeover
	// Render is test/render.
	Render
)

// A Run says which test runs some sh blocks of a page, or why none can.
type Run struct {
	// Page is a path from the top of the checkout.
	Page string
	// Start is how the one block of this row starts. Without it, the row has all that the page's other rows leave.
	Start string
	Test  Test
	// Given is a script that makes what the page tells its reader to have already.
	Given string
	// Exempt is the reason that there is no Test. The block is either CI itself, or needs what no registry of CI serves.
	Exempt string
}

const (
	aCatalog = `
purlin catalog init platform
purlin catalog import examples/catalog/modules/cache --name cache --catalog platform
echo 'package catalog
environments: default: values: oidcProviderArn: "arn:aws:iam::111122223333:oidc-provider/oidc.example.com"' >platform/aws.cue`

	// It is not hello, whose retained state the page on operations leaves behind.
	aClaim = `
sed 's/name: hello/name: shop/' examples/hello/claim.yaml | kubectl apply -f -
purlin status shop -n team-a --wait --timeout 10m`

	twoTeams = `
purlin package --catalog platform --out teams --tenant data,analytics --registry registry.example.com/platform --tag v1.0.0 --function none
kubectl create namespace data
kubectl create namespace analytics
kubectl apply --server-side -f teams/tenants`

	standInOperator = `
kubectl apply -f "$TESTDATA/prometheus-operator-stand-in.yaml"
kubectl wait --for=condition=Established --timeout=5m -f "$TESTDATA/prometheus-operator-stand-in.yaml"`

	noClaims = `kubectl delete appwithinfras --all -A`
)

// Runs has every sh block of README.md and docs/*.md, which test/docs checks.
var Runs = []Run{
	{Page: "README.md", Start: "make test", Exempt: "it is CI itself"},
	{Page: "docs/performance.md", Start: "make bench", Exempt: "it compares with functions that no registry of CI serves"},

	{Page: "docs/first-claim.md", Start: "kind create cluster", Exempt: "no registry of CI serves kind's image, or Crossplane's; test/node installs that chart from its source"},
	{Page: "docs/first-claim.md", Test: Empty},
	{Page: "docs/first-claim.md", Start: "kubectl apply -f examples/forge", Test: FirstClaim},

	{Page: "docs/install.md", Start: "helm upgrade", Exempt: "no registry of CI serves these charts and their images"},
	{Page: "docs/install.md", Test: Install, Given: aCatalog},
	{Page: "docs/troubleshooting.md", Test: Installed},
	{Page: "docs/monitoring.md", Test: Installed, Given: standInOperator},
	{Page: "docs/pull-requests.md", Test: Installed},
	{Page: "docs/gitops.md", Test: Installed},
	{Page: "docs/tenants.md", Test: Installed},
	{Page: "docs/operations.md", Test: Installed},
	{Page: "docs/backup.md", Test: Installed, Given: aClaim},
	{Page: "docs/policies.md", Test: Installed, Given: aClaim},
	{Page: "docs/rollouts.md", Test: Installed, Given: aClaim},
	{Page: "docs/infrastructure.md", Test: Installed, Given: twoTeams},
	{Page: "docs/install.md", Start: "kubectl annotate xrd", Test: Installed, Given: noClaims},

	{Page: "docs/moving-in.md", Start: "kubectl delete secret -l owner=helm", Test: Takeover},
	{Page: "docs/moving-in.md", Start: "kubectl annotate deployment/shop service/shop pvc/shop-data kustomize", Test: Takeover},
	{Page: "docs/moving-in.md", Start: "kubectl annotate deployment/shop service/shop pvc/shop-data crossplane", Test: Takeover},
	{Page: "docs/pull-requests.md", Start: "purlin package --out dist\npurlin serve", Test: Render},
}

// RunsOf returns a test's rows, in order.
func RunsOf(test Test) []Run {
	var runs []Run
	for _, r := range Runs {
		if r.Test == test {
			runs = append(runs, r)
		}
	}
	return runs
}

// RunOf returns the row that has an sh block of a page.
func RunOf(page, script string) (run Run, found bool) {
	for _, r := range Runs {
		if r.Page == page && strings.HasPrefix(script, r.Start) && (!found || r.Start != "") {
			run, found = r, true
		}
	}
	return run, found
}

// Steps returns the row's sh blocks among the page's files, in the page's order.
func (r Run) Steps() ([]Block, error) {
	text, err := os.ReadFile(filepath.Join(tools.Root(), r.Page))
	if err != nil {
		return nil, err
	}
	var steps []Block
	commands := 0
	for _, b := range Blocks(string(text)) {
		if b.File != "" {
			steps = append(steps, b)
		} else if run, _ := RunOf(r.Page, b.Text); b.Language == "sh" && run == r {
			steps, commands = append(steps, b), commands+1
		}
	}
	if commands == 0 || commands > 1 && r.Start != "" {
		return nil, fmt.Errorf("%s has %d sh blocks for the row that starts with %q", r.Page, commands, r.Start)
	}
	return steps, nil
}
