package site

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/images"
	"github.com/purlin-dev/purlin/test/tools"
)

// The versions of Gitea that a site can run. The example's claim names the old one.
const (
	OldGitea = "1.25.4"
	NewGitea = "1.25.5"
)

// GiteaConfig is where the image's own command writes its settings.
const GiteaConfig = "/tmp/app.ini"

// giteaStart takes settings from the variables GITEA__<section>__<key>, as the published image does.
const giteaStart = `
cat >` + GiteaConfig + ` <<END
WORK_PATH = /var/lib/gitea
[server]
DISABLE_SSH = true
[repository]
SCRIPT_TYPE = sh
[oauth2]
JWT_SIGNING_ALGORITHM = HS256
END
awk 'BEGIN { for (k in ENVIRON) if (split(k, part, "__") == 3) printf "[%s]\n%s = %s\n", part[2], part[3], ENVIRON[k] }' >>` + GiteaConfig + `
exec gitea web --config ` + GiteaConfig

// PushGitea pushes an image of conda-forge's build of Gitea, since the node can reach no other registry.
func (s *Site) PushGitea(ctx context.Context, version string) (image string, err error) {
	base, baseErr := images.Base(ctx)
	gitea, err := images.Conda(ctx, "gitea="+version)
	if err := errors.Join(baseErr, err); err != nil {
		return "", err
	}
	image = controlplane.Registry + "/gitea:" + version
	return image, s.Push(ctx, image, v1.Config{Cmd: []string{"sh", "-ec", giteaStart}}, base, gitea)
}

// GiteaClaim returns the claim of examples/gitea with an image of the site's.
func (s *Site) GiteaClaim(ctx context.Context) (string, error) {
	text, readErr := os.ReadFile(filepath.Join(tools.Root(), "examples/gitea/claim.yaml"))
	image, pushErr := s.PushGitea(ctx, OldGitea)
	if err := errors.Join(readErr, pushErr); err != nil {
		return "", err
	}
	const published = "docker.gitea.com/gitea:" + OldGitea + "-rootless"
	before, after, found := strings.Cut(string(text), published)
	if !found {
		return "", fmt.Errorf("examples/gitea/claim.yaml does not name %s", published)
	}
	return before + image + after, nil
}
