package appimport

import (
	"fmt"
	"slices"
	"strings"
)

// podFields has the reference for each field of the downward API.
var podFields = map[string]string{
	"metadata.name": "name", "metadata.namespace": "namespace", "metadata.uid": "uid", "status.podIP": "ip",
	"status.hostIP": "hostIP", "spec.nodeName": "nodeName", "spec.serviceAccountName": "serviceAccountName",
}

// pod reads the template in a workload's spec. Its first container is the main one.
func (m *manifests) pod(w *workload, owner *field) {
	m.podMetadata(w, owner)
	pod := owner.get("template", "spec")
	carry(w.spec, nil, pod, "terminationGracePeriodSeconds")
	carry(w.spec, []string{"podPatch"}, pod, "dnsConfig", "hostAliases", "shareProcessNamespace")
	for key, value := range map[string]string{"dnsPolicy": "ClusterFirst", "schedulerName": "default-scheduler", "enableServiceLinks": "false", "hostNetwork": "false", "hostIPC": "false", "hostPID": "false"} {
		pod.get(key).is(value)
	}
	pod.get("restartPolicy").take()
	var pullSecrets []string
	for _, s := range pod.get("imagePullSecrets").list() {
		pullSecrets = append(pullSecrets, s.get("name").text())
	}
	set(w.spec, pullSecrets, "imagePullSecrets")
	m.account(w, pod)
	m.security(w, pod.get("securityContext"))

	volumes := &podVolumes{m, w, owner, map[[2]string]string{}}
	inits := pod.get("initContainers").list()
	inOrder := slices.IsSortedFunc(inits, func(a, b *field) int { return strings.Compare(a.get("name").peek(), b.get("name").peek()) })
	for i, c := range slices.Concat(pod.get("containers").list(), inits) {
		to, name := w.spec, c.get("name").text()
		if i == 0 {
			m.mainContainer(w, c)
		} else {
			group := "sidecars"
			if step := slices.Index(inits, c); step >= 0 && !c.get("restartPolicy").is("Always") {
				if group = "initContainers"; !inOrder {
					name = fmt.Sprintf("step%02d-%s", step+1, name)
				}
			}
			if w.name == name || strings.HasSuffix(w.name, "-"+name) || name == "app" {
				name += "-container"
			}
			to = object{}
			set(w.spec, to, group, keyOf(name))
			containerPorts(w, c)
			sameSecurity(w, c.get("securityContext"))
			c.get("imagePullPolicy").is(fmt.Sprint(w.spec["imagePullPolicy"]))
		}
		m.process(to, c)
		for _, mount := range c.get("volumeMounts").list() {
			volumes.mount(to, i == 0, mount)
		}
	}
	for _, v := range pod.get("volumes").list() {
		if !v.touched() {
			m.leaveOut(v, "no container mounts it, or a claim has no such kind of volume")
		}
	}
}

func (m *manifests) podMetadata(w *workload, owner *field) {
	owner.get("selector").take()
	selector := labelsOf(owner.get("selector", "matchLabels"))
	for _, label := range owner.get("template", "metadata", "labels").list() {
		if selector[label.key] == "" && !strings.HasPrefix(label.key, "app.kubernetes.io/") && label.key != "helm.sh/chart" {
			set(w.spec, label.peek(), "labels", label.key)
		}
		label.take()
	}
	for _, a := range owner.get("template", "metadata", "annotations").list() {
		if strings.HasPrefix(a.key, "checksum/") {
			m.leaveOut(a, "Purlin rolls the pods when their env or files change")
		} else {
			set(w.spec, fileText(a.text()), "annotations", a.key)
		}
	}
}

// account keeps a ServiceAccount unless the source shows that nothing is granted to it.
func (m *manifests) account(w *workload, pod *field) {
	name := pod.get("serviceAccountName").text()
	pod.get("serviceAccount").is(name)
	account := m.find("ServiceAccount", name)
	bound := slices.ContainsFunc(m.documents, func(o *field) bool {
		return slices.ContainsFunc(o.get("subjects").list(), func(s *field) bool { return s.get("name").peek() == name })
	})
	if account != nil && !bound && len(account.get("metadata", "annotations").list())+len(account.get("imagePullSecrets").list()) == 0 {
		m.leaveOut(account, "no role or annotation here gives it rights, so the pods run without one")
		name = ""
	}
	if name == "" || name == "default" {
		pod.get("automountServiceAccountToken").is("false")
		return
	}
	w.spec["serviceAccountName"] = name
	pod.get("automountServiceAccountToken").is("true")
}

func (m *manifests) security(w *workload, context *field) {
	for _, key := range []string{"runAsUser", "runAsGroup", "fsGroup"} {
		if id := context.get(key).number(); id != 0 {
			set(w.spec, id, "security", key)
		}
	}
	if context.get("readOnlyRootFilesystem").is("true") {
		set(w.spec, true, "security", "readOnlyRootFilesystem")
	}
	sameSecurity(w, context)
}

// sameSecurity reads the settings that every container of the pod gets anyway.
func sameSecurity(w *workload, context *field) {
	given := object{"runAsNonRoot": true, "privileged": false, "allowPrivilegeEscalation": false, "readOnlyRootFilesystem": false, "fsGroupChangePolicy": "OnRootMismatch"}
	for key, value := range child(w.spec, "security") {
		given[key] = value
	}
	for key, value := range given {
		context.get(key).is(fmt.Sprint(value))
	}
	context.get("capabilities", "drop").take()
	context.get("seccompProfile", "type").is("RuntimeDefault")
}

func containerPorts(w *workload, c *field) {
	if w.job {
		return
	}
	for _, p := range c.get("ports").list() {
		w.listen(p.get("containerPort").number(), p.get("protocol").text(), p.get("name").text())
	}
}

func (m *manifests) mainContainer(w *workload, c *field) {
	carry(w.spec, nil, c, "image", "imagePullPolicy")
	containerPorts(w, c)
	m.security(w, c.get("securityContext"))
	if child(w.spec, "security")["runAsUser"] == nil {
		m.noteUser(w)
	}
	if w.job {
		return
	}
	for _, kind := range []string{"readiness", "liveness", "startup"} {
		from := c.get(kind + "Probe")
		if probe := handler(w, from); probe != nil {
			carry(probe, nil, from, "initialDelaySeconds", "periodSeconds", "timeoutSeconds", "failureThreshold")
			from.get("successThreshold").is("1")
			set(w.spec, probe, "probes", kind)
		}
	}
	for _, kind := range []string{"postStart", "preStop"} {
		if hook := handler(w, c.get("lifecycle", kind)); hook != nil {
			set(w.spec, hook, "lifecycle", kind)
		}
	}
	if child(w.spec, "lifecycle", "preStop") != nil {
		set(w.spec, "0s", "rollout", "drain")
	} else if seconds := c.get("lifecycle", "preStop", "sleep", "seconds").text(); seconds != "" {
		set(w.spec, seconds+"s", "rollout", "drain")
	}
}

// handler reads what a probe or a hook does.
func handler(w *workload, from *field) object {
	if command := from.get("exec", "command"); command != nil {
		// The kubelet looks for variables in a probe, and not in a hook.
		if strings.HasSuffix(from.key, "Probe") {
			return object{"command": command.texts(kubeletProbeText)}
		}
		return object{"command": command.texts(verbatim)}
	}
	for _, kind := range []string{"httpGet", "grpc", "tcpSocket"} {
		action := from.get(kind)
		if action == nil {
			continue
		}
		to := object{}
		if number := action.get("port").number(); number != 0 {
			to["port"] = w.listen(number, "", "")
		} else if p := w.port(action.get("port").peek()); p != nil {
			action.get("port").take()
			to["port"] = p
		} else {
			return nil
		}
		// A claim's probe speaks no TLS, so it can only connect to such a port.
		if kind == "httpGet" && (action.get("scheme") == nil || action.get("scheme").is("HTTP")) {
			to["path"] = "/" + strings.TrimPrefix(action.get("path").text(), "/")
		} else if kind == "grpc" {
			to["grpc"] = true
		}
		return to
	}
	return nil
}

func (m *manifests) process(to object, c *field) {
	carry(to, nil, c, "image")
	for _, bound := range []string{"requests", "limits"} {
		for _, r := range c.get("resources", bound).list() {
			set(to, r.text(), "resources", bound, r.key)
		}
	}
	set(to, c.get("command").texts(kubeletText), "command")
	set(to, c.get("args").texts(kubeletText), "args")
	c.get("terminationMessagePath").is("/dev/termination-log")
	c.get("terminationMessagePolicy").is("File")
	named := map[string][]string{}
	for _, from := range c.get("envFrom").list() {
		if config := m.find("ConfigMap", from.get("configMapRef", "name").peek()); config != nil {
			from.get("configMapRef").take()
			for _, entry := range config.get("data").list() {
				set(to, processText(entry.text()), "env", from.get("prefix").text()+entry.key)
			}
			continue
		}
		for key, kind := range map[string]string{"configMapRef": "configs", "secretRef": "secrets"} {
			if name := from.get(key, "name").text(); name != "" {
				named[kind] = append(named[kind], name)
				set(to, named[kind], "envFrom", kind)
				from.get(key, "optional").is("false")
			}
		}
	}
	for _, variable := range c.get("env").list() {
		if value, ok := m.variable(variable); ok {
			set(to, value, "env", variable.get("name").text())
		}
	}
}

func (m *manifests) variable(v *field) (string, bool) {
	from := v.get("valueFrom")
	if from == nil {
		return kubeletText(v.get("value").text()), true
	}
	if name := podFields[from.get("fieldRef", "fieldPath").peek()]; name != "" {
		from.take()
		return "$(pod." + name + ")", true
	}
	config := from.get("configMapKeyRef")
	if entry := m.find("ConfigMap", config.get("name").peek()).get("data", config.get("key").peek()); entry != nil {
		from.take()
		return processText(entry.text()), true
	}
	for key, root := range map[string]string{"configMapKeyRef": "configs", "secretKeyRef": "secrets"} {
		if r := from.get(key); r != nil && !strings.Contains(r.get("name").peek(), ".") {
			r.get("optional").is("false")
			return "$(" + root + "." + r.get("name").text() + "." + r.get("key").text() + ")", true
		}
	}
	return "", false
}
