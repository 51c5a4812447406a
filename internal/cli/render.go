package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/cli/spell"
)

// stepAnnotation names the step that an object belongs to. Only render writes it.
const stepAnnotation = "platform.purlin.dev/step"

func newRender() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "render PATH...",
		GroupID: groupClaims,
		Short:   "Print every object of each claim, in release order",
		Long: `Print every object of each claim, in release order, with no cluster.

References to outputs stay as they were typed, since no output exists yet.
Dollar signs that the kubelet would interpret are doubled, as in the pod's spec.
Workloads have the latest defaults, which one that is already running gets only
with the next change to its pods.`,
		Example: `  purlin render examples/hello
  kustomize build overlays/prod | purlin render - --catalog catalog/`,
		Args: needsPaths,
	}
	flags, output := addClaimFlags(cmd), addFormat(cmd, "yaml", "json")
	steps := cmd.Flags().Bool("steps", false, "also print each step on the way, such as a canary or a wave, named in the annotation "+stepAnnotation)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		claims, err := flags.read(cmd, paths...)
		if err != nil {
			return err
		}
		objects := []resource.Object{}
		for _, c := range claims {
			for _, n := range c.Graph.Nodes {
				if *steps {
					objects = append(objects, renderSteps(c.Graph, n)...)
				}
				objects = append(objects, composer.Render(c.Graph, n)...)
			}
		}
		if output.isJSON() {
			return spell.WriteJSON(cmd.OutOrStdout(), resource.Object{"apiVersion": "v1", "kind": "List", "items": objects})
		}
		for _, o := range objects {
			text, err := yaml.Marshal(o)
			if err != nil {
				return fmt.Errorf("cannot write %s: %w", o.Ref(), err)
			}
			if _, err := fmt.Fprintf(cmd.OutOrStdout(), "---\n%s", text); err != nil {
				return err
			}
		}
		return nil
	}
	return cmd
}

// renderSteps returns the objects of each step before a node's last.
func renderSteps(g *graph.Graph, n *graph.Node) []resource.Object {
	var objects []resource.Object
	for _, s := range n.Stages {
		for _, o := range composer.RenderStage(g, n, s) {
			o.Set(s.Name, "metadata", "annotations", stepAnnotation)
			objects = append(objects, o)
		}
	}
	return objects
}
