package catalog_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
)

func TestCatalogsThatOverreach(t *testing.T) {
	expectBadCatalogs(t, map[string]struct{ body, want string }{
		"ClusterScoped": {typeWith(`kinds: [{apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRoleBinding"}]`), "ClusterRoleBinding is cluster-scoped"},
		"Core":          {typeWith(`kinds: [{apiVersion: "v1", kind: "Namespace"}]`), "Namespace is cluster-scoped"},
		"ByResource":    {typeWith(`kinds: [{apiVersion: "rbac.authorization.k8s.io/v1", kind: "Role", resource: "clusterroles"}]`), "ClusterRole is cluster-scoped"},
		"Retention":     {`environments: e: {floor: deletionPolicy: "Retain", defaults: infra: deletionPolicy: "Delete"}`, "defaults.infra.deletionPolicy: is below the environment's floor"},
		"Approval":      {`environments: e: {floor: approval: "Manual", defaults: infra: approval: "Auto"}`, "defaults.infra.approval: is below the environment's floor"},
	})
	NewWithT(t).Expect(catalog.Load(catalog.Files{"catalog.cue": preamble + typeWith(`kinds: [{apiVersion: "servicebus.example.com/v1", kind: "Namespace"}]`)})).NotTo(BeNil())
}
