package controlplane

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/purlin-dev/purlin/test/images"
	"github.com/purlin-dev/purlin/test/tools"
)

const (
	runnerImage = Registry + "/tf-runner:local"
	// callByName is what the manual's one setting of the chart comes to.
	callByName = "--use-pod-subdomain-resolution=true"
)

// The controller is a process of the plane. This Deployment runs nothing, and tells the command line its settings.
const controllerSettings = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: tofu-controller, labels: &labels {app.kubernetes.io/name: tofu-controller}}
spec:
  replicas: 0
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      containers: [{name: manager, image: example.invalid/manager, args: [` + callByName + `], env: [{name: RUNNER_POD_IMAGE, value: "` + runnerImage + `"}]}]
`

// Beside the stand-in kubelet, the real node runs only runners, and each gets the stand-in cloud and the offered
// providers in its home.
const runnerPolicy = `
apiVersion: v1
kind: Node
metadata: {name: ` + nodeName + `}
spec: {unschedulable: true}
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: runners}
spec:
  reinvocationPolicy: Never
  matchConstraints:
    objectSelector: {matchLabels: {app.kubernetes.io/name: tf-runner}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]
  mutations:
  - patchType: ApplyConfiguration
    applyConfiguration:
      expression: >-
        Object{spec: Object.spec{
          nodeName: "` + nodeName + `",
          volumes: [Object.spec.volumes{name: "cloud", persistentVolumeClaim: Object.spec.volumes.persistentVolumeClaim{claimName: "stand-in-cloud"}}],
          containers: [Object.spec.containers{
            name: "tf-runner",
            volumeMounts: [
              Object.spec.containers.volumeMounts{name: "cloud", mountPath: "/home/runner/.purlin-standin"},
              Object.spec.containers.volumeMounts{name: "cloud", mountPath: "/home/runner/.terraform.d/plugins", subPath: "plugins"}
            ]
          }]
        }}
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: runners}
spec: {policyName: runners}
`

const runnerTenant = `
apiVersion: v1
kind: Service
metadata: {name: tf-runner}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/created-by: tofu-controller, app.kubernetes.io/name: tf-runner}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: runner-pods}
rules: [{apiGroups: ["", coordination.k8s.io], resources: [secrets, configmaps, leases], verbs: ["*"]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: runner-pods}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: runner-pods}
subjects: [{kind: ServiceAccount, name: tf-runner, namespace: %[1]q}]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: cloud-%[1]s}
spec: {capacity: {storage: 1Mi}, accessModes: [ReadWriteMany], hostPath: {path: %[2]q}, claimRef: {namespace: %[1]q, name: stand-in-cloud}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: stand-in-cloud}
spec: {resources: {requests: {storage: 1Mi}}, accessModes: [ReadWriteMany], volumeName: cloud-%[1]s}
`

// RunnerPods reports whether the real tofu-controller runs its runners in pods, on a real node.
func RunnerPods() bool { return RealTofuController() && os.Getenv("TOFU_RUNNER_BIN") != "" }

// prepareRunnerPods pushes an image with the runner, OpenTofu and, for real modules, their providers.
func (p *Plane) prepareRunnerPods(ctx context.Context) error {
	base, baseErr := images.Base(ctx)
	tofu, err := tools.Path(ctx, "tofu")
	if err := errors.Join(baseErr, err); err != nil {
		return err
	}
	config := v1.Config{Entrypoint: []string{"tf-runner"}, User: "65532:65532", Env: []string{"HOME=/home/runner", "AWS_EC2_METADATA_DISABLED=true"}}
	contents := []images.Content{base, images.Copy(os.Getenv("TOFU_RUNNER_BIN"), "/usr/local/bin/tf-runner"), images.Copy(tofu, "/usr/local/bin/tofu")}
	if !p.config.Node {
		return errors.Join(p.shareCloud(), p.Apply(ctx, "", runnerPolicy), p.Apply(ctx, "flux-system", controllerSettings), p.Push(ctx, runnerImage, config, contents...))
	}
	mirror, err := tools.Providers(ctx)
	if err != nil {
		return err
	}
	packages, err := filepath.Glob(filepath.Join(mirror, "registry.opentofu.org/*/*/*/*"))
	if err != nil {
		return err
	}
	cliConfig := filepath.Join(mirror, tools.ProvidersConfig)
	config.Env = append(config.Env, "TF_CLI_CONFIG_FILE="+cliConfig)
	for _, path := range append(packages, cliConfig) {
		contents = append(contents, images.Copy(path, path))
	}
	return p.Push(ctx, runnerImage, config, contents...)
}

// shareCloud lets the node's users write in the stand-in cloud.
func (p *Plane) shareCloud() error {
	return errors.Join(os.Chmod(filepath.Dir(p.Cloud.Dir), 0o711), os.Mkdir(filepath.Join(p.Cloud.Dir, "plugins"), 0o700), filepath.WalkDir(p.Cloud.Dir, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Chmod(path, 0o777))
	}))
}

// admitRunnerPods gives a namespace's runners their rights, and the volume that runnerPolicy mounts.
func (p *Plane) admitRunnerPods(ctx context.Context, namespace string) error {
	if !RunnerPods() {
		return nil
	}
	return p.Apply(ctx, namespace, fmt.Sprintf(runnerTenant, namespace, p.Cloud.Dir))
}
