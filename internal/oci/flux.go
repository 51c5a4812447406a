package oci

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"

	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

const (
	fluxConfig  types.MediaType = "application/vnd.cncf.flux.config.v1+json"
	fluxContent types.MediaType = "application/vnd.cncf.flux.content.v1.tar+gzip"
)

// local matches what Git and a local Terraform run leave beside a module. State and plans hold secrets.
var local = regexp.MustCompile(`^\.git$|^\.terraform$|\.tfstate($|\.)|(^|\.)tfplan$`)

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

// readTree returns the files in lexical order.
func readTree(fsys fs.FS) ([]entry, error) {
	var entries []entry
	err := fs.WalkDir(fsys, ".", func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		skip := path != "." && local.MatchString(d.Name())
		switch {
		case skip && d.IsDir():
			return fs.SkipDir
		case skip || d.IsDir():
			return nil
		case !d.Type().IsRegular():
			// Flux does not unpack a link, and following one could publish any file of this machine.
			return fmt.Errorf("%s is not a regular file; if it is a link, copy its target in its place", path)
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		content, err := fs.ReadFile(fsys, path)
		entries = append(entries, entry{path: path, content: content, executable: info.Mode()&0o100 != 0})
		return err
	})
	if err == nil && len(entries) == 0 {
		return nil, errors.New("there are no files")
	}
	return entries, err
}
