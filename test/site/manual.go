package site

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/purlin-dev/purlin/test/tools"
)

// A platform team provides these to each namespace: the runner's credentials, and the app's for its bucket.
const credentials = `
apiVersion: v1
kind: Secret
metadata: {name: terraform-credentials}
stringData: {PGUSER: postgres, PGPASSWORD: %[1]q, AWS_ACCESS_KEY_ID: admin, AWS_SECRET_ACCESS_KEY: %[1]q}
---
apiVersion: v1
kind: Secret
metadata: {name: bucket-credentials}
stringData: {AWS_ACCESS_KEY_ID: app, AWS_SECRET_ACCESS_KEY: %[1]q}
`

var shellBlock = regexp.MustCompile("(?ms)^```sh\n(.*?)^```")

// Commands returns the shell blocks of a page of the manual, from a heading on.
func Commands(page, heading string) ([]string, error) {
	text, err := os.ReadFile(filepath.Join(tools.Root(), "docs", page))
	if err != nil {
		return nil, err
	}
	_, rest, _ := strings.Cut(string(text), "\n## "+heading+"\n")
	var blocks []string
	for _, match := range shellBlock.FindAllStringSubmatch(rest, -1) {
		blocks = append(blocks, match[1])
	}
	if len(blocks) == 0 {
		return nil, fmt.Errorf("docs/%s has no commands from %q on", page, heading)
	}
	return blocks, nil
}

// install follows the manual. It leaves only the catalog and the credentials to its reader.
func (s *Site) install(ctx context.Context) error {
	blocks, err := Commands("install.md", "Build and push")
	if err != nil {
		return err
	}
	dir := filepath.Join(s.Work(), "platform")
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(tools.Root(), "examples/gitea/catalog"))); err != nil {
		return err
	}
	if err := errors.Join(addLocal(dir), addSidecar(dir)); err != nil {
		return err
	}
	for _, block := range blocks {
		if strings.Contains(block, "kubectl delete") {
			break // The rest removes it again.
		}
		if _, err := s.Run(ctx, block); err != nil {
			return err
		}
		if strings.Contains(block, "kubectl create namespace") {
			if err := s.provide(ctx, Namespace); err != nil {
				return err
			}
		}
	}
	return nil
}

// AddTenant prepares another namespace, as the manual did the first.
func (s *Site) AddTenant(ctx context.Context, namespace string) error {
	if _, err := s.Run(ctx, fmt.Sprintf(`
		purlin package --catalog platform --out %[1]s --tenant %[1]s --registry registry.example.com/platform --tag v1.0.0 --function none
		kubectl create namespace %[1]s
		kubectl apply --server-side -f %[1]s/tenants`, namespace)); err != nil {
		return err
	}
	return s.provide(ctx, namespace)
}

func (s *Site) provide(ctx context.Context, namespace string) error {
	if _, err := s.Run(ctx, "kubectl label namespace "+namespace+" pod-security.kubernetes.io/enforce=restricted"); err != nil {
		return err
	}
	return s.Apply(ctx, namespace, fmt.Sprintf(credentials, s.password))
}

// Command returns a shell script that runs in Work as the administrator, with purlin and kubectl on its PATH.
func (s *Site) Command(ctx context.Context, script string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", "-ec", script)
	path := strings.Join([]string{filepath.Dir(s.purlin), filepath.Dir(s.kubectl), os.Getenv("PATH")}, string(os.PathListSeparator))
	cmd.Dir, cmd.Env = s.Work(), append(s.Env(), "PATH="+path)
	return cmd
}

// Run runs a Command, and returns all that it printed.
func (s *Site) Run(ctx context.Context, script string) (string, error) {
	out, err := s.Command(ctx, script).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", strings.TrimSpace(script), err, out)
	}
	return string(out), err
}
