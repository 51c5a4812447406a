package workload_test

import (
	"testing"

	"github.com/purlin-dev/purlin/composer/internal/driver/drivertest"
	"github.com/purlin-dev/purlin/composer/internal/driver/workload"
	"github.com/purlin-dev/purlin/composer/internal/health"
)

const two = "spec: {replicas: 2}, "

func TestHealth(t *testing.T) {
	drivertest.Health(t, workload.Driver{}, false, map[string]drivertest.HealthCase{
		"DeploymentRolledOut":   {Kind: "Deployment", Fields: two + "status: {observedGeneration: 2, replicas: 2, updatedReplicas: 2, availableReplicas: 2}", State: health.Healthy},
		"DeploymentOldStatus":   {Kind: "Deployment", Fields: two + "status: {observedGeneration: 1, replicas: 2, updatedReplicas: 2, availableReplicas: 2}", State: health.Working, Reason: "RollingOut"},
		"DeploymentOldPodsLeft": {Kind: "Deployment", Fields: two + "status: {observedGeneration: 2, replicas: 3, updatedReplicas: 2, availableReplicas: 2}", State: health.Working, Reason: "RollingOut"},
		"DeploymentShort":       {Kind: "Deployment", Fields: two + "status: {observedGeneration: 2, replicas: 2, updatedReplicas: 2, availableReplicas: 1}", State: health.Unavailable, Reason: "RollingOut"},
		"DeploymentAtZero":      {Kind: "Deployment", Fields: "spec: {replicas: 0}, status: {observedGeneration: 2}", State: health.Healthy},
		"DeploymentLate":        {Kind: "Deployment", Fields: two + "status: {observedGeneration: 2, conditions: [{type: Progressing, reason: ProgressDeadlineExceeded}]}", State: health.Failed, Reason: "DeadlineExceeded"},
		"RouteNew":              {Kind: "HTTPRoute", Fields: "spec: {}", State: health.Working, Reason: "Starting"},
		"RouteAccepted":         {Kind: "HTTPRoute", Fields: "status: {parents: [{conditions: [{type: Accepted, status: 'True', observedGeneration: 2}]}]}", State: health.Healthy},
		"RouteRefused":          {Kind: "HTTPRoute", Fields: "status: {parents: [{conditions: [{type: Accepted, status: 'False', observedGeneration: 2}]}]}", State: health.Unavailable, Reason: "RouteRefused"},
	})
}

func TestHealthAfterAPass(t *testing.T) {
	drivertest.Health(t, workload.Driver{}, true, map[string]drivertest.HealthCase{
		"DeploymentShort": {
			Kind: "Deployment", Fields: two + "status: {observedGeneration: 2, replicas: 2, updatedReplicas: 2, availableReplicas: 1}",
			State: health.Unavailable, Reason: "Unavailable",
		},
	})
}
