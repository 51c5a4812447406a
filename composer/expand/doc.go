// Package expand turns a claim into a graph: it checks the claim, applies
// inheritance, defaults and policy, and works out names, references and edges.
// Package catalog then gets each node on its own, as concrete data, and returns
// its objects.
//
// Expansion is pure: a claim, a catalog and an environment give a graph. It never
// sees observed state or the value of an output, so a graph holds for as long as
// the claim does. [Claim] shows the steps in order.
package expand
