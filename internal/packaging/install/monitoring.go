package install

import (
	_ "embed"
	"fmt"

	"sigs.k8s.io/yaml"
)

var (
	//go:embed monitoring/rules.yaml
	alertRules []byte
	//go:embed monitoring/dashboard.json
	dashboard []byte
)

// addMonitoring adds the dashboard, and the rules both as Prometheus and as its operator take them.
func (p *Package) addMonitoring() error {
	var rules object
	if err := yaml.Unmarshal(alertRules, &rules); err != nil {
		return fmt.Errorf("cannot read the alert rules: %w", err)
	}
	forOperator := func(kind string, spec object) object {
		return object{"apiVersion": "monitoring.coreos.com/v1", "kind": kind, "metadata": object{"name": FunctionName}, "spec": spec}
	}
	operator, err := marshal([]object{
		forOperator("PodMonitor", object{
			"selector":            object{"matchLabels": object{"pkg.crossplane.io/function": FunctionName}},
			"podMetricsEndpoints": []object{{"port": "metrics"}},
		}),
		forOperator("PrometheusRule", rules),
	})
	p.Files["monitoring/operator.yaml"], p.Files["monitoring/rules.yaml"], p.Files["monitoring/dashboard.json"] = operator, alertRules, dashboard
	return err
}
