package appimport

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

func (c *compose) service(s *field) {
	w := c.add(s.key, s)
	w.hosts = []string{s.key}
	if name := s.get("container_name").peek(); name != "" && name != s.key {
		w.hosts = append(w.hosts, name)
	}
	for _, network := range s.get("networks").list() {
		w.hosts = append(w.hosts, network.get("aliases").texts(verbatim)...)
	}
	if w.spec["image"] = s.get("image").text(); w.spec["image"] == "" {
		w.spec["image"] = keyOf(s.key)
		c.note(s.place(), "names no image; build and push one, and write it in place of %s", keyOf(s.key))
	}
	command, args := s.get("entrypoint").texts(processText), s.get("command").texts(processText)
	// An empty entrypoint clears the image's.
	if s.get("entrypoint").peek() == "[]" {
		command, args = args, nil
	}
	set(w.spec, command, "command")
	set(w.spec, args, "args")
	for _, v := range s.get("environment").list() {
		if v.value == nil {
			c.leaveOut(v, "its value came from the shell; give one with --var")
		} else {
			set(w.spec, processText(v.text()), "env", v.key)
		}
	}
	s.get("restart").is("always", "unless-stopped", "on-failure")
	s.get("cap_drop").take()
	if replicas := cmp.Or(s.get("deploy", "replicas"), s.get("scale")); !replicas.is("1") {
		set(w.spec, replicas.take(), "replicas")
	}
	if grace := s.get("stop_grace_period"); grace != nil {
		w.spec["terminationGracePeriodSeconds"] = seconds(grace)
	}
	if s.get("read_only").is("true") {
		set(w.spec, true, "security", "readOnlyRootFilesystem")
	}
	c.user(w)
	c.ports(w)
	c.resources(w)
	c.healthcheck(w)
	c.mounts(w)
}

func seconds(duration *field) int {
	d, _ := time.ParseDuration(duration.text())
	return int(math.Ceil(d.Seconds()))
}

var numericUser = regexp.MustCompile(`^([1-9]\d*)(?::([1-9]\d*))?$`)

func (c *compose) user(w *workload) {
	m := numericUser.FindStringSubmatch(w.source.get("user").peek())
	if m == nil {
		c.noteUser(w)
		return
	}
	w.source.get("user").take()
	for i, key := range []string{"runAsUser", "runAsGroup"} {
		if id, err := strconv.Atoi(m[i+1]); err == nil {
			set(w.spec, id, "security", key)
		}
	}
}

func (c *compose) ports(w *workload) {
	for _, from := range w.source.get("ports").list() {
		from.take()
		p := w.listen(from.get("target").number(), from.get("protocol").text(), from.get("name").text())
		p.appProtocol, w.published = from.get("app_protocol").text(), true
		if t, _ := serverTypeOf(w); t == nil {
			c.note(from.place(), "is open only inside the cluster; to publish it, add a route or expose")
		}
	}
	for _, from := range w.source.get("expose").list() {
		text, protocol, _ := strings.Cut(from.peek(), "/")
		if number, err := strconv.Atoi(text); err == nil {
			from.take()
			w.listen(number, protocol, "")
		}
	}
}

func (c *compose) resources(w *workload) {
	s := w.source
	for bound, from := range map[string][2]*field{
		"limits":   {cmp.Or(s.get("deploy", "resources", "limits", "cpus"), s.get("cpus")), cmp.Or(s.get("deploy", "resources", "limits", "memory"), s.get("mem_limit"))},
		"requests": {s.get("deploy", "resources", "reservations", "cpus"), cmp.Or(s.get("deploy", "resources", "reservations", "memory"), s.get("mem_reservation"))},
	} {
		if cpus, err := strconv.ParseFloat(from[0].text(), 64); err == nil {
			set(w.spec, fmt.Sprintf("%.0fm", cpus*1000), "resources", bound, "cpu")
		}
		if from[1] != nil {
			set(w.spec, bytesOf(from[1]), "resources", bound, "memory")
		}
	}
}

func bytesOf(f *field) string {
	return resource.NewQuantity(int64(f.number()), resource.BinarySI).String()
}

// healthcheck makes a readiness probe, since Compose restarts no container for its health.
func (c *compose) healthcheck(w *workload) {
	check := w.source.get("healthcheck")
	test := check.get("test").texts(probeText)
	if check.get("disable").is("true") || len(test) < 2 {
		return
	}
	probe := object{"command": test[1:]}
	if test[0] == "CMD-SHELL" {
		probe["command"] = []string{"sh", "-c", strings.Join(test[1:], " ")}
	}
	const composeTimeout = 30
	probe["timeoutSeconds"] = cmp.Or(seconds(check.get("timeout")), composeTimeout)
	if period := check.get("interval"); period != nil {
		probe["periodSeconds"] = seconds(period)
	}
	set(probe, check.get("retries").take(), "failureThreshold")
	// A pod that is not ready yet is only waited for.
	check.get("start_period").take()
	set(w.spec, probe, "probes", "readiness")
}
