package importer

import (
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
)

func TestFloatingProviders(t *testing.T) {
	const (
		bucket = `resource "aws_s3_bucket" "b" {}` + "\n"
		locked = `provider "registry.opentofu.org/hashicorp/aws" { version = "6.46.0" }`
	)
	requires := func(entry string) string { return "terraform {\nrequired_providers {\n" + entry + "\n}\n}\n" }
	for name, tc := range map[string]struct {
		main, lock string
		want       []string
	}{
		"Exact":         {main: bucket + requires(`aws = {version = "6.46.0", configuration_aliases = [aws.b]}`)},
		"ExactInAList":  {main: requires(`aws = {version = ">= 6.0, = 6.46.0"}`)},
		"OlderForm":     {main: requires(`aws = "6.46.0"`)},
		"BuiltIn":       {main: `resource "terraform_data" "d" {}`},
		"OtherName":     {main: requires(`cloud = {source = "hashicorp/aws", version = "6.46.0"}`) + `resource "aws_vpc" "v" { provider = cloud.b }`},
		"Locked":        {main: bucket + requires(`aws = {version = "~> 6.0"}`), lock: locked},
		"Range":         {main: requires(`aws = {version = ">= 6.0.0, != 6.1.0"}`), want: []string{"aws"}},
		"Implied":       {main: bucket + `data "http" "h" {}`, want: []string{"aws", "http"}},
		"PartlyLocked":  {main: bucket + `provider "random" {}`, lock: locked, want: []string{"random"}},
		"AnotherLocked": {main: requires(`aws = {source = "acme/aws"}`), lock: locked, want: []string{"aws"}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			files := fstest.MapFS{"main.tf": {Data: []byte(tc.main)}}
			if tc.lock != "" {
				files[lockFile] = &fstest.MapFile{Data: []byte(tc.lock)}
			}
			m, err := ReadModuleFS(files, "m")
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(m.Floating).To(ConsistOf(tc.want))
		})
	}
}
