package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/redact"
	"github.com/purlin-dev/purlin/internal/cli/screen"
	"github.com/purlin-dev/purlin/internal/cluster"
)

// clusterFlags are kubectl's, for every command that works on a cluster.
type clusterFlags struct {
	rules     *clientcmd.ClientConfigLoadingRules
	overrides clientcmd.ConfigOverrides
	all       bool
}

// rareFlags work as in kubectl, but would bury a command's own in its help.
var rareFlags = []string{
	"as-group", "as-uid", "certificate-authority", "client-certificate", "client-key", "cluster", "disable-compression",
	"insecure-skip-tls-verify", "password", "proxy-url", "request-timeout", "server", "tls-server-name", "token", "user", "username",
}

func addClusterFlags(cmd *cobra.Command) *clusterFlags {
	c := &clusterFlags{rules: clientcmd.NewDefaultClientConfigLoadingRules()}
	c.rules.MigrationRules = nil // We write no kubeconfig.
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	names.ContextOverrideFlags.Namespace.Description = "the namespace (default: the context's)"
	names.CurrentContext.Description = "the kubeconfig context"
	names.AuthOverrideFlags.Impersonate.Description = "a user to act as"
	f := cmd.Flags()
	clientcmd.BindOverrideFlags(&c.overrides, f, names)
	f.StringVar(&c.rules.ExplicitPath, "kubeconfig", "", "the kubeconfig; kubectl's other flags work too")

	// The flags were just added, so these calls cannot fail.
	for _, name := range rareFlags {
		_ = f.MarkHidden(name)
	}
	_ = cmd.RegisterFlagCompletionFunc("context", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		config, _ := c.config().RawConfig()
		return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
	})
	_ = cmd.RegisterFlagCompletionFunc("namespace", func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		var namespaces []string
		if s, err := c.connect(cmd, completionTimeout); err == nil {
			namespaces, _ = s.Namespaces(cmd.Context())
		}
		return namespaces, cobra.ShellCompDirectiveNoFileComp
	})
	return c
}

func (c *clusterFlags) withAllNamespaces(cmd *cobra.Command) *clusterFlags {
	cmd.Flags().BoolVarP(&c.all, "all-namespaces", "A", false, "look in every namespace")
	return c
}

func (c *clusterFlags) config() clientcmd.ClientConfig {
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(c.rules, &c.overrides)
}

// A connection is one command's cluster and output.
type connection struct {
	*cluster.Client
	// namespace is empty for all of them.
	namespace string
	out       io.Writer
	screen    screen.Screen
}

// How long a request may take, unless --request-timeout says.
const (
	requestTimeout    = 30 * time.Second
	completionTimeout = 3 * time.Second
)

func (c *clusterFlags) connect(cmd *cobra.Command, timeout time.Duration) (*connection, error) {
	loader := c.config()
	config, err := loader.ClientConfig()
	switch {
	case clientcmd.IsEmptyConfig(err):
		return nil, errors.New("there is no cluster to talk to; set KUBECONFIG, or give --kubeconfig")
	case err != nil:
		return nil, fmt.Errorf("cannot load the kubeconfig: %w", err)
	case !cmd.Flags().Changed("request-timeout"):
		config.Timeout = timeout
	}
	conn := &connection{out: cmd.OutOrStdout(), screen: screen.For(cmd.OutOrStdout())}
	if !c.all {
		if conn.namespace, _, err = loader.Namespace(); err != nil {
			return nil, fmt.Errorf("cannot load the kubeconfig: %w", err)
		}
	}
	conn.screen.Program = cmd.Root().DisplayName()
	// A suggested command must not reach another cluster. Credentials are never echoed.
	for _, name := range []string{"kubeconfig", "context", "cluster", "server", "user", "as"} {
		if f := cmd.Flags().Lookup(name); f.Changed {
			conn.screen.Flags = append(conn.screen.Flags, "--"+name, f.Value.String())
		}
	}
	for _, group := range c.overrides.AuthInfo.ImpersonateGroups {
		conn.screen.Flags = append(conn.screen.Flags, "--as-group", group)
	}
	conn.Client, err = cluster.New(config)
	return conn, err
}

// run returns a command's RunE. Its errors may quote the cluster, so they are made printable.
func (c *clusterFlags) run(do func(*cobra.Command, *connection, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		conn, err := c.connect(cmd, requestTimeout)
		if err == nil {
			err = do(cmd, conn, args)
		}
		if err != nil && redact.Printable(err.Error()) != err.Error() {
			return errors.New(redact.Printable(err.Error()))
		}
		return err
	}
}

// show prints a result, as JSON or as the text.
func (c *connection) show(output *format, result any, text string) error {
	return output.write(c.out, result, text)
}

// where names the namespaces that are looked in.
func (c *connection) where() string {
	if c.namespace == "" {
		return "any namespace"
	}
	return "the namespace " + c.namespace
}

// follow suggests the command that shows what comes of a change.
func (c *connection) follow(cl *cluster.Claim) string {
	return "To follow it: " + c.screen.Command("purlin", "status", cl.Name, "--watch", "-n", cl.Namespace) + "\n"
}

// completeClaim completes a claim's name and then, unless fits is nil, those of its nodes that fit.
func (c *clusterFlags) completeClaim(fits func(*cluster.Claim, claim.NodeStatus) bool) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		var words []string
		switch conn, err := c.connect(cmd, completionTimeout); {
		case err != nil:
		case len(args) == 0:
			claims, _ := conn.Claims(cmd.Context(), conn.namespace)
			for _, cl := range claims {
				words = append(words, cobra.CompletionWithDesc(cl.Name, redact.Line(string(cl.Report().Phase))))
			}
		case len(args) == 1 && fits != nil:
			if cl, err := conn.Claim(cmd.Context(), conn.namespace, args[0]); err == nil {
				words = cl.NodeIDs(func(n claim.NodeStatus) bool { return fits(cl, n) })
			}
		}
		return words, cobra.ShellCompDirectiveNoFileComp
	}
}
