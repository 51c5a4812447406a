package oci

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/purlin-dev/purlin/internal/tofu/modules"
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

// PullFluxBeside returns the files of the artifact that was pushed under another name beside
// a package, and with its tag. It returns nil if there is none, or the package is named by its digest.
func PullFluxBeside(ctx context.Context, reference, artifact string) ([]modules.File, error) {
	ref, err := parseReference(reference)
	tag, tagged := ref.(name.Tag)
	if err != nil || !tagged {
		return nil, err
	}
	beside := tag.Registry.Repo(path.Dir(tag.RepositoryStr()), artifact).Tag(tag.TagStr())
	image, err := remote.Image(beside, options(ctx)...)
	if refusal := (*transport.Error)(nil); errors.As(err, &refusal) && refusal.StatusCode/100 == 4 {
		return nil, nil // Some registries deny access to what does not exist.
	}
	if err != nil {
		return nil, fmt.Errorf("cannot pull %s: %w", beside, err)
	}
	content := mutate.Extract(image)
	defer content.Close()
	var files []modules.File
	for archive := tar.NewReader(io.LimitReader(content, maxStream)); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err == nil && header.Typeflag == tar.TypeReg {
			file := modules.File{Path: path.Clean(header.Name)}
			file.Content, err = io.ReadAll(archive)
			files = append(files, file)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read %s, of which at most %d MiB are read: %w", beside, maxStream>>20, err)
		}
	}
}
