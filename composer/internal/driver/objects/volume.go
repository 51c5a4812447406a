package objects

import (
	"fmt"
	"reflect"

	quantity "k8s.io/apimachinery/pkg/api/resource"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/resource"
)

var storageClassKind = claim.ObjectRef{APIVersion: "storage.k8s.io/v1", Kind: "StorageClass"}

const reasonUnbound = "Unbound"

// assessVolume differs from kstatus in passing a volume whose class binds it only for a pod,
// since that pod waits behind the gate, and in waiting for one that grows.
func assessVolume(v driver.View, o *driver.Object) health.Verdict {
	switch o.Live.Text("status", "phase") {
	case "":
		return health.Unreported(o.Live)
	case "Bound":
		return assessGrowth(o)
	case "Lost":
		return health.Verdict{State: health.Failed, Reason: "Unhealthy", Message: "has lost the PersistentVolume of its " + o.Ref.String()}
	}
	verdict := health.Verdict{State: health.Unavailable, Reason: reasonUnbound, Message: "waits for " + o.Ref.String() + " to be bound"}
	switch class, answered := classOf(v, o.Live); {
	case !answered:
	case o.Live.Text("spec", "storageClassName") == "":
		verdict.Cause, verdict.Remedy = "the cluster has no default StorageClass", "give it a storageClass"
	case class == nil:
		verdict.Cause = fmt.Sprintf("there is no StorageClass %q", o.Live.Text("spec", "storageClassName"))
	case class.Text("volumeBindingMode") == "WaitForFirstConsumer":
		return health.Verdict{Reason: reasonUnbound, Message: "has a " + o.Ref.String() + " that is bound once a pod mounts it"}
	}
	return verdict
}

// assessGrowth passes a volume that only its pod's node has yet to grow, which may take a new pod.
func assessGrowth(o *driver.Object) health.Verdict {
	capacity := storage(o.Live.Map("status", "capacity"))
	switch {
	case capacity.IsZero() || capacity.Cmp(*requested(o.Live)) >= 0:
		return health.Verdict{}
	case cannotGrow(o.Live):
		return health.Verdict{
			State: health.Failed, Reason: "Unhealthy", Message: "cannot grow its " + o.Ref.String(),
			Cause: o.Live.Condition("ControllerResizeError").Text("message"), Remedy: "ask for a smaller size above " + capacity.String(),
		}
	case health.IsTrue(o.Live.Condition("FileSystemResizePending")):
		return health.Verdict{Reason: "Growing", Message: "has a " + o.Ref.String() + " whose file system grows once a pod mounts it"}
	}
	return health.Verdict{State: health.Working, Reason: "Growing", Message: "is growing its " + o.Ref.String()}
}

func cannotGrow(volume resource.Object) bool {
	return volume.Text("status", "allocatedResourceStatuses", "storage") == "ControllerResizeInfeasible"
}

// checkVolume refuses what the API server would. That forbids growth in a class that does
// not allow it with an error after which Crossplane applies nothing else, and writes no status.
func checkVolume(v driver.View, next, was *driver.Object) *driver.Finding {
	wanted, live := next.Decode(), was.Live
	wayOut := "undo the change, or add a new entry beside this one and copy the data"
	if !wasBound(was) {
		wayOut = "undo the change, or delete the volume, which holds nothing yet"
	}
	for _, field := range []string{"storageClassName", "accessModes", "volumeMode"} {
		// The API server fills in a field that was left out. One that we had set goes if we leave it out.
		from, to := live.Get("spec", field), wanted.Get("spec", field)
		if from != nil && !reflect.DeepEqual(from, to) && (to != nil || was.Decode().Get("spec", field) != nil) {
			return refuse("cannot change the %s of its %s, which is %v; %s", field, was.Ref, from, wayOut)
		}
	}
	from, to := requested(live), requested(wanted)
	switch growth := to.Cmp(*from); {
	case growth == 0 || to.IsZero():
		return nil
	case growth < 0 && cannotGrow(live) && to.Cmp(*storage(live.Map("status", "capacity"))) > 0:
		return nil
	case growth < 0:
		return refuse("cannot shrink its %s from %s to %s; ask for at least %[2]s, or add a new entry beside this one and copy the data", was.Ref, from, to)
	case !wasBound(was):
		return refuse("cannot grow its %s before it is bound; %s", was.Ref, wayOut)
	}
	if class, _ := classOf(v, live); class["allowVolumeExpansion"] != true {
		return refuse("cannot grow its %s, since its StorageClass does not allow that; %s", was.Ref, wayOut)
	}
	return nil
}

func refuse(format string, args ...any) *driver.Finding {
	return new(driver.Refusal(claim.ReasonChangeRefused, fmt.Sprintf(format, args...)))
}

func wasBound(o *driver.Object) bool { return o.Live.Text("spec", "volumeName") != "" }

func classOf(v driver.View, volume resource.Object) (class resource.Object, answered bool) {
	classes, answered := v.ListCluster(storageClassKind, nil)
	for _, c := range classes {
		if c.Ref().Name == volume.Text("spec", "storageClassName") {
			return c, true
		}
	}
	return nil, answered
}

func requested(volume resource.Object) *quantity.Quantity {
	return storage(volume.Map("spec", "resources", "requests"))
}

// storage reads the size in a list of resources. It is zero if there is none.
func storage(resources resource.Object) *quantity.Quantity {
	q, _ := quantity.ParseQuantity(fmt.Sprint(resources["storage"]))
	return &q
}
