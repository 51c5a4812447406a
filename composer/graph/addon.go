package graph

// AddOnsID is the id of the node that holds the objects of an environment's add-ons.
const AddOnsID = "addOns"

// AddOns is the kind of that node. It needs nothing, so every other may wait for it.
const AddOns Kind = "AddOns"

// Isolating is the role of an add-on's NetworkPolicy. No pod needs it, and it may be
// what keeps one from passing, so it goes as soon as its node has left the graph.
const Isolating Role = "Isolating"
