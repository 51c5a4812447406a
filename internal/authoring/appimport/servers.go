package appimport

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/distribution/reference"
)

// A serverType is an infra type that takes the place of a well-known image.
type serverType struct {
	name   string
	images []string
	// schemes matches those of its URLs.
	schemes string
	// variables lists, for each output, the variables that give the image that value.
	variables map[string][]string
	// keepsPath says that a URL's path is the client's choice.
	keepsPath bool
	// oldest is the first major version that the type can be asked for, if it takes one.
	oldest int
}

var serverTypes = []serverType{
	{name: "postgres", images: []string{"postgres", "postgresql"}, schemes: "postgres|postgresql", oldest: 15, variables: map[string][]string{
		"password": {"POSTGRES_PASSWORD", "POSTGRESQL_PASSWORD", "POSTGRES_NON_ROOT_PASSWORD"},
		"username": {"POSTGRES_USER", "POSTGRESQL_USERNAME", "POSTGRES_NON_ROOT_USER"},
		"database": {"POSTGRES_DB", "POSTGRES_DATABASE", "POSTGRESQL_DATABASE"},
	}},
	{name: "redis", images: []string{"redis", "valkey"}, schemes: "rediss?", keepsPath: true, variables: map[string][]string{
		"password": {"REDIS_PASSWORD", "VALKEY_PASSWORD"},
	}},
}

// clientVariables matches the names of the variables in which a client expects each output.
var clientVariables = map[string]*regexp.Regexp{
	"password": regexp.MustCompile(`(?i)PASS|PWD`),
	"username": regexp.MustCompile(`(?i)USER(_?NAME)?$`),
	"database": regexp.MustCompile(`(?i)(DB|DATABASE)(_*NAME)?$`),
}

// serverTypeOf also returns the image's major version. Another owner's build may have extensions that the type lacks.
func serverTypeOf(w *workload) (*serverType, int) {
	image, _ := w.spec["image"].(string)
	named, err := reference.ParseNormalizedNamed(image)
	if err != nil || w.job {
		return nil, 0
	}
	owner, program := path.Split(reference.Path(named))
	i := slices.IndexFunc(serverTypes, func(t serverType) bool { return slices.Contains(t.images, program) })
	if i < 0 || !slices.Contains([]string{"library", "bitnami", "bitnamilegacy", "valkey"}, path.Base(owner)) {
		return nil, 0
	}
	major := 0
	if tagged, ok := named.(reference.Tagged); ok {
		major, _ = strconv.Atoi(tagged.Tag()[:len(tagged.Tag())-len(strings.TrimLeft(tagged.Tag(), "0123456789"))])
	}
	return &serverTypes[i], major
}

// replaceServers sets the servers apart, unless they are all that there is.
func (d *draft) replaceServers(app string) {
	var rest, servers []*workload
	for _, w := range d.workloads {
		if t, _ := serverTypeOf(w); t != nil && w.name != app && len(w.hosts) > 0 {
			servers = append(servers, w)
		} else {
			rest = append(rest, w)
		}
	}
	if len(rest) > 0 {
		d.workloads, d.servers = rest, servers
	}
}

// wireServers gives each server its entry, and its clients that entry's outputs.
func (d *draft) wireServers() {
	for _, s := range d.servers {
		t, major := serverTypeOf(s)
		d.dropVolumesOf(s)
		key, params := freeKey(d.infra, strings.TrimPrefix(s.name, d.name+"-")), object{}
		if t.oldest > 0 && major >= t.oldest {
			params["version"] = strconv.Itoa(major)
		} else if major > 0 && major < t.oldest {
			d.note(s.source.place(), "runs version %d, and a %s entry has %d or later", major, t.name, t.oldest)
		}
		set(d.infra, params, key, t.name)
		s.id = "infra." + key
		s.source.take()
		d.note(s.source.place(), "became %s, which starts empty and has its own settings, volume and password; copy the data over", s.id)
		for _, w := range d.workloads {
			d.wireClient(w, s, t)
		}
	}
}

func (d *draft) dropVolumesOf(server *workload) {
	mounts := func(w *workload, key any) bool {
		volumes := child(w.spec, "volumes")
		return slices.ContainsFunc(sortedKeys(volumes), func(name string) bool { return child(volumes, name)["infra"] == key })
	}
	for key := range d.infra {
		if mounts(server, key) && !slices.ContainsFunc(d.workloads, func(w *workload) bool { return mounts(w, key) }) {
			delete(d.infra, key)
		}
	}
}

func (d *draft) wireClient(w, server *workload, t *serverType) {
	host := hostPattern(server) + `(?::\d+)?`
	url := regexp.MustCompile(`^(?:` + t.schemes + `)://(?:.*@)?` + host + `(/[^?]*)?(\?.*)?$`)
	otherURL := regexp.MustCompile(`(://)([^/]*@)?(` + host + `)/[\w-]+`)
	output := func(name string) string { return "$(" + server.id + "." + name + ")" }
	names, authenticates := false, false
	w.rewrite(func(x text) string {
		names = names || namesHost(x, server)
		if m := url.FindStringSubmatch(x.value); m != nil && x.field == "env" {
			authenticates = true
			if m[2] != "" {
				d.note("spec."+w.id+".env."+x.name, "the URL's options are left out, since %s has its own", output("url"))
			}
			if t.keepsPath {
				return output("url") + m[1]
			}
			return output("url")
		}
		if t.keepsPath {
			return x.value
		}
		return otherURL.ReplaceAllStringFunc(x.value, func(s string) string {
			m := otherURL.FindStringSubmatch(s)
			if m[2] != "" && x.field == "env" {
				m[2], authenticates = output("username|urlencode")+":"+output("password|urlencode")+"@", true
			}
			return m[1] + m[2] + m[3] + "/" + output("database")
		})
	})
	if !names {
		return
	}
	w.rewrite(func(x text) string {
		for _, name := range sortedKeys(t.variables) {
			same := func(variable string) bool {
				value, isSet := child(server.spec, "env")[variable]
				return value == x.value || !isSet && x.value == t.name && name != "password"
			}
			if x.field == "env" && clientVariables[name].MatchString(x.name) && slices.ContainsFunc(t.variables[name], same) {
				authenticates = authenticates || name == "password"
				return output(name)
			}
		}
		return x.value
	})
	if !authenticates {
		d.note("spec."+w.id, "names the host of %s, which also needs a password; give it %s or %s", server.id, output("password"), output("url"))
	}
}
