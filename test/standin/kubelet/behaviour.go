package kubelet

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

// A Behaviour is what a pod's containers do.
type Behaviour int

const (
	// Healthy pods become Ready, and a Job's succeed.
	Healthy Behaviour = iota
	// Unready pods run but fail their readiness probe.
	Unready
	// ImagePullBackOff pods never get their image.
	ImagePullBackOff
	// Crash puts pods in CrashLoopBackOff, and fails a Job's.
	Crash
	// JobFails fails a Job's pods. Others are Healthy.
	JobFails
	// JobKeepsRunning leaves a Job's pods running. Others are Healthy.
	JobKeepsRunning
	// SlowToTerminate pods are Healthy, but once deleted they stay until the rule says otherwise.
	SlowToTerminate
)

// FailureMessage is the termination message, and the last line of the log, of a container that failed.
const FailureMessage = "stand-in container failed, as the test asked"

// A Rule picks a pod's behaviour. It is called concurrently, and must not change the pod.
type Rule func(*corev1.Pod) Behaviour

// All gives every pod the same behaviour.
func All(b Behaviour) Rule { return func(*corev1.Pod) Behaviour { return b } }

// WithImage gives a behaviour to the pods that have a container of this image. Others are Healthy.
func WithImage(image string, b Behaviour) Rule {
	return func(pod *corev1.Pod) Behaviour {
		for _, c := range pod.Spec.Containers {
			if c.Image == image {
				return b
			}
		}
		return Healthy
	}
}

func (b Behaviour) state(pod *corev1.Pod) state {
	job := runsToCompletion(pod)
	switch {
	case b == ImagePullBackOff:
		return waiting(pod, "ImagePullBackOff", fmt.Sprintf("Back-off pulling image %q", pod.Spec.Containers[0].Image))
	case b == Unready:
		return unready
	case job && (b == Crash || b == JobFails):
		return failed
	case b == Crash:
		return crashing
	case job && b != JobKeepsRunning:
		return succeeded
	default:
		return ready
	}
}

func runsToCompletion(pod *corev1.Pod) bool {
	return pod.Spec.RestartPolicy != corev1.RestartPolicyAlways
}

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}
