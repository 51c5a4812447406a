package oci

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/purlin-dev/purlin/internal/tofu/modules"
)

// An Artifact is an image, or an index of images, that has been built in memory.
type Artifact struct {
	root  manifest
	files []savedFile
}

// manifest is what an image and an index have in common.
type manifest interface {
	Digest() (v1.Hash, error)
	RawManifest() ([]byte, error)
}

type savedFile struct {
	suffix string
	write  func(io.Writer) error
}

// Digest returns the digest that the artifact has in any registry.
func (a *Artifact) Digest() (string, error) {
	digest, err := a.root.Digest()
	if err != nil {
		return "", fmt.Errorf("cannot compute the digest: %w", err)
	}
	return digest.String(), nil
}

// Save writes the artifact into dir in the form that its own tool pushes, and returns the paths:
// NAME.xpkg or NAME-ARCH.xpkg for "crossplane xpkg push", and NAME.tar.gz for "flux push artifact".
func (a *Artifact) Save(dir, name string) ([]string, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fmt.Errorf("cannot save %s: %w", name, err)
	}
	var paths []string
	for _, f := range a.files {
		var content bytes.Buffer
		if err := f.write(&content); err != nil {
			return nil, fmt.Errorf("cannot save %s: %w", name, err)
		}
		path := filepath.Join(dir, name+f.suffix)
		if err := os.WriteFile(path, content.Bytes(), 0o644); err != nil {
			return nil, fmt.Errorf("cannot save %s: %w", name, err)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func newLayer(mediaType types.MediaType, files ...modules.File) (v1.Layer, error) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, f := range files {
		header := &tar.Header{Typeflag: tar.TypeReg, Name: f.Path, Size: int64(len(f.Content)), Mode: 0o644, ModTime: time.Unix(0, 0)}
		if f.Executable {
			header.Mode = 0o755
		}
		if err := w.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := w.Write(f.Content); err != nil {
			return nil, err
		}
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(mediaType), tarball.WithCompressedCaching)
}

func emptyImage(config types.MediaType) v1.Image {
	return mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), config)
}
