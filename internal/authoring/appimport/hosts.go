package appimport

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// hostSetting matches the variables and flags whose whole value is a host. Elsewhere, a word such as "redis" may be anything.
var hostSetting = regexp.MustCompile(`(?i)(host|hostname|hosts|addr|address|server|servers|endpoint|url|uri|^-h)$`)

// hostPattern matches the names of a workload, with or without the cluster's domain.
func hostPattern(w *workload) string {
	var names []string
	for _, host := range w.hosts {
		names = append(names, regexp.QuoteMeta(host))
	}
	return `(?:` + strings.Join(names, "|") + `)(?:\.[a-z0-9-]+\.svc(?:\.cluster\.local)?)?`
}

// word matches what may be a host: what comes before it, its name and its port.
var word = regexp.MustCompile(`(://|@|--[\w-]+=|\$\()?([\w.-]+)(?::(\d+)\b)?(:[^/@\s]*@)?`)

// replaceHost replaces each place at which a text names a workload as a host.
func replaceHost(x text, to *workload, replace func(host, port string) string) string {
	if !slices.ContainsFunc(to.hosts, func(host string) bool { return strings.Contains(x.value, host) }) {
		return x.value
	}
	isHost := regexp.MustCompile(`^` + hostPattern(to) + `$`)
	var b strings.Builder
	for rest := x.value; ; {
		at := word.FindStringSubmatchIndex(rest)
		if at == nil {
			return b.String() + rest
		}
		m := word.FindStringSubmatch(rest)
		before, host, port, end := m[1], m[2], m[3], max(at[5], at[7])
		isUser := m[4] != "" || strings.HasPrefix(rest[end:], "@")
		whole := m[0] == x.value && (hostSetting.MatchString(x.name) || hostSetting.MatchString(strings.TrimSuffix(before, "=")))
		// A single digit after a colon is an image's tag.
		placed := before == "://" || before == "@" || len(port) > 1 || whole || strings.Contains(host, ".svc")
		if isHost.MatchString(host) && placed && !isUser {
			b.WriteString(rest[:at[4]] + replace(host, port))
		} else {
			b.WriteString(rest[:end])
		}
		rest = rest[end:]
	}
}

func namesHost(x text, to *workload) bool {
	return replaceHost(x, to, func(string, string) string { return "" }) != x.value
}

// linkHosts replaces the host names of the source with references, since a claim's Services have other names.
func (d *draft) linkHosts() {
	for _, to := range slices.Concat(d.workloads, d.servers) {
		if to.job || len(to.hosts) == 0 {
			continue
		}
		// The first pass finds all ports, so that the second knows which one an address means.
		for _, w := range d.workloads {
			w.rewrite(func(x text) string {
				replaceHost(x, to, func(_, port string) string { return to.reachedOn(port) })
				return x.value
			})
		}
		named := false
		for _, w := range d.workloads {
			w.rewrite(func(x text) string {
				value := replaceHost(x, to, func(host, port string) string { return d.address(to, host, port) })
				named = named || strings.Contains(value, "$("+to.id+".")
				return value
			})
		}
		service := d.name
		if _, key, ok := strings.Cut(to.id, "."); ok {
			service += "-" + key
		}
		switch {
		case slices.Contains(d.servers, to):
			if !named {
				d.note(to.source.place(), "no variable names it; where the app expects the host %s, give it the outputs of %s", to.hosts[0], to.id)
			}
		case len(to.ports) > 0 && !slices.Equal(to.hosts, []string{service}):
			old := slices.DeleteFunc(slices.Clone(to.hosts), func(host string) bool { return host == service })
			d.note(to.source.place(), "its host name is now %s; change any client outside the claim, or default of an image, that says %s", service, strings.Join(old, " or "))
		case len(to.ports) == 0 && to.id != "app":
			d.note(to.source.place(), "has no port, and so no host name; if it is a server, add its port, and give its clients $(%s.host)", to.id)
		}
	}
}

// reachedOn adds a port that only a client names, as Compose allows. It returns that port.
func (w *workload) reachedOn(port string) string {
	if number, err := strconv.Atoi(port); err == nil && w.port(port) == nil {
		w.listen(number, "", "")
	}
	return port
}

func (d *draft) address(to *workload, host, port string) string {
	prefix := "$(" + to.id + "."
	if slices.Contains(d.servers, to) {
		if port == "" {
			return prefix + "host)"
		}
		return prefix + "host):" + prefix + "port)"
	}
	switch p := to.port(port); {
	case len(to.ports) == 0:
		return host
	case p == nil:
		return prefix + "host)"
	case to.isDefault(p):
		return prefix + "address)"
	default:
		return prefix + "host):" + prefix + "ports." + p.name + ")"
	}
}
