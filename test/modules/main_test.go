//go:build e2e

package modules

import (
	"context"
	"log"
	"testing"

	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/modules/moto"
	"github.com/purlin-dev/purlin/test/tools"
)

// purlin is the path of the binary.
var purlin string

// TestMain leaves the tests only loopback, so that no mistake in them can reach a cloud.
func TestMain(m *testing.M) {
	var err error
	if purlin, err = controlplane.BuildPurlin(context.Background()); err != nil {
		log.Fatal(err)
	}
	if err := moto.Install(context.Background()); err != nil {
		log.Fatal(err)
	}
	if _, err := tools.GoogleProviders(context.Background()); err != nil {
		log.Fatal(err)
	}
	controlplane.Isolate()
	m.Run()
}
