package oci

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"go.yaml.in/yaml/v3"

	"github.com/purlin-dev/purlin/internal/tofu/modules"
)

// Crossplane's package format: the stream is in the layer whose descriptor has this annotation.
const (
	streamFile      = "package.yaml"
	layerAnnotation = "io.crossplane.xpkg"
	baseLayer       = "base"
)

var machines = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}

// Configuration builds a Configuration package from its package.yaml: the metadata, XRDs and Compositions.
func Configuration(stream []byte) (*Artifact, error) {
	if err := checkStream(stream, "Configuration"); err != nil {
		return nil, fmt.Errorf("cannot build the Configuration: %w", err)
	}
	image, err := packageImage(stream, "amd64", v1.Config{})
	if err != nil {
		return nil, fmt.Errorf("cannot build the Configuration: %w", err)
	}
	return &Artifact{root: image, files: []savedFile{xpkgFile("", image)}}, nil
}

// Function builds a Function package from its package.yaml and a static Linux binary for each architecture,
// "amd64" or "arm64". An image holds nothing else. It needs amd64, the image from which Crossplane reads the package.
func Function(stream []byte, binaries map[string][]byte) (*Artifact, error) {
	if err := checkStream(stream, "Function"); err != nil {
		return nil, fmt.Errorf("cannot build the Function: %w", err)
	}
	if binaries["amd64"] == nil {
		return nil, errors.New("cannot build the Function: it needs an amd64 binary, as Crossplane reads the package from that image")
	}
	var images []mutate.IndexAddendum
	var files []savedFile
	for _, arch := range slices.Sorted(maps.Keys(binaries)) {
		image, err := functionImage(stream, arch, binaries[arch])
		if err != nil {
			return nil, fmt.Errorf("cannot build the Function for %s: %w", arch, err)
		}
		images = append(images, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: arch}}})
		files = append(files, xpkgFile("-"+arch, image))
	}
	return &Artifact{root: mutate.AppendManifests(empty.Index, images...), files: files}, nil
}

func functionImage(stream []byte, arch string, binary []byte) (v1.Image, error) {
	if err := checkBinary(binary, arch); err != nil {
		return nil, err
	}
	runtime, err := newLayer(types.OCILayer, modules.File{Path: "purlin", Content: binary, Executable: true})
	if err != nil {
		return nil, err
	}
	return packageImage(stream, arch, v1.Config{
		Entrypoint: []string{"/purlin"},
		// The user that Crossplane runs a function as. The kubelet can verify runAsNonRoot only against a number.
		User:         "2000:2000",
		ExposedPorts: map[string]struct{}{"9443/tcp": {}},
	}, mutate.Addendum{Layer: runtime})
}

func packageImage(stream []byte, arch string, config v1.Config, layers ...mutate.Addendum) (v1.Image, error) {
	base, err := newLayer(types.OCILayer, modules.File{Path: streamFile, Content: stream})
	if err != nil {
		return nil, err
	}
	digest, err := base.Digest()
	if err != nil {
		return nil, err
	}
	// An .xpkg file has no place for a layer's annotations. "crossplane xpkg push" restores them from this label.
	config.Labels = map[string]string{layerAnnotation + ":" + digest.String(): baseLayer}
	image, err := mutate.ConfigFile(emptyImage(types.OCIConfigJSON), &v1.ConfigFile{
		OS: "linux", Architecture: arch, Config: config, RootFS: v1.RootFS{Type: "layers"},
	})
	if err != nil {
		return nil, err
	}
	return mutate.Append(image, append(layers, mutate.Addendum{Layer: base, Annotations: map[string]string{layerAnnotation: baseLayer}})...)
}

func xpkgFile(suffix string, image v1.Image) savedFile {
	return savedFile{suffix + ".xpkg", func(w io.Writer) error { return tarball.Write(nil, image, w) }}
}

// checkStream checks that the stream has the metadata of one package, of the given kind.
func checkStream(stream []byte, kind string) error {
	var kinds []string
	for decoder := yaml.NewDecoder(bytes.NewReader(stream)); ; {
		var object struct {
			APIVersion string `yaml:"apiVersion"`
			Kind       string `yaml:"kind"`
		}
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return fmt.Errorf("cannot parse %s: %w", streamFile, err)
		}
		if strings.HasPrefix(object.APIVersion, "meta.pkg.crossplane.io/") {
			kinds = append(kinds, object.Kind)
		}
	}
	if !slices.Equal(kinds, []string{kind}) {
		return fmt.Errorf("%s must have one meta.pkg.crossplane.io object, a %s, but has %v", streamFile, kind, kinds)
	}
	return nil
}

// Architecture returns that of a binary which a Function package can hold.
func Architecture(binary []byte) (string, error) {
	f, err := elf.NewFile(bytes.NewReader(binary))
	if err != nil {
		return "", errors.New("the binary is not a Linux executable")
	}
	for arch, machine := range machines {
		if f.Machine == machine {
			return arch, checkBinary(binary, arch)
		}
	}
	return "", fmt.Errorf("the binary is for %s, and neither amd64 nor arm64", f.Machine)
}

// checkBinary refuses what would otherwise fail only in a cluster, with "exec format error" or "no such file".
func checkBinary(binary []byte, arch string) error {
	machine, ok := machines[arch]
	if !ok {
		return errors.New("the architecture must be amd64 or arm64")
	}
	f, err := elf.NewFile(bytes.NewReader(binary))
	if err != nil {
		return fmt.Errorf("the binary is not a Linux executable; build it with GOOS=linux: %w", err)
	}
	if f.Machine != machine {
		return fmt.Errorf("the binary is for %s; build it with GOARCH=%s", f.Machine, arch)
	}
	if slices.ContainsFunc(f.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return errors.New("the binary is dynamically linked, and the image has no libraries; build it with CGO_ENABLED=0")
	}
	return nil
}
