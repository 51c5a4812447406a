package reference

import "github.com/purlin-dev/purlin/composer/catalog"

// addOnRows tells an app team what its workloads get in an environment.
func addOnRows(env catalog.Environment) [][]string {
	var rows [][]string
	for _, a := range env.AddOns {
		manifests := "Refused"
		if a.AllowsManifests {
			manifests = "Allowed"
		}
		rows = append(rows, []string{code(a.Name), prose(a.Description), codes(a.Sections), manifests})
	}
	return rows
}
