package appimport

import (
	"reflect"
	"slices"
	"strings"
)

// spec returns the claim's spec.
func (d *draft) spec() object {
	spec := object{}
	for _, w := range d.workloads {
		w.writePorts()
		var needs []string
		for _, other := range slices.Concat(d.workloads, d.servers) {
			if slices.Contains(w.needs, other.name) {
				needs = append(needs, other.id)
			}
		}
		set(w.spec, needs, "dependsOn")
		for _, c := range w.containers()[1:] {
			if repository(c) == repository(w.spec) {
				inherit(c, w.spec, "env", "envFrom")
			}
		}
		set(spec, w.spec, strings.Split(w.id, ".")...)
	}
	for _, w := range d.workloads {
		if app := child(spec, "app"); app != nil && w.id != "app" {
			inherit(w.spec, app, "env", "envFrom", "files", "serviceAccountName", "security", "imagePullSecrets", "imagePullPolicy")
		}
	}
	if len(d.infra) > 0 {
		spec["infra"] = d.infra
	}
	return spec
}

func repository(container object) string {
	image, _ := container["image"].(string)
	image, _, _ = strings.Cut(image, "@")
	if i := strings.LastIndex(image, ":"); i > strings.LastIndex(image, "/") {
		return image[:i]
	}
	return image
}

// inherit leaves out what an heir would inherit anyway. If it would get more than the source gave it, it inherits nothing.
func inherit(heir, from object, fields ...string) {
	getsMore := func(key string) bool {
		if entries := child(from, key); entries != nil {
			return slices.ContainsFunc(sortedKeys(entries), func(name string) bool { return child(heir, key)[name] == nil })
		}
		return from[key] != nil && heir[key] == nil
	}
	getsScratch := slices.Contains(fields, "security") && child(from, "security")["readOnlyRootFilesystem"] == true
	if heir["image"] != from["image"] || getsScratch || slices.ContainsFunc(fields, getsMore) {
		heir["inherit"] = false
		return
	}
	for _, key := range append(fields, "image") {
		if reflect.DeepEqual(heir[key], from[key]) {
			delete(heir, key)
		}
		for name, value := range child(heir, key) {
			if reflect.DeepEqual(value, child(from, key)[name]) {
				delete(child(heir, key), name)
			}
		}
	}
}

func (w *workload) writePorts() {
	users := []object{child(w.spec, "metrics")}
	for _, group := range []string{"probes", "lifecycle", "routes"} {
		for name := range child(w.spec, group) {
			users = append(users, child(w.spec, group, name))
		}
	}
	for _, user := range users {
		if p, ok := user["port"].(*port); ok && w.isDefault(p) {
			delete(user, "port")
		}
	}
	for _, p := range w.ports {
		entry := object{"port": p.number}
		if p.servicePort != 0 && p.servicePort != p.number {
			entry["servicePort"] = p.servicePort
		}
		for key, value := range map[string]string{"protocol": strings.TrimPrefix(p.protocol, "TCP"), "appProtocol": p.appProtocol, "expose": p.expose} {
			if value != "" {
				entry[key] = value
			}
		}
		if len(w.ports) == 1 && len(entry) == 1 && (p.name == "http" || p.unnamed) {
			w.spec["port"] = p.number
			return
		}
		set(w.spec, entry, "ports", p.name)
	}
}
