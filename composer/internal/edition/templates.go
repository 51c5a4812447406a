package edition

import (
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
)

// EditPodTemplates is [EditPods], for what must also see a pod's metadata.
func EditPodTemplates(n *graph.Node, fn func(template resource.Object)) {
	edit(n, func(p *pod) { fn(PodTemplate(p.owner)) })
}
