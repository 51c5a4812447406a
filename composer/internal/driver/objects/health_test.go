package objects_test

import (
	"testing"

	"github.com/purlin-dev/purlin/composer/internal/driver/drivertest"
	"github.com/purlin-dev/purlin/composer/internal/driver/objects"
	"github.com/purlin-dev/purlin/composer/internal/health"
)

func TestHealth(t *testing.T) {
	drivertest.Health(t, objects.Driver{}, false, map[string]drivertest.HealthCase{
		"FluxReady":    {Kind: "Kustomization", Fields: "status: {observedGeneration: 2, conditions: [{type: Ready, status: 'True', observedGeneration: 2}]}", State: health.Healthy},
		"FluxOldReady": {Kind: "Kustomization", Fields: "status: {observedGeneration: 1, conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}", State: health.Working, Reason: "Applying"},
		"FluxFailed":   {Kind: "Kustomization", Fields: "status: {observedGeneration: 1, conditions: [{type: Ready, status: 'False', observedGeneration: 2}]}", State: health.Failed, Reason: "ApplyFailed"},
	})
}
