package oci

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// maxStream bounds the memory that a pulled package can take, however well it compresses.
const maxStream = 32 << 20

// Push uploads the artifact with the credentials that "docker login" stores, and returns its reference by digest.
func (a *Artifact) Push(ctx context.Context, reference string) (string, error) {
	ref, err := parseReference(reference)
	if err != nil {
		return "", fmt.Errorf("cannot push %s: %w", reference, err)
	}
	digest, err := a.Digest()
	if err != nil {
		return "", fmt.Errorf("cannot push %s: %w", reference, err)
	}
	if err := remote.Push(ref, a.root, options(ctx)...); err != nil {
		return "", fmt.Errorf("cannot push %s: %w", reference, err)
	}
	return ref.Context().Digest(digest).String(), nil
}

// PullConfiguration returns the package.yaml of a Configuration package, whichever tool built it.
func PullConfiguration(ctx context.Context, reference string) ([]byte, error) {
	ref, err := parseReference(reference)
	if err != nil {
		return nil, fmt.Errorf("cannot pull %s: %w", reference, err)
	}
	image, err := remote.Image(ref, options(ctx)...)
	if err != nil {
		return nil, fmt.Errorf("cannot pull %s: %w", reference, err)
	}
	stream, err := readStream(image)
	if err == nil {
		err = checkStream(stream, "Configuration")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s as a Configuration: %w", reference, err)
	}
	return stream, nil
}

// CheckReference returns the error that pushing to, or pulling from, a malformed reference would.
func CheckReference(reference string) error {
	_, err := parseReference(reference)
	return err
}

// parseReference assumes neither Docker Hub nor "latest": Crossplane wants a registry, and a typo must not publish.
func parseReference(reference string) (name.Reference, error) {
	ref, err := name.ParseReference(strings.TrimPrefix(reference, "oci://"), name.StrictValidation)
	if err != nil {
		return nil, errors.New("a reference has the form REGISTRY/REPOSITORY:TAG or REGISTRY/REPOSITORY@DIGEST, in lower case")
	}
	return ref, nil
}

func options(ctx context.Context) []remote.Option {
	return []remote.Option{remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)}
}

func readStream(image v1.Image) ([]byte, error) {
	files, err := packageFiles(image)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	for archive := tar.NewReader(files); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil, errors.New("it has no " + streamFile)
		}
		if err != nil {
			return nil, err
		}
		if path.Join("/", header.Name) != "/"+streamFile {
			continue
		}
		if header.Size > maxStream {
			return nil, fmt.Errorf("its %s is larger than %d MiB", streamFile, maxStream>>20)
		}
		stream, err := io.ReadAll(archive)
		if err != nil {
			return nil, err
		}
		// A layer's digest is verified only once it has been read to its end.
		if _, err := io.Copy(io.Discard, files); err != nil {
			return nil, err
		}
		return stream, nil
	}
}

// packageFiles returns the base layer or, if none is marked, the whole file system, as a tar archive.
func packageFiles(image v1.Image) (io.ReadCloser, error) {
	m, err := image.Manifest()
	if err != nil {
		return nil, err
	}
	for _, descriptor := range m.Layers {
		if descriptor.Annotations[layerAnnotation] != baseLayer {
			continue
		}
		layer, err := image.LayerByDigest(descriptor.Digest)
		if err != nil {
			return nil, err
		}
		return layer.Uncompressed()
	}
	return mutate.Extract(image), nil
}
