package composer

import (
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/driver/addons"
	"github.com/purlin-dev/purlin/composer/internal/driver/empty"
	"github.com/purlin-dev/purlin/composer/internal/driver/grants"
	"github.com/purlin-dev/purlin/composer/internal/driver/job"
	"github.com/purlin-dev/purlin/composer/internal/driver/liqo"
	"github.com/purlin-dev/purlin/composer/internal/driver/objects"
	"github.com/purlin-dev/purlin/composer/internal/driver/shared"
	"github.com/purlin-dev/purlin/composer/internal/driver/tenant"
	"github.com/purlin-dev/purlin/composer/internal/driver/terraform"
	"github.com/purlin-dev/purlin/composer/internal/driver/workload"
	"github.com/purlin-dev/purlin/composer/internal/engine"
)

// core is the engine with a driver for each kind of node. This is the only place where they meet.
var core = engine.New(map[graph.Kind]driver.Driver{
	graph.Workload:         workload.Driver{},
	graph.Job:              job.Driver{},
	graph.Terraform:        terraform.Driver{},
	graph.Objects:          objects.Driver{},
	graph.Grants:           grants.Driver{},
	graph.Empty:            empty.Driver{},
	graph.Liqo:             liqo.Driver{},
	graph.SharedOffloading: liqo.SharedDriver{},
	graph.SharedEntry:      shared.Driver{},
	graph.AddOns:           addons.Driver{},
}, tenant.Policy{})
