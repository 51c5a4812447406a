package appimport

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/score-spec/score-go/framework"
	"github.com/score-spec/score-go/loader"
	"github.com/score-spec/score-go/schema"
	"github.com/score-spec/score-go/types"
)

func isScore(document *field) bool {
	return strings.HasPrefix(document.get("apiVersion").peek(), "score.dev/")
}

// scoreTypes has, for each type of resource, the infra type that stands for it and that type's name for each output.
var scoreTypes = map[string]struct {
	name    string
	outputs map[string]string
}{
	"postgres": {"postgres", map[string]string{"host": "host", "port": "port", "name": "database", "database": "database", "username": "username", "password": "password"}},
	"redis":    {"redis", map[string]string{"host": "host", "port": "port", "password": "password"}},
	"s3":       {"bucket", map[string]string{"bucket": "name", "region": "region"}},
	"volume":   {"volume", nil},
}

// score reads one Score workload.
type score struct {
	*draft
	w *workload
	// keys has the infra key of each resource.
	keys map[string]string
}

func readScore(_ context.Context, d *draft, s Source, documents []*field) error {
	shared := map[string]string{}
	for _, document := range documents {
		root, err := loadScore(document, s.Dir)
		if err != nil {
			return fmt.Errorf("%s is no valid Score workload: %w", document.place(), err)
		}
		d.documents = append(d.documents, root)
		root.get("apiVersion").take()
		sc := &score{d, d.add(root.get("metadata", "name").text(), root), map[string]string{}}
		sc.w.hosts = []string{sc.w.name}
		for _, p := range root.get("service", "ports").list() {
			number := p.get("port").number()
			sc.w.listen(cmp.Or(p.get("targetPort").number(), number), p.get("protocol").text(), p.key).servicePort = number
		}
		sc.resources(shared)
		// The main container is the first that none waits for.
		containers := slices.Clone(root.get("containers").list())
		slices.SortStableFunc(containers, func(a, b *field) int { return len(a.get("before").list()) - len(b.get("before").list()) })
		for i, c := range containers {
			sc.container(c, i == 0)
		}
		d.noteUser(sc.w)
	}
	return nil
}

// loadScore checks a workload, and returns it in today's form with its files read.
func loadScore(document *field, dir string) (*field, error) {
	raw, _ := document.value.(map[string]any)
	if _, err := schema.ApplyCommonUpgradeTransforms(raw); err != nil {
		return nil, err
	}
	if err := schema.Validate(raw); err != nil {
		return nil, err
	}
	var w types.Workload
	if err := loader.MapSpec(&w, raw); err != nil {
		return nil, err
	}
	if err := loader.Normalize(&w, dir); err != nil {
		return nil, err
	}
	return fieldOf(nameOf(document), w)
}

// resources reads those that infra entries and routes stand for. Workloads that give the same id share an entry.
func (s *score) resources(shared map[string]string) {
	for _, r := range s.w.source.get("resources").list() {
		kind := r.get("type").peek()
		if t, ok := scoreTypes[kind]; ok {
			r.get("type").take()
			r.get("class").is("default")
			id := kind + " " + cmp.Or(r.get("id").text(), r.place())
			if shared[id] == "" {
				shared[id] = freeKey(s.infra, r.key)
				set(s.infra, object{}, shared[id], t.name)
			}
			s.keys[r.key] = shared[id]
		}
		switch kind {
		case "volume":
			set(s.infra, defaultVolumeSize, s.keys[r.key], "volume", "size")
			s.note(r.place(), "became a volume entry of %s; set its size", defaultVolumeSize)
		case "s3":
			set(s.w.spec, "readWrite", "access", s.keys[r.key])
		case "dns":
			r.get("type").take()
			s.note(r.place(), "a claim makes no DNS name; write yours in place of %s", s.exampleHost(r.key))
		}
	}
	for _, r := range s.w.source.get("resources").list() {
		p := s.w.port(r.get("params", "port").peek())
		if r.get("type").peek() != "route" || p == nil {
			continue
		}
		if host, ok := s.substitute(r.get("params", "host"), fileText); ok {
			r.get("type").take()
			r.get("params", "port").take()
			set(s.w.spec, object{"host": host, "path": cmp.Or(r.get("params", "path").text(), "/"), "port": p}, "routes", keyOf(r.key))
		}
	}
}

func (s *score) exampleHost(resource string) string {
	return keyOf(s.w.name+"-"+resource) + ".example.com"
}

// substitute turns a text's placeholders into references. It leaves out a text with one that nothing stands for.
func (s *score) substitute(f *field, escape func(string) string) (string, bool) {
	missing := ""
	value, err := framework.SubstituteString(escape(f.text()), func(placeholder string) (string, error) {
		parts := framework.SplitRefParts(placeholder)
		if value := s.w.source.get(parts...); parts[0] == "metadata" && value != nil {
			return escape(value.peek()), nil
		}
		if len(parts) == 3 && parts[0] == "resources" {
			kind := s.w.source.get("resources", parts[1], "type").peek()
			if output := scoreTypes[kind].outputs[parts[2]]; output != "" {
				return "$(infra." + s.keys[parts[1]] + "." + output + ")", nil
			} else if kind == "dns" && parts[2] == "host" {
				return s.exampleHost(parts[1]), nil
			}
		}
		missing = placeholder
		return "", nil
	})
	if err != nil || missing != "" {
		s.leaveOut(f, "nothing in the claim stands for ${"+missing+"}")
		return "", false
	}
	return value, true
}

func (s *score) container(c *field, main bool) {
	to := s.w.spec
	if !main {
		group := "sidecars"
		if slices.ContainsFunc(c.get("before").list(), func(b *field) bool { return b.get("ready").is("complete") }) {
			group = "initContainers"
		}
		to = object{}
		set(s.w.spec, to, group, keyOf(c.key))
	}
	if to["image"] = c.get("image").text(); to["image"] == "." {
		to["image"] = keyOf(s.w.name)
		s.note(c.place(), "names no image; build and push one, and write it in place of %s", to["image"])
	}
	set(to, c.get("command").texts(processText), "command")
	set(to, c.get("args").texts(processText), "args")
	carry(to, nil, c, "resources")
	for _, v := range c.get("variables").list() {
		if value, ok := s.substitute(v, processText); ok {
			set(to, value, "env", v.key)
		}
	}
	for _, f := range c.get("files").list() {
		if content := f.get("content"); content != nil && f.get("noExpand").text() == "true" {
			set(s.w.spec, fileText(content.text()), "files", f.key)
		} else if value, ok := s.substitute(content, fileText); ok && content != nil {
			set(s.w.spec, value, "files", f.key)
		}
	}
	for _, v := range c.get("volumes").list() {
		name := strings.TrimSuffix(strings.TrimPrefix(v.get("source").peek(), "${resources."), "}")
		if key := s.keys[name]; child(s.infra, key, "volume") != nil {
			v.get("source").take()
			volume := object{"mountPath": v.key, "infra": key}
			set(volume, v.get("path").take(), "subPath")
			carry(volume, nil, v, "readOnly")
			s.mountIn(s.w, to, main, name, volume, v)
		}
	}
	if main {
		s.probes(c)
	}
}

func (s *score) probes(c *field) {
	for _, kind := range []string{"readiness", "liveness"} {
		from := c.get(kind + "Probe")
		if command := from.get("exec", "command"); command != nil {
			set(s.w.spec, command.texts(probeText), "probes", kind, "command")
		} else if probe := handler(s.w, from); probe != nil {
			set(s.w.spec, probe, "probes", kind)
		}
	}
}
