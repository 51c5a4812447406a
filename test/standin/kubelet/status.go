package kubelet

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A state is a pod's phase and what all of its containers are doing. They run unless they wait or have terminated.
type state struct {
	phase      corev1.PodPhase
	ready      bool
	crashed    bool
	waiting    *corev1.ContainerStateWaiting
	terminated *corev1.ContainerStateTerminated
}

var (
	ready     = state{phase: corev1.PodRunning, ready: true}
	unready   = state{phase: corev1.PodRunning}
	succeeded = state{phase: corev1.PodSucceeded, terminated: &corev1.ContainerStateTerminated{Reason: "Completed"}}
	failed    = state{phase: corev1.PodFailed, terminated: &corev1.ContainerStateTerminated{Reason: "Error", ExitCode: 1, Message: FailureMessage}}
	killed    = state{phase: corev1.PodFailed, terminated: &corev1.ContainerStateTerminated{Reason: "Error", ExitCode: 143}}
	crashing  = state{phase: corev1.PodRunning, crashed: true, waiting: &corev1.ContainerStateWaiting{
		Reason: "CrashLoopBackOff", Message: "back-off 10s restarting failed container",
	}}
)

// waiting keeps the pod's phase, because a pod that has run is never Pending again.
func waiting(pod *corev1.Pod, reason, message string) state {
	return state{phase: pod.Status.Phase, waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}

// writeTo sets the pod's status. Writing the same state again changes nothing.
func (s state) writeTo(pod *corev1.Pod) {
	status := &pod.Status
	if status.StartTime == nil {
		status.StartTime = new(metav1.Now())
	}
	status.Phase, status.ObservedGeneration = s.phase, pod.Generation
	setCondition(status, corev1.PodInitialized, true)
	setCondition(status, corev1.ContainersReady, s.ready)
	setCondition(status, corev1.PodReady, s.ready)

	status.ContainerStatuses = nil
	for _, c := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, s.container(c, *status.StartTime))
	}
}

func (s state) container(c corev1.Container, started metav1.Time) corev1.ContainerStatus {
	status := corev1.ContainerStatus{Name: c.Name, Image: c.Image, Ready: s.ready, Started: new(false)}
	switch {
	case s.waiting != nil:
		status.State.Waiting = s.waiting.DeepCopy()
	case s.terminated != nil:
		status.State.Terminated = s.terminated.DeepCopy()
		status.State.Terminated.StartedAt, status.State.Terminated.FinishedAt = started, metav1.Now()
	default:
		status.State.Running, status.Started = &corev1.ContainerStateRunning{StartedAt: started}, new(true)
	}
	if s.crashed {
		status.RestartCount, status.LastTerminationState.Terminated = 1, failed.terminated.DeepCopy()
	}
	return status
}

func setCondition(status *corev1.PodStatus, conditionType corev1.PodConditionType, value bool) {
	want := corev1.PodCondition{Type: conditionType, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now()}
	if value {
		want.Status = corev1.ConditionTrue
	}
	for i, c := range status.Conditions {
		if c.Type != conditionType {
			continue
		}
		if c.Status != want.Status {
			status.Conditions[i] = want
		}
		return
	}
	status.Conditions = append(status.Conditions, want)
}
