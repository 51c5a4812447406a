package workload

import (
	"reflect"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
)

var statefulSetKind = claim.ObjectRef{APIVersion: "apps/v1", Kind: "StatefulSet"}

// statefulSetHealth counts pods as for a Deployment, unless a catalog's StatefulSet keeps old ones on purpose.
func statefulSetHealth(s *driver.Object, passed bool) health.Verdict {
	if strategy := s.Live.Map("spec", "updateStrategy"); strategy.Text("type") == "OnDelete" || strategy.Int("rollingUpdate", "partition") > 0 {
		return health.ByKstatus(s.Live)
	}
	return deploymentHealth(s, passed)
}

// checkClaimTemplates refuses a change to the volumes of each pod, which Kubernetes cannot make.
func checkClaimTemplates(_ driver.View, next, was *driver.Object) *driver.Finding {
	templates := func(o *driver.Object) any { return o.Decode().Get("spec", "volumeClaimTemplates") }
	if next.Manifest == was.Manifest || reflect.DeepEqual(templates(next), templates(was)) {
		return nil
	}
	return new(driver.Refusal(claim.ReasonChangeRefused, "cannot add, remove or resize a volume of its "+was.Ref.String()+
		"; undo the change, and to grow the volumes that exist, raise the request of each PersistentVolumeClaim with kubectl"))
}
