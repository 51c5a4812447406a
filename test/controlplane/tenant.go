package controlplane

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// ModuleSource names the OCIRepository that holds a tenant's Terraform modules.
const ModuleSource = "purlin-modules"

// The sources that Publish makes, and so their pinned copies, are in a shard that the real source-controller does not watch.
const (
	shardLabel   = "sharding.fluxcd.io/key"
	standInShard = "stand-in"
)

const tenant = `
apiVersion: v1
kind: Namespace
metadata:
  name: %q
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: tf-runner}
`

// CreateTenant creates a namespace as a platform team would prepare it: it enforces the restricted Pod Security level,
// and has the ServiceAccount tf-runner and the ModuleSource, with the content of modules, such as standin.Modules().
func (p *Plane) CreateTenant(ctx context.Context, namespace, modules string) error {
	if err := p.Apply(ctx, namespace, fmt.Sprintf(tenant, namespace)); err != nil {
		return err
	}
	if err := p.admitRunnerPods(ctx, namespace); err != nil {
		return err
	}
	_, err := p.Publish(ctx, namespace, ModuleSource, modules)
	return err
}

// OfferProviders lets modules use the Terraform providers of a filesystem mirror.
func (p *Plane) OfferProviders(mirror string) error {
	if RunnerPods() {
		return os.CopyFS(filepath.Join(p.Cloud.Dir, "plugins"), os.DirFS(mirror))
	}
	dir := p.path("home", ".terraform.d")
	return errors.Join(os.MkdirAll(dir, 0o700), os.Symlink(mirror, filepath.Join(dir, "plugins")))
}

// Publish makes the content of dir the artifact of an OCIRepository, which it creates if need be, standing in for
// source-controller and a registry. It returns the revision, which is new on every call, even for the same content.
func (p *Plane) Publish(ctx context.Context, namespace, name, dir string) (string, error) {
	return p.publish(ctx, &sourcev1.OCIRepository{
		ObjectMeta: published(namespace, name),
		Spec:       sourcev1.OCIRepositorySpec{URL: "oci://example.invalid/" + name, Interval: metav1.Duration{Duration: time.Hour}},
	}, dir)
}

// PublishGit is Publish for a GitRepository.
func (p *Plane) PublishGit(ctx context.Context, namespace, name, dir string) (string, error) {
	return p.publish(ctx, &sourcev1.GitRepository{
		ObjectMeta: published(namespace, name),
		Spec:       sourcev1.GitRepositorySpec{URL: "https://example.invalid/" + name, Interval: metav1.Duration{Duration: time.Hour}},
	}, dir)
}

func published(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{shardLabel: standInShard}}
}

func (p *Plane) publish(ctx context.Context, source client.Object, dir string) (string, error) {
	artifact, err := p.artifacts.add(dir)
	if err != nil {
		return "", fmt.Errorf("cannot publish %s: %w", dir, err)
	}
	if _, err := controllerutil.CreateOrUpdate(ctx, p.Client, source, func() error { return nil }); err != nil {
		return "", fmt.Errorf("cannot create source %s: %w", source.GetName(), err)
	}
	if err := p.report(ctx, source, artifact, stored(artifact)); err != nil {
		return "", fmt.Errorf("cannot publish to source %s: %w", source.GetName(), err)
	}
	return artifact.Revision, nil
}

func stored(artifact *meta.Artifact) metav1.Condition {
	return metav1.Condition{Status: metav1.ConditionTrue, Reason: meta.SucceededReason, Message: "stored artifact " + artifact.Revision}
}

// report writes a source's status.
func (p *Plane) report(ctx context.Context, source client.Object, artifact *meta.Artifact, ready metav1.Condition) error {
	ready.Type, ready.ObservedGeneration, ready.LastTransitionTime = meta.ReadyCondition, source.GetGeneration(), metav1.Now()
	// These fields are the same in the status of every kind of source.
	patch, err := json.Marshal(map[string]sourcev1.OCIRepositoryStatus{"status": {
		ObservedGeneration: source.GetGeneration(), Artifact: artifact, Conditions: []metav1.Condition{ready},
	}})
	if err != nil {
		return err
	}
	return p.Client.Status().Patch(ctx, source, client.RawPatch(types.MergePatchType, patch))
}

// An artifactServer serves folders as tarballs.
type artifactServer struct {
	url   string
	mux   *http.ServeMux
	count atomic.Int64
	// byDigest holds each *meta.Artifact.
	byDigest sync.Map
}

func (p *Plane) startArtifactServer(context.Context) error {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	p.onStop(server.Close)
	p.artifacts = &artifactServer{url: server.URL, mux: mux}
	return nil
}

func (s *artifactServer) add(dir string) (*meta.Artifact, error) {
	var tarball bytes.Buffer
	tag := fmt.Sprintf("v%d", s.count.Add(1))
	compressor := gzip.NewWriter(&tarball)
	compressor.Comment = tag // So the digest is new too.
	archive := tar.NewWriter(compressor)
	if err := errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close(), compressor.Close()); err != nil {
		return nil, err
	}

	path, digest := tag+".tar.gz", fmt.Sprintf("sha256:%x", sha256.Sum256(tarball.Bytes()))
	s.mux.HandleFunc("GET /"+path, func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, path, time.Time{}, bytes.NewReader(tarball.Bytes()))
	})
	artifact := &meta.Artifact{URL: s.url + "/" + path, Path: path, Revision: tag + "@" + digest, Digest: digest, LastUpdateTime: metav1.Now()}
	s.byDigest.Store(digest, artifact)
	return artifact, nil
}
