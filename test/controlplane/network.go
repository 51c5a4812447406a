package controlplane

import "fmt"

// A network numbers the addresses of one cluster. Its real node has a network namespace of its own, joined to the
// plane's by one link.
type network int

const (
	home network = 0
	// lastPeer is the last network within allClusters.
	lastPeer network = 3
)

// allClusters holds every cluster's plane, node and pods. A Service's address works only in its own cluster.
var allClusters = []string{"10.200.0.0/14", "10.244.0.0/14"}

func (n network) hosts() string { return fmt.Sprintf("10.%d.0.0/24", 200+n) }
func (n network) plane() string { return fmt.Sprintf("10.%d.0.1", 200+n) }
func (n network) node() string  { return fmt.Sprintf("10.%d.0.2", 200+n) }
func (n network) link() string  { return fmt.Sprintf("node%d", n) }

// apiService is the first address of the Services' range, which Kubernetes takes for itself.
func (n network) apiService() string { return fmt.Sprintf("10.%d.0.1", 96+n) }

// PodRange is the CIDR of the cluster's pods.
func (p *Plane) PodRange() string { return fmt.Sprintf("10.%d.0.0/24", 244+p.network) }

// ServiceRange is the CIDR of the cluster's Services.
func (p *Plane) ServiceRange() string { return fmt.Sprintf("10.%d.0.0/16", 96+p.network) }
