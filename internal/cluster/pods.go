package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/purlin-dev/purlin/composer/redact"
)

// A trouble is what is wrong with a pod.
type trouble struct {
	pod *corev1.Pod
	// what is a few of Kubernetes' own words, and detail its free text.
	what, detail string
	// container is set if its log tells more, and previous if that is the log of its last run.
	container string
	previous  bool
	// vague says that the pod may only be starting. It counts if an event complains.
	vague bool
}

// examinePods explains the newest pod that is in trouble.
func (c *Client) examinePods(ctx context.Context, cl *Claim, pods []corev1.Pod) Advice {
	slices.SortFunc(pods, func(a, b corev1.Pod) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), strings.Compare(a.Name, b.Name))
	})
	var t *trouble
	for i := range pods {
		if found := troubleOf(&pods[i]); found != nil && (t == nil || t.vague && !found.vague) {
			t = found
		}
	}
	if t == nil {
		return Advice{}
	}
	if t.vague {
		if t.detail = c.lastWarning(ctx, cl.Namespace, string(t.pod.UID)).Message; t.detail == "" {
			return Advice{}
		}
	}
	spec, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&t.pod.Spec) // A PodSpec always converts.
	named := secretsNamedIn(spec)

	a := Advice{Cause: []string{redact.Line("pod " + t.pod.Name + ": " + t.what)}}
	if t.container == "" {
		a.Cause = append(a.Cause, c.quote(ctx, cl, named, "", t.detail, head)...)
		// The kubelet has one reason for every fault of configuration, so only its text tells this one.
		if strings.Contains(t.detail, "runAsNonRoot") {
			a.Cause = append(a.Cause, "The image's user is root, or a name. Set security.runAsUser to a user id that it works with.")
		}
		a.Next = []Step{cl.step("see the pod's events", "kubectl", "describe", "pod", t.pod.Name)}
		return a
	}
	if log := c.log(ctx, t); strings.TrimSpace(log) != "" {
		a.Cause = append(a.Cause, c.quote(ctx, cl, named, "its last lines:", log, tail)...)
	} else {
		a.Cause = append(a.Cause, c.quote(ctx, cl, named, "", t.detail, tail)...)
	}
	command := []string{"kubectl", "logs", t.pod.Name, "-c", t.container}
	if t.previous {
		command = append(command, "-p")
	}
	a.Next = []Step{cl.step("read the whole log", command...)}
	return a
}

func troubleOf(pod *corev1.Pod) *trouble {
	if pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded {
		return nil
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return &trouble{pod: pod, what: cmp.Or(c.Reason, "not scheduled"), detail: c.Message}
		}
	}
	if pod.Status.Reason != "" { // Evicted, or refused by a peer.
		return &trouble{pod: pod, what: pod.Status.Reason, detail: pod.Status.Message}
	}
	var vague *trouble
	for _, s := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		switch waiting, ended, last := s.State.Waiting, s.State.Terminated, s.LastTerminationState.Terminated; {
		case s.Ready || ended != nil && (ended.ExitCode == 0 || isSidecar(pod, s.Name) && pod.Status.Phase == corev1.PodFailed):
		case ended != nil && last != nil: // A kubelet shows this, and not CrashLoopBackOff, for much of each wait.
			return &trouble{pod: pod, what: "CrashLoopBackOff: " + exit(s.Name, ended), detail: ended.Message, container: s.Name}
		case ended != nil:
			return &trouble{pod: pod, what: exit(s.Name, ended), detail: ended.Message, container: s.Name}
		case waiting != nil && waiting.Reason == "CrashLoopBackOff" && last != nil:
			return &trouble{pod: pod, what: waiting.Reason + ": " + exit(s.Name, last), detail: last.Message, container: s.Name, previous: true}
		case waiting != nil && waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing":
			return &trouble{pod: pod, what: waiting.Reason, detail: waiting.Message}
		case vague == nil:
			vague = &trouble{pod: pod, what: s.Name + " is not ready", vague: true}
		}
	}
	return vague
}

// isSidecar reports whether the kubelet kills a container when the main one ends.
func isSidecar(pod *corev1.Pod, name string) bool {
	return slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool { return c.Name == name && c.RestartPolicy != nil })
}

func exit(container string, t *corev1.ContainerStateTerminated) string {
	text := fmt.Sprintf("%s exited with %d", container, t.ExitCode)
	if t.Reason != "" && t.Reason != "Error" {
		text += " (" + t.Reason + ")"
	}
	return text
}

// log returns the end of a container's log, or nothing if it cannot be read.
func (c *Client) log(ctx context.Context, t *trouble) string {
	const lines, limit = 100, 1 << 20
	raw, err := c.pods.Get().Namespace(t.pod.Namespace).Resource("pods").Name(t.pod.Name).SubResource("log").
		Param("container", t.container).Param("previous", strconv.FormatBool(t.previous)).
		Param("tailLines", strconv.Itoa(lines)).Param("limitBytes", strconv.Itoa(limit)).DoRaw(ctx)
	if err != nil {
		return ""
	}
	text := string(raw)
	if len(text) >= limit { // The limit may have cut a secret in two, and half of one is not found.
		text = text[:strings.LastIndex(text, "\n")+1]
	}
	return text
}
