// Package render tests the function under Crossplane's own command line. Run it with the build tag e2e.
package render
