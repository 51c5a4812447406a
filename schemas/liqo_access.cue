package std

// A role trusts only this cluster's tokens. With either value of this annotation, Liqo gives a pod none of them.
_pod: {
	in:     _
	leaves: _

	let support = in.spec.annotations["liqo.io/api-server-support"]
	if leaves && in.role != _|_ if support != _|_ if support == "disabled" || support == "remote" {
		problems: access: "would give no credentials on a peer, since the annotation liqo.io/api-server-support is \(support); remove that, or make the placement Local"
	}
}
