package liqo

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/resource"
)

func TestAllowLists(t *testing.T) {
	const safe = "--configmap-reflection-type=AllowList --secret-reflection-type=AllowList"
	cases := map[string]struct {
		containers []string
		want       bool
	}{
		"Both":           {[]string{"--node-ip=$(POD_IP) " + safe}, true},
		"TwoWords":       {[]string{safe + " --secret-reflection-type AllowList"}, true},
		"Sidecar":        {[]string{safe, "--port=1"}, true},
		"NoContainer":    {},
		"OnlySecrets":    {containers: []string{"--secret-reflection-type=AllowList"}},
		"LastCounts":     {containers: []string{safe + " --secret-reflection-type DenyList"}},
		"AfterTheFlags":  {containers: []string{"-- " + safe}},
		"FromAVariable":  {containers: []string{safe + " $(MORE)"}},
		"OnlyInASidecar": {containers: []string{"--v=2", safe}},
		"ASecondKubelet": {containers: []string{safe, "--foreign-cluster-id=a"}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var containers []resource.Object
			for _, line := range tc.containers {
				var args []any
				for word := range strings.FieldsSeq(line) {
					args = append(args, word)
				}
				containers = append(containers, resource.Object{"args": args})
			}
			NewWithT(t).Expect(allowLists(containers)).To(Equal(tc.want))
		})
	}
}
