package appimport

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

const secretWords = `(?:pass(?:word|wd|phrase)?|pwd|secret|token|key(?:_base)?|credentials?|salt|dsn|auth|authorization|pepper)s?`

var (
	secretName = regexp.MustCompile(`(?i)` + secretWords + `(?:[_.-]?(?:\d+|b64|base64|hash|value))?$`)
	// secretSetting matches a secret in a script or a file: a setting, a flag, a header or a private key.
	secretSetting = regexp.MustCompile(`(?i)` + secretWords + `["']?[ \t]*[=:>][ \t]*["']?[^\s"'$<{]|(?:-|require)\w*` + secretWords + `[ \t]+["']?[^\s"'$-]|PRIVATE KEY-----|Bearer [^\s$]`)
	urlPassword   = regexp.MustCompile(`(://[^/:@\s]*:)([^/\s]+)@`)
	// harmless matches a switch, a file's path, and a value that is only a reference or a variable.
	harmless     = regexp.MustCompile(`^(?:|(?i:true|false|yes|no|on|off|none)|0|1|/[a-z]+/[\w./-]+|--[a-z][a-z-]*|\$\([\w.|-]+\))$`)
	notInEnvName = regexp.MustCompile(`\W+`)
)

// rememberSecret keeps a value out of the claim under any name. A short one is too likely to be a common word.
func (d *draft) rememberSecret(name, value string) {
	if len(value) >= 16 || len(value) >= 6 && secretName.MatchString(name) {
		d.secretValues[value] = d.secretValues[value] || !harmless.MatchString(value)
	}
}

// findSecrets remembers the values that are secret by their place. A password such as "postgres" also names other things.
func (d *draft) findSecrets() {
	for _, w := range d.workloads {
		w.rewrite(func(x text) string {
			if x.namesSecret() {
				d.rememberSecret(x.name, x.value)
			}
			if m := urlPassword.FindStringSubmatch(x.value); m != nil {
				d.rememberSecret("password", m[2])
			}
			return x.value
		})
	}
	for value := range d.secretValues {
		if slices.ContainsFunc(d.workloads, func(w *workload) bool { return strings.Contains(fmt.Sprint(w.name, " ", w.spec["image"]), value) }) {
			delete(d.secretValues, value)
		}
	}
}

func (x text) namesSecret() bool {
	if x.field == "files" {
		named := secretName.MatchString(x.name) || secretName.MatchString(strings.TrimSuffix(x.name, ".txt"))
		return named && !harmless.MatchString(x.value)
	}
	isSetting := x.field == "env" || strings.HasPrefix(x.name, "-") && !strings.Contains(x.name, "=")
	return isSetting && secretName.MatchString(x.name) && !harmless.MatchString(x.value)
}

func (d *draft) holdsSecret(s string) bool {
	s = referenceShape.ReplaceAllString(s, "$$")
	for value, secret := range d.secretValues {
		if secret && strings.Contains(s, value) {
			return true
		}
	}
	m := urlPassword.FindStringSubmatch(s)
	return secretSetting.MatchString(s) || m != nil && !strings.HasPrefix(m[2], "$")
}

// hideSecrets replaces each secret with a key of a Secret, which the user makes.
func (d *draft) hideSecrets() {
	values := map[string]string{}
	for _, w := range d.workloads {
		// hide returns what stands for a value. Two values never share a key.
		hide := func(x text, value, what string) string {
			name := "SECRET_ARGUMENT"
			if !x.isArgument() {
				name = notInEnvName.ReplaceAllString(path.Base(x.name), "_")
			}
			key := name
			for n := 2; values[key] != "" && values[key] != value; n++ {
				key = fmt.Sprintf("%s_%d", name, n)
			}
			values[key] = value
			d.note("spec."+w.id+"."+x.field, "%s looks secret; put it in the key %s of a Secret named %s-secrets", what, key, d.name)
			reference := "$(secrets." + d.name + "-secrets." + key + ")"
			if !x.isArgument() {
				return reference
			}
			set(x.container, reference, "env", key)
			return "$(" + key + ")"
		}
		w.rewrite(func(x text) string { return d.withoutSecrets(x, hide) })
		d.dropSecrets(w.spec, "spec."+w.id)
	}
}

func (d *draft) withoutSecrets(x text, hide func(x text, value, what string) string) string {
	what := x.name
	if x.isArgument() {
		what = "an argument"
	}
	if m := urlPassword.FindStringSubmatch(x.value); m != nil && !strings.HasPrefix(m[2], "$") {
		if !d.holdsSecret(strings.Replace(x.value, m[0], m[1]+"$@", 1)) && len(urlPassword.FindAllString(x.value, 2)) == 1 {
			return strings.Replace(x.value, m[0], m[1]+hide(x, m[2], "the password in "+what)+"@", 1)
		}
	}
	if !x.namesSecret() && !d.holdsSecret(x.value) {
		return x.value
	}
	if flag, value, ok := strings.Cut(x.value, "="); ok && x.isArgument() && strings.HasPrefix(flag, "-") && !d.holdsSecret(flag) {
		if harmless.MatchString(value) {
			return x.value
		}
		return flag + "=" + hide(x, value, "the value of "+flag)
	}
	if referenceShape.MatchString(x.value) {
		what += ", in which you must also write the new host names,"
	}
	return hide(x, x.value, what)
}

// dropSecrets removes a secret from where no Secret can stand for it.
func (d *draft) dropSecrets(spec object, place string) {
	for _, key := range sortedKeys(spec) {
		if key != "probes" && key != "lifecycle" && key != "annotations" && key != "labels" && key != "routes" {
			continue
		}
		for _, name := range sortedKeys(child(spec, key)) {
			value := child(spec, key)[name]
			if key == "routes" {
				d.dropSecrets(child(spec, key, name), place+".routes."+name)
			} else if d.holdsSecret(fmt.Sprint(name, "=", value)) {
				delete(child(spec, key), name)
				d.note(place+"."+key+"."+name, "left out: it seems to hold a secret")
			}
		}
	}
}
