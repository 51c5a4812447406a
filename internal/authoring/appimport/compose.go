package appimport

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/dotenv"
	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/template"
	"github.com/compose-spec/compose-go/v2/types"
	"github.com/sirupsen/logrus"
)

func isCompose(document *field) bool {
	return document.get("services") != nil || document.get("include") != nil
}

// compose reads a Compose project, in the long form that compose-go gives it.
type compose struct {
	*draft
	project *types.Project
	root    *field
	// volumes has the infra key of each named volume.
	volumes map[string]string
}

func readCompose(ctx context.Context, d *draft, s Source, documents []*field) error {
	project, err := loadCompose(ctx, d, s, documents[0])
	if err != nil {
		return fmt.Errorf("cannot load the Compose project: %w", err)
	}
	text, err := project.MarshalJSON()
	if err != nil {
		return err
	}
	root, err := fieldOf("", json.RawMessage(text))
	if err != nil {
		return err
	}
	c := &compose{d, project, root, map[string]string{}}
	d.name, d.documents = c.root.get("name").text(), []*field{c.root}
	c.root.get("networks", "default").take()
	for _, f := range c.root.list() {
		if strings.HasPrefix(f.key, "x-") {
			d.leaveOut(f, "an extension counts only where a service merges it")
		}
	}
	for _, name := range sortedKeys(project.DisabledServices) {
		d.note("services."+name, "left out: it runs only with a profile")
	}
	for _, service := range c.root.get("services").list() {
		c.service(service)
	}
	for _, w := range d.workloads {
		c.dependencies(w)
	}
	return nil
}

// loadCompose takes variables from .env and from the source, and never from this process.
func loadCompose(ctx context.Context, d *draft, s Source, document *field) (*types.Project, error) {
	logrus.SetLevel(logrus.ErrorLevel) // Its warnings are among the notes.
	dir, err := filepath.Abs(s.Dir)
	if err != nil {
		return nil, err
	}
	variables := map[string]string{}
	if _, err := os.Stat(filepath.Join(dir, ".env")); err == nil {
		if variables, err = dotenv.GetEnvFromFile(s.Variables, []string{filepath.Join(dir, ".env")}); err != nil {
			return nil, err
		}
	}
	maps.Copy(variables, s.Variables)
	raw, _ := document.value.(map[string]any)
	used := template.ExtractVariables(raw, template.DefaultPattern)
	for _, name := range sortedKeys(used) {
		switch _, given := variables[name]; {
		case given || used[name].DefaultValue != "":
		case secretName.MatchString(name):
			// This value is a secret like any other, and so becomes a key of a Secret.
			variables[name] = "value-of-" + name
		case used[name].Required:
			return nil, fmt.Errorf("it requires ${%s}; give it with --var %[1]s=VALUE", name)
		default:
			d.note("${"+name+"}", "has no value, and was read as empty; give one with --var")
		}
		if secretName.MatchString(name) {
			d.rememberSecret(name, variables[name])
		}
	}
	details := types.ConfigDetails{WorkingDir: dir, Environment: variables, ConfigFiles: []types.ConfigFile{{Filename: filepath.Join(dir, "compose.yaml"), Content: s.Text}}}
	return loader.LoadWithContext(ctx, details, loader.WithDiscardEnvFiles, func(o *loader.Options) {
		o.SetProjectName(cmp.Or(loader.NormalizeProjectName(filepath.Base(dir)), "app"), false)
	})
}

// dependencies makes a job of each service that another waits to see completed.
func (c *compose) dependencies(w *workload) {
	for _, need := range w.source.get("depends_on").list() {
		w.needs = append(w.needs, need.key)
		need.get("required").take()
		i := slices.IndexFunc(c.workloads, func(other *workload) bool { return other.name == need.key })
		if need.get("condition").text() == types.ServiceConditionCompletedSuccessfully && i >= 0 {
			c.workloads[i].job, c.workloads[i].spec["when"] = true, "BeforeRollout"
		}
	}
}
