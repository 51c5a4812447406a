package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// A Delivery is what was written and pushed of a Package.
type Delivery struct {
	Version   string              `json:"version,omitempty"`
	Files     []string            `json:"files"`
	Artifacts []DeliveredArtifact `json:"artifacts"`
	Notes     []string            `json:"notes"`
}

// A DeliveredArtifact is one that was saved, and maybe pushed.
type DeliveredArtifact struct {
	Reference string `json:"reference"`
	Digest    string `json:"digest"`
	Pushed    bool   `json:"pushed"`
}

// Deliver writes everything into the folder out before it pushes anything.
func (p *Package) Deliver(ctx context.Context, out string, push bool) (Delivery, error) {
	result := Delivery{Version: p.Version, Artifacts: []DeliveredArtifact{}, Notes: append([]string{}, p.Notes...)}
	for _, name := range slices.Sorted(maps.Keys(p.Files)) {
		path := filepath.Join(out, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, p.Files[name], 0o644)); err != nil {
			return result, fmt.Errorf("cannot write package: %w", err)
		}
		result.Files = append(result.Files, path)
	}
	for _, a := range p.Artifacts {
		paths, err := a.Save(filepath.Join(out, "artifacts"), a.Name)
		if err != nil {
			return result, err
		}
		result.Files = append(result.Files, paths...)
	}
	for _, a := range p.Artifacts {
		digest, err := a.Digest()
		if err == nil && push {
			_, err = a.Push(ctx, a.Reference)
		}
		if err != nil {
			return result, err
		}
		result.Artifacts = append(result.Artifacts, DeliveredArtifact{a.Reference, digest, push})
	}
	return result, nil
}

// OwnBinary is Binaries for the running program, which must be fit to be the Function.
func OwnBinary(ctx context.Context) (map[string][]byte, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("cannot find this binary: %w", err)
	}
	binaries, err := Binaries(ctx, self)
	if err == nil && binaries["amd64"] == nil {
		err = errors.New("the Function needs a binary for amd64, which this is not")
	}
	return binaries, err
}
