package appimport

import (
	"path"
	"slices"
)

// podVolumes reads the mounts of one pod.
type podVolumes struct {
	*manifests
	w     *workload
	owner *field
	// entries has the claim's entry for each volume and subPath.
	entries map[[2]string]string
}

func (p *podVolumes) mount(container object, main bool, mount *field) {
	name, subPath := mount.get("name").peek(), mount.get("subPath").peek()
	volumes := p.owner.get("template", "spec", "volumes").list()
	var volume *field
	if i := slices.IndexFunc(volumes, func(v *field) bool { return v.get("name").peek() == name }); i >= 0 {
		volume = volumes[i]
	}
	if p.files(volume, mount) {
		return
	}
	entry := p.source(name, volume)
	if entry == nil {
		return
	}
	volume.get("name").take()
	mount.get("name").take()
	mount.get("subPath").take()
	at := mount.get("mountPath").text()
	if key := p.entries[[2]string{name, subPath}]; key != "" && !main {
		set(container, at, "mounts", key)
		mount.get("readOnly").is("false")
		return
	}
	for other := range p.entries {
		if other[0] == name && (entry["emptyDir"] != nil || entry["perPod"] != nil) {
			p.note(mount.place(), "became a volume of its own, which shares nothing with the other mounts of %s", name)
		}
	}
	entry["mountPath"] = at
	if subPath != "" {
		entry["subPath"] = subPath
	}
	if mount.get("readOnly").text() == "true" {
		entry["readOnly"] = true
	}
	p.entries[[2]string{name, subPath}] = p.mountIn(p.w, container, main, name, entry, mount)
}

// files puts the text of a mounted ConfigMap into the claim, unless it needs a file mode or is not text.
func (p *podVolumes) files(volume, mount *field) bool {
	source := volume.get("configMap")
	config := p.find("ConfigMap", source.get("name").peek())
	if config == nil || config.get("binaryData") != nil {
		return false
	}
	paths := map[string]string{}
	for _, item := range source.get("items").list() {
		paths[item.get("path").text()] = item.get("key").text()
	}
	if len(paths) == 0 {
		for _, entry := range config.get("data").list() {
			paths[entry.key] = entry.key
		}
	}
	at, subPath := mount.get("mountPath").peek(), mount.get("subPath").peek()
	for file, key := range paths {
		switch subPath {
		case "":
			set(p.w.spec, fileText(config.get("data", key).text()), "files", path.Join(at, file))
		case file:
			set(p.w.spec, fileText(config.get("data", key).text()), "files", at)
		}
	}
	if subPath != "" && paths[subPath] == "" {
		return false
	}
	source.get("defaultMode").is("420")
	for _, f := range []*field{mount, volume.get("name"), source.get("name")} {
		f.take()
	}
	return true
}

// source returns a claim's words for what a volume holds, or nil.
func (p *podVolumes) source(name string, volume *field) object {
	for _, template := range p.owner.get("volumeClaimTemplates").list() {
		if nameOf(template) == name {
			p.metadata(template)
			template.get("spec", "accessModes").is("[ReadWriteOnce]")
			return object{"perPod": storage(template.get("spec"))}
		}
	}
	switch claim := volume.get("persistentVolumeClaim", "claimName").text(); {
	case p.find("PersistentVolumeClaim", claim) != nil:
		o := p.find("PersistentVolumeClaim", claim)
		params := storage(o.get("spec"))
		if modes := o.get("spec", "accessModes").list(); len(modes) > 0 && !modes[0].is("ReadWriteOnce") {
			params["accessMode"] = modes[0].text()
		}
		if t, _ := serverTypeOf(p.w); t == nil {
			p.note(o.place(), "became a volume entry, which starts empty; to keep the data, write persistentVolumeClaim: %s in its place", claim)
		}
		return object{"infra": p.addVolume(p.volumes, claim, params)}
	case claim != "":
		return object{"persistentVolumeClaim": claim}
	case volume.get("emptyDir") != nil:
		params := object{}
		carry(params, nil, volume.get("emptyDir"), "medium", "sizeLimit")
		return object{"emptyDir": params}
	case volume.get("secret") != nil:
		volume.get("secret", "defaultMode").is("420")
		return object{"secret": volume.get("secret", "secretName").text()}
	case volume.get("configMap") != nil:
		volume.get("configMap", "defaultMode").is("420")
		return object{"config": volume.get("configMap", "name").text()}
	}
	return nil
}

func storage(spec *field) object {
	params := object{"size": spec.get("resources", "requests", "storage").text()}
	if class := spec.get("storageClassName").text(); class != "" {
		params["storageClass"] = class
	}
	spec.get("volumeMode").is("Filesystem")
	return params
}
