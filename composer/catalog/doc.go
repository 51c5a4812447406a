// Package catalog loads a CUE catalog, checks it, and evaluates its templates,
// types and policies on the data that it is given. It is the only package that
// runs CUE, and no CUE value leaves it.
//
// What a claim means is for package expand, which calls this one node by node.
// CUE never sees observed state or the value of an output.
package catalog
