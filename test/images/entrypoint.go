package images

import (
	"archive/tar"
	"fmt"
	"io"
	"io/fs"
	"path"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// Entrypoint pulls an image for Linux, and returns the program that a container runtime would start.
func Entrypoint(reference, architecture string) ([]byte, fs.FileMode, error) {
	ref, err := name.ParseReference(reference)
	if err != nil {
		return nil, 0, err
	}
	image, err := remote.Image(ref, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: architecture}))
	if err != nil {
		return nil, 0, err
	}
	config, err := image.ConfigFile()
	if err != nil {
		return nil, 0, err
	}
	content := mutate.Extract(image)
	defer content.Close()
	for files := tar.NewReader(content); ; {
		header, err := files.Next()
		if err != nil {
			return nil, 0, fmt.Errorf("%s lacks its entry point: %w", reference, err)
		}
		if path.Join("/", header.Name) == config.Config.Entrypoint[0] {
			program, err := io.ReadAll(files)
			return program, header.FileInfo().Mode(), err
		}
	}
}
