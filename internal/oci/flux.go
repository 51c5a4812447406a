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

// Flux builds an artifact for an OCIRepository from what may be published of fsys.
func Flux(fsys fs.FS) (*Artifact, error) {
	files, err := modules.Files(fsys)
	if err == nil && len(files) == 0 {
		err = errors.New("there are no files")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot build the Flux artifact: %w", err)
	}
	layer, err := newLayer(fluxContent, files...)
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
