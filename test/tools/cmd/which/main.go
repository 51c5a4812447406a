// Command which prints the path of each named program, installing it first if it must.
package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/purlin-dev/purlin/test/tools"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintf(os.Stderr, "usage: which NAME...\nnames: %s\n", strings.Join(tools.Names(), ", "))
		os.Exit(2)
	}
	for _, name := range os.Args[1:] {
		path, err := tools.Path(context.Background(), name)
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		fmt.Println(path)
	}
}
