package cli

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/internal/authoring/catalogfile"
	"github.com/purlin-dev/purlin/internal/preview/claimfile"
)

// variableName matches the names that Flux accepts.
var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// claimFlags are those of every command that reads claims.
type claimFlags struct {
	catalog, environment, namespace string
	variables, namespaces           []string
}

func addClaimFlags(cmd *cobra.Command) *claimFlags {
	c := &claimFlags{}
	cmd.Flags().StringVar(&c.catalog, "catalog", "", "a catalog's folder or package (default: built in)")
	c.addAllButCatalog(cmd)
	return c
}

func (c *claimFlags) addAllButCatalog(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&c.environment, "env", "", "the environment of namespaces that have none")
	f.StringVarP(&c.namespace, "namespace", "n", "", "the namespace of claims that name none")
	f.StringArrayVar(&c.namespaces, "namespaces", nil, "a `PATH` with the claims' Namespace objects; repeatable")
	f.StringArrayVar(&c.variables, "var", nil, "a `NAME=VALUE` for Flux's ${NAME}; repeatable")
}

func (c *claimFlags) reader(cmd *cobra.Command) (claimfile.Reader, error) {
	r := claimfile.Reader{Environment: c.environment, Namespace: c.namespace, Namespaces: c.namespaces, Variables: map[string]string{}, Stdin: cmd.InOrStdin()}
	for _, v := range c.variables {
		name, value, ok := strings.Cut(v, "=")
		if !ok || !variableName.MatchString(name) {
			return r, usagef("--var %s must have the form NAME=VALUE, with a NAME of letters, digits and _", v)
		}
		r.Variables[name] = value
	}
	var err error
	r.Catalog, err = catalogfile.Load(cmd.Context(), c.catalog)
	return r, err
}

// read returns the claims at paths, all of them valid. If any is not, it
// reports every problem and fails.
func (c *claimFlags) read(cmd *cobra.Command, paths ...string) ([]claimfile.Claim, error) {
	r, err := c.reader(cmd)
	if err != nil {
		return nil, err
	}
	return readValid(cmd, r, paths)
}

func readValid(cmd *cobra.Command, r claimfile.Reader, paths []string) ([]claimfile.Claim, error) {
	result, err := r.Read(paths...)
	if err != nil {
		return nil, err
	}
	if len(result.Problems) > 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), result.Problems.Error())
		return nil, errReported
	}
	return result.Claims, nil
}
