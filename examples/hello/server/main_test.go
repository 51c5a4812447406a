//go:build e2e

package main

import (
	"context"
	"log"
	"testing"

	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/modules/moto"
)

// TestMain leaves the tests only loopback, so that no mistake in them can reach AWS.
func TestMain(m *testing.M) {
	if err := moto.Install(context.Background()); err != nil {
		log.Fatal(err)
	}
	controlplane.Isolate()
	m.Run()
}
