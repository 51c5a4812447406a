package expand

import (
	"maps"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/resource"
)

const (
	volumesField = "volumes"
	recreate     = "Recreate"

	// An infra entry can be mounted if its type gives these two outputs as constants.
	claimNameOutput  = "claimName"
	accessModeOutput = "accessMode"

	// A StatefulSet's name and a hash of ten characters become a label on its pods.
	maxStatefulSetName = 52
)

// prepareVolumes resolves the volumes that hold data, and refuses what their pods could not do.
func (x *expansion) prepareVolumes() {
	// The first user of each volume that only one pod can mount.
	users := map[*entry]*entry{}
	for _, e := range x.entries {
		if e.pods == nil || e.broken || len(object(e.data, volumesField)) == 0 {
			continue
		}
		volumes := maps.Clone(object(e.data, volumesField))
		var oneNode string
		var perPod claim.Path
		for _, name := range sortedKeys(volumes) {
			v, at := object(volumes, name), e.path.Field(volumesField, name)
			key, mounts := v[infraField].(string)
			switch {
			case v["perPod"] != nil:
				perPod = at.Field("perPod")
			case mounts:
				if volumes[name] = x.mount(e, v, at, users); object(volumes, name)["oneNode"] == true {
					oneNode = infraField + "." + key
				}
			default:
				continue
			}
			if e.pods.Placement.Strategy != local {
				x.problems.AddKey(at, "is a volume of this cluster, so its pods cannot leave it; give them placement: {strategy: Local}")
			}
		}
		e.data = maps.Clone(e.data)
		e.data[volumesField] = volumes
		switch {
		case perPod != nil && oneNode != "":
			x.problems.AddKey(perPod, "cannot be combined with %s, which one node at a time can mount; give that accessMode: ReadWriteMany, or use one kind of volume", oneNode)
		case perPod != nil:
			x.checkPerPod(e, perPod)
		case oneNode != "" && e.section != jobsField:
			x.keepToOnePod(e, oneNode)
		}
	}
}

// mount draws the edge to the infra entry that a volume names, and returns the volume as a template takes it.
func (x *expansion) mount(e *entry, volume map[string]any, at claim.Path, users map[*entry]*entry) map[string]any {
	key, _ := volume[infraField].(string)
	id, at := infraField+"."+key, at.Field(infraField)
	from := x.byID[id]
	if from == nil {
		x.problems.Add(at, "there is no %s%s", id, x.nodeHint(id, infraField+"."))
		return volume
	}
	e.need(id, at)
	claimName, _ := from.source(claimNameOutput)
	accessMode, _ := from.source(accessModeOutput)
	name, mode := ref.AsText(claimName.Value), ref.AsText(accessMode.Value)
	switch other := users[from]; {
	case from.broken:
		e.broken = true
	case from.node.Shared.Namespace != "":
		x.problems.Add(at, "%s is in the namespace %s, and a pod can mount only a volume of its own; share a bucket or a database instead", id, from.node.Shared.Namespace)
	case from.node.Kind.IsShared():
		x.problems.Add(at, "%s is another claim's; mount its volume by name, with persistentVolumeClaim", id)
	case name == "" || mode == "":
		x.problems.Add(at, "%s is not a volume; name an entry such as %s: {volume: {size: 10Gi}}", id, key)
	case mode == "ReadWriteOncePod" && other != nil && other != e:
		x.problems.Add(at, "%s is ReadWriteOncePod, and %s mounts it already; give each its own volume", id, other.node.ID)
	case mode == "ReadWriteOncePod":
		users[from] = e
	}
	volume = maps.Clone(volume)
	volume["persistentVolumeClaim"], volume["oneNode"] = name, mode == "ReadWriteOnce" || mode == "ReadWriteOncePod"
	// A job may run beside a workload, as one that copies its data does.
	if mode == "ReadWriteOncePod" || mode == "ReadWriteOnce" && e.section != jobsField {
		e.node.Exclusive = append(e.node.Exclusive, id)
	}
	return volume
}

// keepToOnePod makes a workload stop its pod before it starts the next, and refuses whatever would run a second.
func (x *expansion) keepToOnePod(e *entry, volume string) {
	var w struct {
		Replicas    int
		Autoscaling struct{ Max int }
	}
	convert(e.data, &w)
	x.refuseOverlap(e, "runs two pods at once, and one node at a time can mount "+volume+"; remove it, or use a volume with accessMode: ReadWriteMany")
	const second = "must be at most 1, since one node at a time can mount %s; use perPod, or a volume with accessMode: ReadWriteMany"
	if w.Replicas > 1 && w.Autoscaling.Max == 0 {
		x.problems.Add(e.path.Field("replicas"), second, volume)
	}
	if w.Autoscaling.Max > 1 {
		x.problems.Add(e.path.Field("autoscaling", "max"), second, volume)
	}
	if stated := x.statedRollout(e).Text("strategy"); stated != "" && stated != recreate {
		x.problems.Add(e.path.Field("rollout", "strategy"), "must be Recreate or left out, since one node at a time can mount %s", volume)
	}
	rollout := map[string]any{}
	maps.Copy(rollout, object(e.data, "rollout"))
	rollout["strategy"], e.data["rollout"] = recreate, rollout
}

// checkPerPod refuses what a StatefulSet cannot do.
func (x *expansion) checkPerPod(e *entry, at claim.Path) {
	if e.section == jobsField {
		x.problems.AddKey(at, "is only for the app and workers; give a job an infra volume or an emptyDir")
		return
	}
	const why = "cannot be combined with a perPod volume, whose pods are replaced one at a time, each on its own data; remove it"
	x.refuseOverlap(e, why)
	if x.statedRollout(e).Text("strategy") == recreate {
		x.problems.Add(e.path.Field("rollout", "strategy"), why)
	}
	if len(x.workloadName(e)) > maxStatefulSetName {
		x.problems.AddKey(at, "makes a StatefulSet, whose name can have at most %d characters; shorten the claim's name", maxStatefulSetName)
	}
}

// statedRollout returns the rollout that the claim itself gives a workload.
func (x *expansion) statedRollout(e *entry) resource.Object {
	return resource.Object(object(x.checked, e.path[1:]...)).Map("rollout")
}

// refuseOverlap refuses the settings that run old and new pods side by side, and drops those that are only an environment's defaults.
func (x *expansion) refuseOverlap(e *entry, why string) {
	rollout := maps.Clone(object(e.data, "rollout"))
	for _, field := range []string{"canary", "waves", "maxSurge", "maxUnavailable"} {
		if delete(rollout, field); x.statedRollout(e)[field] != nil {
			x.problems.AddKey(e.path.Field("rollout", field), "%s", why)
		}
	}
	e.data["rollout"] = rollout
}
