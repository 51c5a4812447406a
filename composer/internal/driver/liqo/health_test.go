package liqo_test

import (
	"testing"

	"github.com/purlin-dev/purlin/composer/internal/driver/drivertest"
	"github.com/purlin-dev/purlin/composer/internal/driver/liqo"
	"github.com/purlin-dev/purlin/composer/internal/health"
)

func TestHealth(t *testing.T) {
	drivertest.Health(t, liqo.Driver{}, false, map[string]drivertest.HealthCase{
		"OffloadingNew":  {Kind: "NamespaceOffloading", Fields: "spec: {}", State: health.Working, Reason: "Offloading"},
		"OffloadingNone": {Kind: "NamespaceOffloading", Fields: "status: {observedGeneration: 2, offloadingPhase: NoClusterSelected}", State: health.Failed, Reason: "NoClusterSelected"},
	})
}
