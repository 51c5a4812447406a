package appimport

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// defaultVolumeSize is for a source that gives none.
const defaultVolumeSize = "10Gi"

// A draft is a claim in the making.
type draft struct {
	name, namespace string
	workloads       []*workload
	// servers are the workloads that infra entries replace.
	servers []*workload
	infra   object
	// documents are searched for what was not read.
	documents []*field
	// secretValues must not be printed, wherever they turn up.
	secretValues map[string]bool
	notes        []Note
}

// A workload is the app, a worker or a job.
type workload struct {
	name string
	// id is its node's, such as workers.cart.
	id     string
	source *field
	job    bool
	// published says that the source lets it be reached from outside.
	published bool
	// hosts are the names that the source reaches it by.
	hosts []string
	// needs names the workloads that it waits for.
	needs []string
	ports []*port
	spec  object
}

// A port stands for its name in a spec, since a Service that is read later may give it one.
type port struct {
	// unnamed says that its name was made up.
	unnamed             bool
	name, protocol      string
	number, servicePort int
	appProtocol, expose string
}

func (p *port) MarshalYAML() (any, error) { return p.name, nil }

func (d *draft) note(place, format string, args ...any) {
	if n := (Note{place, fmt.Sprintf(format, args...)}); !slices.Contains(d.notes, n) {
		d.notes = append(d.notes, n)
	}
}

// leaveOut reads a field, and says why the claim lacks it.
func (d *draft) leaveOut(f *field, why string) {
	if f != nil {
		f.take()
		d.note(f.place(), "left out: %s", why)
	}
}

func (d *draft) noteUnread() {
	for _, document := range d.documents {
		for _, f := range document.unread() {
			why := "a claim has no field for it"
			if f.path == "" {
				why = "no entry of the claim makes it; if the app needs it, apply it beside the claim or under manifests"
			}
			d.leaveOut(f, cmp.Or(reasons[f.key], why))
		}
	}
}

const (
	restricted = "pods meet the restricted Pod Security level"
	usePool    = "choose nodes with pool"
)

// reasons says more about the fields that sources often have.
var reasons = map[string]string{
	"privileged": restricted, "runAsUser": restricted, "runAsGroup": restricted, "runAsNonRoot": restricted, "fsGroup": restricted,
	"capabilities": restricted, "add": restricted, "cap_add": restricted, "hostNetwork": restricted, "hostPort": restricted,
	"allowPrivilegeEscalation": restricted, "devices": restricted, "security_opt": restricted,
	"nodeSelector": usePool, "tolerations": usePool, "runtimeClassName": usePool, "platform": usePool,
	"affinity":                     "choose nodes with pool, and keep pods apart with spread",
	"automountServiceAccountToken": "a pod gets a token exactly if the claim names its serviceAccountName",
	"ingressClassName":             "the environment chooses the class",
	"parentRefs":                   "the environment chooses the Gateway",
	"networks":                     "all workloads of a claim reach each other",
	"container_name":               "pods are named after the claim",
	"build":                        "a claim runs images that are already pushed",
}

func (d *draft) add(name string, source *field) *workload {
	w := &workload{name: name, source: source, spec: object{}}
	d.workloads = append(d.workloads, w)
	return w
}

// addVolume returns the key of a volume entry, which it adds once.
func (d *draft) addVolume(keys map[string]string, name string, params object) string {
	if keys[name] == "" {
		keys[name] = freeKey(d.infra, name)
		set(d.infra, params, keys[name], "volume")
	}
	return keys[name]
}

// containers returns the main container, and then the others.
func (w *workload) containers() []object {
	all := []object{w.spec}
	for _, group := range []string{"initContainers", "sidecars"} {
		for _, name := range sortedKeys(child(w.spec, group)) {
			all = append(all, child(w.spec, group, name))
		}
	}
	return all
}

// listen returns the port with a number, which it adds if it is new.
func (w *workload) listen(number int, protocol, name string) *port {
	protocol = cmp.Or(strings.ToUpper(protocol), "TCP")
	i := slices.IndexFunc(w.ports, func(p *port) bool { return p.number == number && p.protocol == protocol })
	if i < 0 {
		i, w.ports = len(w.ports), append(w.ports, &port{unnamed: true, name: fmt.Sprintf("%s-%d", strings.ToLower(protocol), number), protocol: protocol, number: number})
	}
	p := w.ports[i]
	if p.unnamed && len(validation.IsValidPortName(name)) == 0 && w.port(name) == nil {
		p.name, p.unnamed = name, false
	}
	return p
}

// isDefault reports whether a claim means this port where it names none.
func (w *workload) isDefault(p *port) bool { return len(w.ports) == 1 || p.name == "http" }

// port returns the port with a name, or the one that the Service offers on a number.
func (w *workload) port(id string) *port {
	for _, p := range w.ports {
		if p.name == id || strconv.Itoa(cmp.Or(p.servicePort, p.number)) == id {
			return p
		}
	}
	return nil
}

var appName = regexp.MustCompile(`(^|[-_])(app|web|frontend|server|main)$`)

func (d *draft) chooseApp(name string) (*workload, error) {
	if name != "" {
		var names []string
		for _, w := range d.workloads {
			if w.name == name && !w.job {
				return w, nil
			} else if !w.job {
				names = append(names, w.name)
			}
		}
		return nil, fmt.Errorf("no long-running workload is named %q; there are: %s", name, strings.Join(names, ", "))
	}
	rank := func(w *workload) int {
		n := 0
		for _, sign := range []bool{!w.job, w.name == d.name, w.spec["routes"] != nil, w.published, appName.MatchString(w.name), len(w.ports) > 0} {
			if n *= 2; sign {
				n++
			}
		}
		return n
	}
	return slices.MaxFunc(d.workloads, func(a, b *workload) int { return rank(a) - rank(b) }), nil
}

// assignKeys drops the claim's name from each key, so that a chart's objects keep their names.
func (d *draft) assignKeys(app *workload) {
	taken := object{"app": true}
	for _, w := range d.workloads {
		key := freeKey(taken, strings.TrimPrefix(w.name, d.name+"-"))
		switch {
		case w.job:
			w.id, taken[key] = "jobs."+key, true
		case w == app:
			w.id = "app"
		default:
			w.id, taken[key] = "workers."+key, true
		}
	}
}

// noteUser is for a workload whose source leaves the user to its image.
func (d *draft) noteUser(w *workload) {
	if t, _ := serverTypeOf(w); t == nil {
		d.note(w.source.place(), "names no user id, and pods never run as root; set security.runAsUser if the image's user is root or a name")
	}
}

// mountIn gives a volume to a container. A claim mounts every volume in the main one too.
func (d *draft) mountIn(w *workload, container object, main bool, name string, volume object, from *field) string {
	at := volume["mountPath"]
	if name = freeKey(child(w.spec, "volumes"), name); !main {
		volume["mountPath"] = "/mnt/" + name
		set(container, at, "mounts", name)
		d.note(from.place(), "is also mounted in the main container, at /mnt/%s", name)
	}
	set(w.spec, volume, "volumes", name)
	return name
}
