//go:build e2e

package monitoring

import (
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	. "github.com/onsi/gomega"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/function"
	"github.com/purlin-dev/purlin/test/tools"
)

var shipped = filepath.Join(tools.Root(), "package", "monitoring")

type object = map[string]any

func promtool(t *testing.T, stdin string, args ...string) {
	t.Helper()
	g := NewWithT(t)
	debian, err := tools.Debian(t.Context(), "prometheus")
	g.Expect(err).NotTo(HaveOccurred())
	cmd := exec.CommandContext(t.Context(), filepath.Join(debian, "usr/bin/promtool"), args...)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", out)
}

// scrape returns Purlin's own lines of what the real function serves, after a call for an invalid claim.
func scrape(t *testing.T) (lines []string) {
	g := NewWithT(t)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(free.Close()).To(Succeed())
	f := function.New(slog.New(slog.DiscardHandler))
	go func() {
		_ = f.Serve(t.Context(), function.Options{Address: "127.0.0.1:0", Insecure: true, MetricsAddress: free.Addr().String()})
	}()

	shop, err := structpb.NewStruct(object{
		"apiVersion": claim.APIVersion, "kind": claim.Kind, "metadata": object{"name": "shop", "namespace": "team-a"}, "spec": object{"nonsense": 1},
	})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(f.RunFunction(t.Context(), &fnv1.RunFunctionRequest{
		Meta:     &fnv1.RequestMeta{Capabilities: []fnv1.Capability{fnv1.Capability_CAPABILITY_REQUIRED_SCHEMAS}},
		Observed: &fnv1.State{Composite: &fnv1.Resource{Resource: shop}},
	})).Error().NotTo(HaveOccurred())

	var page []byte
	g.Eventually(func() error {
		rsp, err := http.Get("http://" + free.Addr().String() + "/metrics")
		if err != nil {
			return err
		}
		defer rsp.Body.Close()
		page, err = io.ReadAll(rsp.Body)
		return err
	}, "30s").Should(Succeed())
	for line := range strings.Lines(string(page)) {
		if strings.Contains(line, "purlin_") {
			lines = append(lines, line)
		}
	}
	return lines
}

func TestAlerts(t *testing.T) {
	promtool(t, "", "check", "rules", filepath.Join(shipped, "rules.yaml"))
	promtool(t, "", "test", "rules", "testdata/alerts.yaml")
}

func TestEachQueryOfTheDashboardFindsTheRealMetrics(t *testing.T) {
	g, lines := NewWithT(t), scrape(t)
	promtool(t, strings.Join(lines, ""), "check", "metrics")

	// Each series grows by its scraped value every minute.
	var series []object
	for _, line := range lines {
		if i := strings.LastIndex(line, " "); !strings.HasPrefix(line, "#") {
			value := strings.TrimSpace(line[i:])
			series = append(series, object{"series": line[:i], "values": value + "+" + value + "x10"})
		}
	}
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	text, err := os.ReadFile(filepath.Join(shipped, "dashboard.json"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(json.Unmarshal(text, &dashboard)).To(Succeed())
	g.Expect(dashboard.Panels).NotTo(BeEmpty())

	answers := func(expr string) object {
		return object{"expr": "count(" + expr + ") > bool 0", "eval_time": "10m", "exp_samples": []object{{"labels": "{}", "value": 1}}}
	}
	queries := []object{answers(`ALERTS{alertname="PurlinClaimFailed", alertstate="firing", claim_namespace="team-a", claim="shop"}`)}
	for _, panel := range dashboard.Panels {
		queries = append(queries, answers(strings.NewReplacer("$namespace", "team-a", "$__rate_interval", "5m").Replace(panel.Targets[0].Expr)))
	}
	text, err = json.Marshal(object{
		"rule_files": []string{filepath.Join(shipped, "rules.yaml")},
		"tests":      []object{{"interval": "1m", "input_series": series, "promql_expr_test": queries}},
	})
	g.Expect(err).NotTo(HaveOccurred())
	file := filepath.Join(t.TempDir(), "dashboard.yaml")
	g.Expect(os.WriteFile(file, text, 0o644)).To(Succeed())
	promtool(t, "", "test", "rules", file)
}
