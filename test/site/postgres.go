package site

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/images"
	"github.com/purlin-dev/purlin/test/tools"
)

const (
	postgresPackage = "postgresql=18.6"
	postgresImage   = controlplane.Registry + "/postgres:18"
	postgresHost    = "postgres.databases.svc.cluster.local"
)

const postgresServer = `
apiVersion: v1
kind: Namespace
metadata: {name: databases}
---
apiVersion: v1
kind: Secret
metadata: {name: postgres}
stringData: {password: %q, tls.crt: %q, tls.key: %q}
---
apiVersion: v1
kind: Service
metadata: {name: postgres}
spec: {selector: {app: postgres}, ports: [{port: 5432}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: postgres}
spec:
  selector: {matchLabels: {app: postgres}}
  template:
    metadata: {labels: {app: postgres}}
    spec:
      securityContext: {runAsUser: 1000, fsGroup: 1000}
      volumes: [{name: secret, secret: {secretName: postgres, defaultMode: 0640}}]
      containers:
      - name: postgres
        image: ` + postgresImage + `
        volumeMounts: [{name: secret, mountPath: /secret}]
        readinessProbe: {tcpSocket: {port: 5432}, periodSeconds: 1}
        command:
        - sh
        - -ec
        - |
          initdb --no-sync --encoding UTF8 --username postgres --pwfile /secret/password /tmp/data
          echo 'hostssl all all all scram-sha-256' >/tmp/data/pg_hba.conf
          exec postgres -D /tmp/data -F -h '*' -l -c ssl_cert_file=/secret/tls.crt -c ssl_key_file=/secret/tls.key
`

// startPostgres runs the server in a pod, since it refuses to run as root.
func (s *Site) startPostgres(ctx context.Context) error {
	base, baseErr := images.Base(ctx)
	postgres, condaErr := images.Conda(ctx, postgresPackage)
	certificatePath, keyPath := s.Certificate()
	certificate, certificateErr := os.ReadFile(certificatePath)
	key, keyErr := os.ReadFile(keyPath)
	if err := errors.Join(baseErr, condaErr, certificateErr, keyErr); err != nil {
		return err
	}
	if err := s.Push(ctx, postgresImage, v1.Config{}, base, postgres); err != nil {
		return err
	}
	return s.Apply(ctx, "databases", fmt.Sprintf(postgresServer, s.password, certificate, key))
}

// Query runs SQL on the site's server as a role, and returns a line for each row.
func (s *Site) Query(ctx context.Context, database, user, password, sql string) (string, error) {
	u := url.URL{Scheme: "postgres", User: url.UserPassword(user, password), Host: postgresHost, Path: database}
	return s.Psql(ctx, u.String(), sql)
}

// Psql is Query, for the database at a URL.
func (s *Site) Psql(ctx context.Context, database, sql string) (string, error) {
	prefix, err := tools.Conda(ctx, postgresPackage)
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, filepath.Join(prefix, "bin/psql"), "--no-align", "--tuples-only", "--command", sql, database)
	cmd.Env = []string{}
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("cannot query: %w: %s", err, out)
	}
	return strings.TrimSpace(string(out)), nil
}
