package site

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/images"
)

// LocalNamespace is in the environment local, like all that start with a digit. The others are in the default one.
const LocalNamespace = "1-local"

const (
	valkeyPackage    = "valkey-server=9.1.0"
	seaweedFSPackage = "seaweedfs=4.18"

	valkeyImage    = controlplane.Registry + "/valkey:9.1"
	seaweedFSImage = controlplane.Registry + "/seaweedfs:4.18"
)

const localCatalog = `package catalog

import "purlin.dev/std"

types: postgres: std.types.postgres
types: redis:    std.types.redis

environments: local: std.environments.local & {
	namespaces: ["[0-9]*"]
	values: inCluster: images: {postgres: %q, redis: %q, bucket: %q}
}
`

// addLocal gives the catalog in a folder the built-in environment local, with the site's images.
func addLocal(dir string) error {
	main := filepath.Join(dir, "catalog.cue")
	text, err := os.ReadFile(main)
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(main, []byte(strings.Replace(string(text), `namespaces: ["*"]`, `namespaces: ["[a-z]*"]`, 1)), 0o600),
		os.WriteFile(filepath.Join(dir, "local.cue"), fmt.Appendf(nil, localCatalog, postgresImage, valkeyImage, seaweedFSImage), 0o600),
	)
}

// PushServers pushes the images that the environment local needs besides that of PostgreSQL.
func (s *Site) PushServers(ctx context.Context) error {
	base, err := images.Base(ctx)
	if err != nil {
		return err
	}
	for image, pin := range map[string]string{valkeyImage: valkeyPackage, seaweedFSImage: seaweedFSPackage} {
		server, err := images.Conda(ctx, pin)
		if err != nil {
			return err
		}
		if err := s.Push(ctx, image, v1.Config{}, base, server); err != nil {
			return err
		}
	}
	return nil
}
