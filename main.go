// Purlin is a Crossplane composition function and its command line. It expands
// one AppWithInfra claim into an app and its infrastructure, and releases each
// part only when what it needs is healthy.
package main

import (
	"os"

	"github.com/purlin-dev/purlin/internal/cli"
)

func main() { os.Exit(cli.Main()) }
