//go:build e2e

package modules

import (
	"net/http"
	"net/url"
	"path/filepath"
	"testing"

	"github.com/hashicorp/terraform-exec/tfexec"
	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/tfplan"
	"github.com/purlin-dev/purlin/test/modules/moto"
)

// expectImport plans with these variables, and expects the plan reader to show an import that destroys nothing.
func expectImport(t *testing.T, m *moto.Module, vars object, address string) {
	t.Helper()
	g := NewWithT(t)
	m.Set(vars)
	file := filepath.Join(t.TempDir(), "plan")
	g.Expect(m.Tofu.Plan(t.Context(), tfexec.Out(file))).To(BeTrue())
	raw, err := m.Tofu.ShowPlanFile(t.Context(), file, tfexec.JSONNumber(true))
	g.Expect(err).NotTo(HaveOccurred())
	p, err := tfplan.From(raw)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(p.Resources).To(ContainElement(And(HaveField("Address", address), HaveField("Imported", true))))
	g.Expect(p.Destroyed()).To(BeEmpty())
	g.Expect(p.Counts().String()).To(ContainSubstring(" to import, "))
}

func testImportBucket(t *testing.T, cloud *moto.Cloud, m *moto.Module) {
	g := NewWithT(t)
	cloud.Call(t, "s3", http.MethodPut, "/old-assets",
		"<CreateBucketConfiguration><LocationConstraint>"+moto.Region+"</LocationConstraint></CreateBucketConfiguration>")
	cloud.PutObject(t, "old-assets", "page", "from before")
	vars := common(object{"name": "import-bucket", "import_id": "old-assets", "versioning": true})
	expectImport(t, m, vars, "aws_s3_bucket.this")
	g.Expect(m.Apply(vars)).To(HaveKeyWithValue("name", "old-assets"))
	expectSettled(t, m)
	cloud.PutObject(t, "old-assets", "other", "from after")
	g.Expect(cloud.Call(t, "s3", http.MethodGet, "/old-assets/page", "")).To(Equal("from before"))
}

func testImportQueue(t *testing.T, cloud *moto.Cloud, m *moto.Module) {
	cloud.Init(t, moto.Builtin("queue")).Apply(common(object{"name": "old-jobs"}))
	vars := common(object{"name": "import-queue", "import_id": "old-jobs"})
	expectImport(t, m, vars, "aws_sqs_queue.this")
	NewWithT(t).Expect(m.Apply(vars)).To(HaveKeyWithValue("name", "old-jobs"))
	expectSettled(t, m)
}

func testImportPostgres(t *testing.T, cloud *moto.Cloud, m *moto.Module) {
	g := NewWithT(t)
	vpc, subnets := newVPC(t, cloud, "a", "b")
	group := ec2(t, cloud, "CreateSecurityGroup&GroupName=old-db&GroupDescription=old&VpcId="+vpc, "groupId")
	rds := func(action string, query url.Values) {
		cloud.Call(t, "rds", http.MethodGet, "/?Version=2014-10-31&Action="+action+"&"+query.Encode(), "")
	}
	rds("CreateDBSubnetGroup", url.Values{
		"DBSubnetGroupName": {"old-subnets"}, "DBSubnetGroupDescription": {"old"}, "SubnetIds.SubnetIdentifier.1": subnets[:1], "SubnetIds.SubnetIdentifier.2": subnets[1:],
	})
	rds("CreateDBInstance", url.Values{
		"DBInstanceIdentifier": {"old-db"}, "Engine": {"postgres"}, "EngineVersion": {"17"}, "DBInstanceClass": {"db.t4g.small"}, "AllocatedStorage": {"20"},
		"DBName": {"ledger"}, "MasterUsername": {"owner"}, "MasterUserPassword": {"old-password"}, "DBSubnetGroupName": {"old-subnets"},
		"VpcSecurityGroupIds.VpcSecurityGroupId.1": {group},
	})
	vars := common(object{"name": "import-db", "import_id": "old-db", "subnet_ids": subnets})
	expectImport(t, m, vars, "aws_db_instance.this")
	g.Expect(m.Apply(vars)).To(has(object{"host": HavePrefix("old-db."), "database": "ledger", "username": "owner", "password": HaveLen(40)}))
	g.Expect(resources(t, m)["aws_db_instance.this"]).To(has(object{
		"db_subnet_group_name": "old-subnets", "vpc_security_group_ids": And(HaveLen(2), ContainElement(group)),
	}))
	expectSettled(t, m)
}
