package job_test

import (
	"testing"

	"github.com/purlin-dev/purlin/composer/internal/driver/drivertest"
	"github.com/purlin-dev/purlin/composer/internal/driver/job"
	"github.com/purlin-dev/purlin/composer/internal/health"
)

func TestHealth(t *testing.T) {
	drivertest.Health(t, job.Driver{}, false, map[string]drivertest.HealthCase{
		"JobStarted":  {Kind: "Job", Fields: "status: {active: 1, startTime: '2026-01-01T00:00:00Z'}", State: health.Working, Reason: "Starting"},
		"JobRunning":  {Kind: "Job", Fields: "status: {active: 1, ready: 1}", State: health.Working, Reason: "Running"},
		"JobComplete": {Kind: "Job", Fields: "status: {conditions: [{type: Complete, status: 'True'}]}", State: health.Healthy},
		"JobFailed":   {Kind: "Job", Fields: "status: {conditions: [{type: Failed, status: 'True'}]}", State: health.Failed, Reason: "JobFailed"},
	})
}
