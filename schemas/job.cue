package std

import (
	"list"
	"time"
)

// A task that runs to completion: on a schedule, or as a step of the rollout.
#Job: {
	#Pod

	// A cron schedule, such as "0 6 * * *". A scheduled job that leaves the claim starts no more runs, and goes when its last
	// run has ended.
	schedule?: string @format(cron) @oneOf()
	// When the job runs. BeforeRollout is a migration: it waits for the app's dependsOn, and the app, workers, manifests and
	// other kinds of job wait for it. What a migration needs, such as a worker that is its database, does not wait for it. Of
	// the app's dependsOn, jobs and workers that run the app's image still come after it. AfterRollout waits for the app,
	// workers, manifests and Verify jobs. Both run again whenever the job changes, which includes an inherited image or
	// variable, but not the value of an output. Once never runs again after it has succeeded, unless it gets a new key. Verify
	// runs after the pause of each canary step, and again once the app and workers are healthy. It starts a few seconds after
	// the pods are ready, and its failure fails the release. In a canary step, the workload's host name leads it to the new
	// pods alone, unless it runs on a Liqo peer.
	when?: "BeforeRollout" | "AfterRollout" | "Once" | "Verify" @oneOf()
	// The schedule's time zone, such as Europe/Berlin.
	timeZone?: string @format(timeZone)
	// What a scheduled run does if the one before has not ended. Defaults to Forbid.
	concurrency?: "Forbid" | "Allow" | "Replace"
	// How many times a failed pod is tried again.
	retries: *0 | int & >=0 & <=100
	// How long a run may take before it is stopped and counts as failed.
	timeout: *"1h" | string @format(duration)
}

// The template behind each entry of `jobs`.
workloads: job: {
	#spec: #Job

	kinds: list.Concat([_podKinds, [{apiVersion: "batch/v1", kind: "Job"}, {apiVersion: "batch/v1", kind: "CronJob"}]])

	input?: #PodInput
	if input != _|_ {
		let w = input.spec
		let Pod = _pod & {in: input, stem: input.node.name + "-job", leaves: w.placement.strategy != "Local"}
		let run = {
			backoffLimit:          w.retries
			activeDeadlineSeconds: div(time.ParseDuration(w.timeout), time.Second)
			// A replacement waits until the pod before it has stopped, so two never overlap.
			podReplacementPolicy: "Failed"
			template: metadata: labels: Pod.labels
			if len(Pod.annotations) > 0 {template: metadata: annotations: Pod.annotations}
			template: spec: Pod.spec & (_placed & {placement: w.placement, from: input}).out & {restartPolicy: "Never"}
		}

		output: problems: Pod.problems
		output: objects:  Pod.objects
		output: objects: job: manifest: {
			apiVersion: "batch/v1"
			metadata: {name: input.node.name, finalizers: ["foregroundDeletion"]}
		}

		if w.schedule != _|_ {
			output: objects: job: role: "Main"
			output: objects: job: manifest: kind: "CronJob"
			output: objects: job: manifest: spec: {
				schedule: w.schedule
				if w.timeZone != _|_ {timeZone: w.timeZone}
				concurrencyPolicy: [if w.concurrency != _|_ {w.concurrency}, "Forbid"][0]
				jobTemplate: spec: run
			}
		}

		if w.when != _|_ {
			output: objects: job: {role: "Passing", named: "Run", manifest: {kind: "Job", spec: run}}
			// A Job cannot be changed, so what it mounts must exist before it does.
			if len(Pod.objects) > 0 {output: stages: [{name: "inputs", except: ["job"]}]}
			for k in ["timeZone", "concurrency"] if w[k] != _|_ {output: problems: (k): "applies only with a schedule"}
		}
	}
}
