package release

import (
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
)

// Render is composer.Render.
func Render(g *graph.Graph, n *graph.Node) []resource.Object {
	var rendered []resource.Object
	for _, o := range new(binder).bind(n, runOf(g, n)).objects {
		if n.Data != nil {
			o.record.Data = &safeguards{Delete: n.Data.Delete, Manual: n.Data.Manual || n.Data.Suspend}
		}
		m := o.template()
		o.steer(m)
		m.Set(g.Namespace, "metadata", "namespace")
		if o.ref.Kind != "Secret" && len(o.data) > 0 {
			m["data"] = o.data
		}
		if secret := (resource.Object{"data": o.data}); o.ref.Kind == "Secret" {
			for k := range o.data {
				text, _ := secret.SecretValue(k)
				m.Set(text, "stringData", k)
			}
		}
		rendered = append(rendered, m)
	}
	return rendered
}
