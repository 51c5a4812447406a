package oci

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/purlin-dev/purlin/internal/modules"
)

const (
	fluxConfig  types.MediaType = "application/vnd.cncf.flux.config.v1+json"
	fluxContent types.MediaType = "application/vnd.cncf.flux.content.v1.tar+gzip"
)

// Flux builds an artifact for an OCIRepository from the files of fsys, but for .git, .terraform, state and plan files.
func Flux(fsys fs.FS) (*Artifact, error) {
	entries, err := readTree(fsys)
	if err != nil {
		return nil, fmt.Errorf("cannot build the Flux artifact: %w", err)
	}
	layer, err := newLayer(fluxContent, entries...)
	if err != nil {
		return nil, fmt.Errorf("cannot build the Flux artifact: %w", err)
	}
	image, err := mutate.AppendLayers(emptyImage(fluxConfig), layer)
	if err != nil {
		return nil, fmt.Errorf("cannot build the Flux artifact: %w", err)
	}
	write := func(w io.Writer) error {
		r, err := layer.Compressed()
		if err != nil {
			return err
		}
		defer r.Close()
		_, err = io.Copy(w, r)
		return err
	}
	return &Artifact{root: image, files: []savedFile{{".tar.gz", write}}}, nil
}

func readTree(fsys fs.FS) ([]entry, error) {
	files, err := modules.Files(fsys)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, errors.New("there are no files")
	}
	entries := make([]entry, len(files))
	for i, f := range files {
		entries[i] = entry{path: f.Path, content: f.Content, executable: f.Executable}
	}
	return entries, nil
}
