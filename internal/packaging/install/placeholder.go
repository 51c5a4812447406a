package install

import (
	"fmt"

	"github.com/purlin-dev/purlin/composer/catalog"
)

// placeholderOIDCProvider is that of std.environments.
const placeholderOIDCProvider = "arn:aws:iam::000000000000:oidc-provider/oidc.example.com"

// checkPlaceholders refuses to build packages of a catalog whose roles no pod could assume.
// Its manifests alone pass, since "crossplane render" needs them offline.
func (o Options) checkPlaceholders(c *catalog.Catalog) error {
	for _, env := range c.EnvironmentsInUse(o.Environment) {
		if o.Registry != "" && env.Values["oidcProviderArn"] == placeholderOIDCProvider {
			return fmt.Errorf("environment %s has the built-in placeholder for values.oidcProviderArn, so no pod could assume its roles; "+
				`give --catalog one with environments of its own, as "purlin catalog init" makes, or give --env local`, env.Name)
		}
	}
	return nil
}
