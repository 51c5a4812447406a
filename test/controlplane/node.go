package controlplane

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/test/images"
	"github.com/purlin-dev/purlin/test/tools"
)

const (
	nodeName     = "node"
	sandboxImage = Registry + "/sandbox:1"

	// The node's user and group ids are these of the machine. As the machine's root, a kubelet would rewrite
	// machine-wide settings and move processes between cgroups.
	nodeFirstID, nodeIDs = 200000, 65536
)

var (
	nodePrograms = []string{"kubelet", "kube-proxy", "coredns"}
	nodePackages = strings.Fields(`busybox-static containerd containernetworking-plugins runc nftables
		libseccomp2 libnftables1 libnftnl11 libmnl0 libxtables12 libjansson4 libgmp10 libedit2 libbsd0 libmd0`)

	//go:embed node
	nodeFiles embed.FS
)

// InstallNode fetches what Config.Node needs. Call it before Isolate.
func InstallNode(ctx context.Context) error {
	for _, name := range append([]string{"helm"}, nodePrograms...) {
		if _, err := tools.Path(ctx, name); err != nil {
			return err
		}
	}
	_, baseErr := images.Base(ctx)
	_, providersErr := tools.Providers(ctx)
	_, err := tools.Debian(ctx, nodePackages...)
	return errors.Join(baseErr, providersErr, err)
}

func (p *Plane) hasNode() bool { return p.config.Node || p.config.Peers || RunnerPods() }

// startNode runs containerd, the kubelet and kube-proxy in namespaces of their own, under unprivileged ids.
func (p *Plane) startNode(ctx context.Context) error {
	if !p.hasNode() {
		return nil
	}
	if os.Geteuid() != 0 {
		return errors.New("a real node needs root, which alone may hand it a range of unprivileged user ids")
	}
	dir := p.path("node")
	if err := errors.Join(p.writeNode(ctx, dir), p.resolveWithClusterDNS()); err != nil {
		return fmt.Errorf("cannot prepare the node: %w", err)
	}
	libraries, err := filepath.Glob(filepath.Join(dir, "usr/lib/*-linux-gnu"))
	if err != nil {
		return err
	}
	node := &process{path: filepath.Join(dir, "bin/busybox"), args: []string{"sh", "init.sh"}, dir: dir, log: p.logPath("node"), attr: nodeAttr(), env: []string{
		fmt.Sprintf("PATH=%[1]s/bin:%[1]s/usr/bin:%[1]s/usr/sbin", dir), "LD_LIBRARY_PATH=" + strings.Join(libraries, ":"),
		"SSL_CERT_FILE=" + filepath.Join(dir, "ca.crt"), "NODE_ADDRESS=" + p.network.node(), "SERVICE_RANGE=" + p.ServiceRange(), "GOGC=400",
	}}
	if err := p.supervise(node); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{
		func(ctx context.Context) error { return p.linkNode(ctx, node.pid) }, p.startDNS, p.startRegistry, p.pushSandbox, p.startProvisioner, p.awaitNode,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// writeNode fills a folder with all that the node runs, since its user can read nothing in root's home.
func (p *Plane) writeNode(ctx context.Context, dir string) error {
	debian, err := tools.Debian(ctx, nodePackages...)
	if err != nil {
		return err
	}
	commands := [][]string{{"cp", "-a", debian, dir}, {"mkdir", dir + "/logs"}, {dir + "/bin/busybox", "--install", "-s", dir + "/bin"}}
	for _, name := range []string{"kubelet", "kube-proxy"} {
		program, err := tools.Path(ctx, name)
		if err != nil {
			return err
		}
		commands = append(commands, []string{"cp", program, dir + "/bin"})
	}
	for _, command := range commands {
		if err := runOnce(ctx, command...); err != nil {
			return err
		}
	}
	if err := p.configureNode(dir); err != nil {
		return err
	}
	for _, name := range []string{"containerd", "kubelet", "kube-proxy"} {
		log := filepath.Join(dir, "logs", name+".log")
		if err := errors.Join(os.WriteFile(log, nil, 0o600), os.Symlink(log, p.logPath("node-"+name))); err != nil {
			return err
		}
	}
	// The folders above belong to the plane and to Isolate.
	return errors.Join(os.Chmod(p.Dir, 0o711), os.Chmod(filepath.Dir(p.Dir), 0o711),
		filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			return errors.Join(err, os.Lchown(path, nodeFirstID, nodeFirstID))
		}))
}

func (p *Plane) configureNode(dir string) error {
	templates, err := template.ParseFS(nodeFiles, "node/*")
	if err != nil {
		return err
	}
	values := map[string]string{"Dir": dir, "PlaneAddress": p.network.plane(), "PodRange": p.PodRange(), "SandboxImage": sandboxImage}
	if p.config.Peers {
		values["AllClusters"] = strings.Join(allClusters, " ")
	}
	for _, t := range templates.Templates() {
		var text bytes.Buffer
		if err := errors.Join(t.Execute(&text, values), os.WriteFile(filepath.Join(dir, t.Name()), text.Bytes(), 0o600)); err != nil {
			return err
		}
	}
	kubeconfig, err := clientcmd.LoadFromFile(p.Kubeconfig)
	if err != nil {
		return err
	}
	for _, cluster := range kubeconfig.Clusters {
		cluster.Server = strings.Replace(cluster.Server, loopback.String(), p.network.plane(), 1)
	}
	return errors.Join(clientcmd.WriteToFile(*kubeconfig, filepath.Join(dir, "kubeconfig")), os.WriteFile(filepath.Join(dir, "ca.crt"), p.CA, 0o600))
}

// linkNode joins the node's network to the plane's, and routes pods and Services through it.
func (p *Plane) linkNode(ctx context.Context, pid int) error {
	n := p.network
	for _, command := range []string{
		fmt.Sprintf("ip link add %s type veth peer name plane netns %d", n.link(), pid),
		"ip address add " + n.plane() + "/24 dev " + n.link(),
		"ip link set " + n.link() + " up",
		"ip route add " + p.PodRange() + " via " + n.node(),
		"ip route add " + p.ServiceRange() + " via " + n.node(),
	} {
		if err := runOnce(ctx, strings.Fields(command)...); err != nil {
			return fmt.Errorf("cannot link the node, which only one plane of a process can have: %w", err)
		}
	}
	return nil
}

func (p *Plane) pushSandbox(ctx context.Context) error {
	base, err := images.Base(ctx)
	if err != nil {
		return err
	}
	return p.Push(ctx, sandboxImage, v1.Config{Entrypoint: []string{"/bin/sleep", "infinity"}, User: "65535"}, base)
}

func (p *Plane) awaitNode(ctx context.Context) error {
	return p.await(ctx, "the node", func(ctx context.Context) error {
		var node corev1.Node
		if err := p.Client.Get(ctx, client.ObjectKey{Name: nodeName}, &node); err != nil {
			return err
		}
		if !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		}) {
			return fmt.Errorf("it is not Ready: %v", node.Status.Conditions)
		}
		return nil
	})
}

func runOnce(ctx context.Context, command ...string) error {
	if out, err := exec.CommandContext(ctx, command[0], command[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, out)
	}
	return nil
}
