// Package catalog loads a CUE catalog and expands claims with it.
//
// Expansion is pure: a claim, a catalog and an environment give a graph. CUE
// never sees observed state or the value of an output, so a graph holds for as
// long as the claim does.
//
// Go checks the claim and works out names, references and edges. CUE gets each
// node on its own, as concrete data, and returns its objects.
package catalog
