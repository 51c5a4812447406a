// Package images assembles the container images of tests from files on this machine, with no container engine.
package images

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/purlin-dev/purlin/test/tools"
)

// Content writes files to a layer.
type Content func(*tar.Writer) error

// New returns an image with one layer for each content. Images that have the same content share its layer.
// Layers are not compressed, since they never leave the machine.
func New(config v1.Config, contents ...Content) (v1.Image, error) {
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err := mutate.ConfigFile(base, &v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, Config: config, RootFS: v1.RootFS{Type: "layers"}})
	if err != nil {
		return nil, err
	}
	for _, content := range contents {
		var layer bytes.Buffer
		w := tar.NewWriter(&layer)
		if err := content(w); err != nil {
			return nil, fmt.Errorf("cannot assemble an image: %w", err)
		}
		if err := w.Close(); err != nil {
			return nil, err
		}
		if image, err = mutate.AppendLayers(image, static.NewLayer(layer.Bytes(), types.OCIUncompressedLayer)); err != nil {
			return nil, err
		}
	}
	return image, nil
}

// File is one file that anyone may read and run.
func File(name string, data []byte) Content {
	return func(w *tar.Writer) error {
		if err := w.WriteHeader(&tar.Header{Name: strings.TrimPrefix(name, "/"), Mode: 0o755, Size: int64(len(data))}); err != nil {
			return err
		}
		_, err := w.Write(data)
		return err
	}
}

// Copy is a file or a folder of this machine, less the paths below it that match a pattern.
func Copy(from, to string, except ...string) Content {
	return func(w *tar.Writer) error {
		from, err := filepath.EvalSymlinks(from)
		if err != nil {
			return err
		}
		return filepath.WalkDir(from, func(source string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			below := strings.TrimPrefix(strings.TrimPrefix(source, from), "/")
			skipped := slices.ContainsFunc(except, func(pattern string) bool { ok, _ := path.Match(pattern, below); return ok })
			switch {
			case skipped && entry.IsDir():
				return fs.SkipDir
			case skipped || entry.IsDir():
				return nil
			}
			return copyFile(w, source, path.Join(to, below), entry)
		})
	}
}

func copyFile(w *tar.Writer, from, to string, entry fs.DirEntry) error {
	if entry.Type() == fs.ModeSymlink {
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return w.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: strings.TrimPrefix(to, "/"), Linkname: target})
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return File(to, data)(w)
}

// Base is what a program from conda-forge expects of a system: Debian's C library, a shell with the usual commands,
// a writable /tmp, and names for the users 999 and 1000.
func Base(ctx context.Context) (Content, error) {
	root, err := tools.Debian(ctx, "libc6", "busybox-static")
	if err != nil {
		return nil, err
	}
	return func(w *tar.Writer) error {
		headers := []*tar.Header{
			{Typeflag: tar.TypeDir, Name: "tmp", Mode: 0o1777},
			{Typeflag: tar.TypeSymlink, Name: "usr/bin/env", Linkname: "/bin/busybox"},
		}
		for command := range strings.FieldsSeq("awk basename cat chmod date dirname grep mkdir mv rm sh sleep") {
			headers = append(headers, &tar.Header{Typeflag: tar.TypeSymlink, Name: "bin/" + command, Linkname: "busybox"})
		}
		for _, header := range headers {
			if err := w.WriteHeader(header); err != nil {
				return err
			}
		}
		if err := File("/etc/passwd", []byte("git:x:1000:1000::/tmp:/bin/sh\npostgres:x:999:999::/tmp:/bin/sh\n"))(w); err != nil {
			return err
		}
		return Copy(root, "/", ".installed", "usr/share", "usr/lib/*/gconv")(w)
	}, nil
}

// Conda is a conda-forge package and all that it needs, less what only a reader or a compiler uses. Its programs know
// the folder that they were installed in, so they keep it, and /usr/local leads there.
func Conda(ctx context.Context, pin string) (Content, error) {
	prefix, err := tools.Conda(ctx, pin)
	if err != nil {
		return nil, err
	}
	return func(w *tar.Writer) error {
		if err := w.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: "usr/local", Linkname: prefix}); err != nil {
			return err
		}
		return Copy(prefix, prefix, "conda-meta", "include", "man", "lib/perl5", "lib/*.a", "share/doc", "share/man", "share/locale", "share/terminfo")(w)
	}, nil
}
