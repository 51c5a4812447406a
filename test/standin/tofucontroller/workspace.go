package tofucontroller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-exec/tfexec"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const initFailed = "TFExecInitFailed"

// withTofu calls use with OpenTofu initialised in a new working folder, as a runner pod has it.
func (p *pass) withTofu(ctx context.Context, use func(*tfexec.Terraform) error) error {
	p.progress(ctx, "Initializing")
	if err := p.checkImplemented(); err != nil {
		return p.fail("NotImplementedByStandIn", err)
	}
	dir, err := os.MkdirTemp(p.options.Dir, p.Name)
	if err != nil {
		return p.fail(artifactFailed, err)
	}
	defer os.RemoveAll(dir)
	module, err := p.unpack(ctx, dir)
	if err != nil {
		return p.fail(artifactFailed, err)
	}
	defer module.Close()

	tofu, err := tfexec.NewTerraform(module.Name(), p.options.Tofu)
	if err != nil {
		return p.fail("TFExecNewFailed", err)
	}
	if err := errors.Join(p.setEnv(ctx, tofu), p.writeFiles(ctx, module), p.writeBackend(module)); err != nil {
		return p.fail(initFailed, err)
	}
	if err := p.writeVars(ctx, module); err != nil {
		return p.fail("VarsGenerationFailed", fmt.Errorf("rpc error: code = Unknown desc = %w", err))
	}
	if err := tofu.Init(ctx); err != nil {
		return p.failTofu(initFailed, "Init", err)
	}
	if name := p.Spec.Workspace; name != "default" && tofu.WorkspaceSelect(ctx, name) != nil {
		if err := tofu.WorkspaceNew(ctx, name); err != nil {
			return p.fail("SelectWorkspaceFailed", err)
		}
	}
	if err := p.forceUnlock(ctx, tofu); err != nil {
		return err // As with the real controller, Ready stays Unknown.
	}
	return use(tofu)
}

// forceUnlock breaks the lock that an earlier pass ran into, if the spec says so, whether or not its holder is alive.
func (p *pass) forceUnlock(ctx context.Context, tofu *tfexec.Terraform) error {
	asked, lock := p.Spec.TFState, &p.Status.Lock
	allowed := asked.ForceUnlock == "auto" || asked.ForceUnlock == "yes" && asked.LockIdentifier == lock.Pending
	if lock.Pending == "" || !allowed {
		return nil
	}
	if err := tofu.ForceUnlock(ctx, lock.Pending); err != nil {
		return err
	}
	p.set(stateLocked, metav1.ConditionFalse, "ForceUnlock", "Terraform Force Unlock with Lock Identifier: "+lock.Pending)
	lock.LastApplied, lock.Pending = lock.Pending, ""
	p.publish(ctx)
	return nil
}

func (p *pass) checkImplemented() error {
	for _, field := range unimplemented {
		if value, _, _ := unstructured.NestedFieldNoCopy(p.object.Object, "spec", field); value != nil && value != false {
			return fmt.Errorf("the stand-in does not implement spec.%s; set TOFU_CONTROLLER_BIN to use the real controller", field)
		}
	}
	return nil
}

// unpack extracts the artifact into dir and returns the module's folder.
func (p *pass) unpack(ctx context.Context, dir string) (*os.Root, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := p.artifact.extract(ctx, root); err != nil {
		return nil, err
	}
	module, err := os.OpenRoot(filepath.Join(dir, filepath.Join("/", p.Spec.Path)))
	if err != nil {
		return nil, fmt.Errorf("terraform path not found: %w", err)
	}
	return module, nil
}

func (p *pass) setEnv(ctx context.Context, tofu *tfexec.Terraform) error {
	env := map[string]string{}
	for _, entry := range p.options.Env {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	for _, from := range p.Spec.RunnerPodTemplate.Spec.EnvFrom {
		if from.SecretRef == nil {
			return errors.New("the stand-in takes a runner's envFrom only from Secrets")
		}
		data, err := p.data(ctx, "Secret", from.SecretRef.Name)
		if err != nil {
			return err
		}
		maps.Copy(env, data)
	}
	for _, v := range p.Spec.RunnerPodTemplate.Spec.Env {
		var err error
		switch from := v.ValueFrom; {
		case from != nil && from.SecretKeyRef != nil:
			env[v.Name], err = p.value(ctx, "Secret", from.SecretKeyRef.Name, from.SecretKeyRef.Key)
		case from != nil && from.ConfigMapKeyRef != nil:
			env[v.Name], err = p.value(ctx, "ConfigMap", from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Key)
		default:
			env[v.Name] = v.Value
		}
		if err != nil {
			return fmt.Errorf("error getting valuesFrom document for Terraform: %w", err)
		}
	}
	return tofu.SetEnv(env)
}

// writeFiles writes the file mappings. There is no runner's home here, so of a file for it only the Secret is checked.
func (p *pass) writeFiles(ctx context.Context, module *os.Root) error {
	for _, mapping := range p.Spec.FileMappings {
		content, err := p.value(ctx, "Secret", mapping.SecretRef.Name, mapping.SecretRef.Key)
		if err == nil && mapping.Location == "workspace" {
			err = writeFile(module, filepath.Join(".", mapping.Path), []byte(content))
		}
		if err != nil {
			return fmt.Errorf("error creating runner file mappings: %w", err)
		}
	}
	return nil
}

// writeBackend gives the defaults only to an object with no backendConfig at all.
func (p *pass) writeBackend(module *os.Root) error {
	config := p.Spec.BackendConfig
	if config == nil {
		config = &backendConfig{SecretSuffix: p.Name, InClusterConfig: true}
	}
	if config.Disable {
		return nil
	}
	body := config.CustomConfiguration
	if body == "" {
		var labels strings.Builder
		for _, key := range slices.Sorted(maps.Keys(config.Labels)) {
			fmt.Fprintf(&labels, "%q = %q\n", key, config.Labels[key])
		}
		body = fmt.Sprintf("backend \"kubernetes\" {\nnamespace = %q\nsecret_suffix = %q\nin_cluster_config = %t\nconfig_path = %q\nlabels = {\n%s}\n}",
			p.Namespace, config.SecretSuffix, config.InClusterConfig, config.ConfigPath, &labels)
	}
	return writeFile(module, "backend_override.tf", []byte("terraform {\n"+body+"\n}\n"))
}

// writeVars lets later entries win. Whatever comes from varsFrom is a string, and a key that a Secret lacks is "".
func (p *pass) writeVars(ctx context.Context, module *os.Root) error {
	vars := map[string]any{}
	for _, v := range p.Spec.Vars {
		vars[v.Name] = v.Value
	}
	for _, from := range p.Spec.VarsFrom {
		data, err := p.data(ctx, from.Kind, from.Name)
		if err != nil && (!from.Optional || !apierrors.IsNotFound(err)) {
			return err
		}
		keys := from.VarsKeys
		if keys == nil {
			keys = slices.Collect(maps.Keys(data))
		}
		for _, entry := range keys {
			key, name := rename(entry)
			if value, ok := data[key]; ok || from.Kind == "Secret" {
				vars[name] = value
			}
		}
	}
	content, err := json.Marshal(vars)
	if err != nil {
		return err
	}
	return writeFile(module, "generated.auto.tfvars.json", content)
}

// rename splits "from:to". A plain name stands for both.
func rename(entry string) (from, to string) {
	if from, to, ok := strings.Cut(entry, ":"); ok {
		return from, to
	}
	return entry, entry
}

func (p *pass) value(ctx context.Context, kind, name, key string) (string, error) {
	data, err := p.data(ctx, kind, name)
	return data[key], err
}

// data reads a Secret or a ConfigMap of the object's namespace.
func (p *pass) data(ctx context.Context, kind, name string) (map[string]string, error) {
	if kind == "ConfigMap" {
		var configMap corev1.ConfigMap
		err := p.client.Get(ctx, p.key(name), &configMap)
		return configMap.Data, err
	}
	var secret corev1.Secret
	err := p.client.Get(ctx, p.key(name), &secret)
	data := map[string]string{}
	for key, value := range secret.Data {
		data[key] = string(value)
	}
	return data, err
}
