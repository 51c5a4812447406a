package appimport

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"
)

// largestFile keeps a claim readable, and its ConfigMap within its limit.
const largestFile = 32 << 10

func (c *compose) mounts(w *workload) {
	add := func(name, at string, volume object) {
		volume["mountPath"] = at
		c.mountIn(w, w.spec, true, cmp.Or(name, path.Base(at)), volume, nil)
	}
	for _, v := range w.source.get("volumes").list() {
		source, at := v.get("source").peek(), v.get("target").peek()
		switch kind := v.get("type").peek(); {
		case kind == "bind":
			c.bind(w, v, source, at)
			continue
		case kind == "volume" && source != "":
			volume := c.namedVolume(w, source)
			set(volume, v.get("read_only").take(), "readOnly")
			set(volume, v.get("volume", "subpath").take(), "subPath")
			add(source, at, volume)
		case kind == "volume":
			add("", at, object{"emptyDir": object{}})
			c.note(v.place(), "has no name, and became scratch space that lives as long as the pod")
		case kind == "tmpfs":
			add("", at, object{"emptyDir": object{"medium": "Memory"}})
		default:
			continue
		}
		for _, key := range []string{"type", "source", "target"} {
			v.get(key).take()
		}
	}
	for _, tmpfs := range w.source.get("tmpfs").list() {
		at, options, _ := strings.Cut(tmpfs.text(), ":")
		if add("", at, object{"emptyDir": object{"medium": "Memory"}}); options != "" {
			c.note(tmpfs.place(), "its options are left out")
		}
	}
	if size := w.source.get("shm_size"); size != nil {
		add("", "/dev/shm", object{"emptyDir": object{"medium": "Memory", "sizeLimit": bytesOf(size)}})
	}
	c.configs(w)
	for _, s := range w.source.get("secrets").list() {
		name := s.get("source").text()
		at := cmp.Or(s.get("target").text(), name)
		if !path.IsAbs(at) {
			at = path.Join("/run/secrets", at)
		}
		set(w.spec, "$(secrets."+keyOf(name)+".value)", "files", at)
		c.leaveOut(c.root.get("secrets", name), "a claim holds no secret; put it in the key value of a Secret named "+keyOf(name))
	}
}

func (c *compose) namedVolume(w *workload, name string) object {
	definition := c.root.get("volumes", name)
	definition.get("driver").is("local")
	if definition.get("name").take(); definition.get("external").is("true") {
		c.note(definition.place(), "is external; make a PersistentVolumeClaim named %s", keyOf(name))
		return object{"persistentVolumeClaim": keyOf(name)}
	}
	if t, _ := serverTypeOf(w); t == nil {
		c.note("volumes."+name, "became a volume entry of %s, which starts empty; set its size, and copy the data over", defaultVolumeSize)
	}
	return object{"infra": c.addVolume(c.volumes, name, object{"size": defaultVolumeSize})}
}

// bind carries a text file of the project into the claim. A folder is taken to hold data.
func (c *compose) bind(w *workload, v *field, source, at string) {
	text, isText := c.projectFile(source)
	relative, _ := filepath.Rel(c.project.WorkingDir, source)
	info, err := os.Stat(source)
	switch {
	case isText:
		v.take()
		set(w.spec, fileText(text), "files", at)
		if info.Mode()&0o100 != 0 {
			c.note(v.place(), "is no longer executable; run it with its interpreter")
		}
	case filepath.IsLocal(relative) && relative != "." && (err == nil && info.IsDir() || err != nil && path.Ext(at) == "") && v.get("read_only") == nil:
		v.take()
		c.mountIn(w, w.spec, true, relative, object{"mountPath": at, "infra": c.addVolume(c.volumes, relative, object{"size": defaultVolumeSize})}, nil)
		c.note(v.place(), "the folder became a volume entry of %s, which starts empty; copy its data over, or build its code into the image", defaultVolumeSize)
	default:
		c.leaveOut(v, "a pod cannot mount the host's files; give it "+at+" in its image, under files or as a volume")
	}
}

// projectFile returns a small text file, if it is inside the project's folder.
func (c *compose) projectFile(file string) (string, bool) {
	relative, _ := filepath.Rel(c.project.WorkingDir, file)
	if info, err := os.Stat(file); err != nil || !filepath.IsLocal(relative) || !info.Mode().IsRegular() || info.Size() > largestFile {
		return "", false
	}
	text, err := os.ReadFile(file)
	return string(text), err == nil && utf8.Valid(text)
}

func (c *compose) configs(w *workload) {
	for _, use := range w.source.get("configs").list() {
		name := use.get("source").peek()
		config := c.project.Configs[name]
		text, ok := config.Content, config.Content != ""
		if !ok {
			text, ok = c.projectFile(config.File)
		}
		if ok {
			use.get("source").take()
			c.root.get("configs", name).take()
			set(w.spec, fileText(text), "files", path.Join("/", cmp.Or(use.get("target").text(), name)))
		}
	}
}
