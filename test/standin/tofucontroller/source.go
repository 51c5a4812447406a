package tofucontroller

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const artifactFailed = "ArtifactFailed"

type artifact struct{ url, revision string }

func artifactOf(source client.Object) artifact {
	fields := source.(*unstructured.Unstructured).Object
	url, _, _ := unstructured.NestedString(fields, "status", "artifact", "url")
	revision, _, _ := unstructured.NestedString(fields, "status", "artifact", "revision")
	return artifact{url: url, revision: revision}
}

// resolveSource finds the artifact, or says in the status why it cannot. That leaves status.observedGeneration alone.
func (p *pass) resolveSource(ctx context.Context) bool {
	refuse := func(stall bool, reason, message string) bool {
		if stall {
			p.set(stalled, metav1.ConditionTrue, reason, message)
		}
		p.set(ready, metav1.ConditionFalse, reason, message)
		p.unset(reconciling)
		return false
	}
	ref := p.Spec.SourceRef
	if ref.Namespace != "" && ref.Namespace != p.Namespace {
		return refuse(true, "AccessDenied", fmt.Sprintf("cannot access %s/%s/%s, cross-namespace references have been disabled", ref.Kind, ref.Namespace, ref.Name))
	}
	source := newObject(sourcev1.GroupVersion.WithKind(ref.Kind))
	err := p.client.Get(ctx, p.key(ref.Name), source)
	if apierrors.IsNotFound(err) {
		return refuse(true, artifactFailed, fmt.Sprintf("%s.%s %q not found", ref.Kind, sourcev1.GroupVersion.Group, ref.Name))
	}
	if err != nil {
		return refuse(false, artifactFailed, "could not get Source object: "+err.Error())
	}
	if p.artifact = artifactOf(source); p.artifact.url == "" {
		return refuse(false, artifactFailed, "Source is not ready, artifact not found")
	}
	if c := apimeta.FindStatusCondition(p.Status.Conditions, ready); c != nil && c.Reason == artifactFailed {
		p.set(ready, metav1.ConditionUnknown, "Progressing", "Reconciliation in progress")
	}
	return true
}

func (a artifact) extract(ctx context.Context, into *os.Root) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, a.url, nil)
	if err != nil {
		return err
	}
	rsp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer rsp.Body.Close()
	if rsp.StatusCode != http.StatusOK {
		return fmt.Errorf("failed to download artifact from %s, status: %s", a.url, rsp.Status)
	}
	uncompressed, err := gzip.NewReader(rsp.Body)
	if err != nil {
		return err
	}
	for archive := tar.NewReader(uncompressed); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		content, err := io.ReadAll(archive)
		if err != nil {
			return err
		}
		if err := writeFile(into, header.Name, content); err != nil {
			return err
		}
	}
}

func writeFile(root *os.Root, name string, content []byte) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return root.WriteFile(name, content, 0o700)
}
