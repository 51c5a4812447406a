package std

import (
	"strconv"
	"strings"
)

// _pace finds the values of maxSurge and maxUnavailable that would stall a rolling update, or leave no pod to serve.
_pace: {
	rollout: _
	// The fewest pods of each Deployment.
	counts: [...int]

	let surge = [if rollout.maxSurge != _|_ {"\(rollout.maxSurge)"}, "25%"][0]
	let unavailable = [if rollout.maxUnavailable != _|_ {"\(rollout.maxUnavailable)"}, "0"][0]
	let noSurge = surge =~ "^0+%?$"
	let share = strconv.Atoi(strings.TrimSuffix(unavailable, "%"))

	// Kubernetes rounds a percentage down, and takes one pod away if it could otherwise do nothing.
	let emptied = [
		for n in counts if n > 0
		let down = [if strings.HasSuffix(unavailable, "%") {div(n*share, 100)}, share][0]
		if down >= n || noSurge && n == 1 {n},
	]
	problems: {
		if rollout.strategy == "Recreate" {
			for k in ["maxSurge", "maxUnavailable"] if rollout[k] != _|_ {"rollout.\(k)": "applies only to the RollingUpdate strategy"}
		}
		if rollout.strategy != "Recreate" {
			if noSurge && share == 0 {"rollout.maxSurge": "can be 0 only if maxUnavailable is not"}
			if share > 0 && len(emptied) > 0 {
				"rollout.maxUnavailable": "would let a release stop every pod (\(emptied[0])); lower it, add replicas, or accept the gap with strategy: Recreate"
			}
		}
	}
}
