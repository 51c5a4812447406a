//go:build e2e

package modules

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/terraform-exec/tfexec"
	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/test/modules/moto"
)

// longestName is as long as a name may be, so that every name derived from it is tried at its limit.
var longestName = "team-a-shop-" + strings.Repeat("x", 36)

var tagged = has(object{"tags_all": HaveKeyWithValue("team", "a")})

func TestAWS(t *testing.T) {
	t.Parallel()
	// Moto gives every database the same resource id, by which the provider finds it. So each needs its own moto.
	cloud, forImports := moto.Start(t), moto.Start(t)
	// The modules mostly wait, so they all run at once, whatever limit the number of cores puts on t.Parallel.
	var all sync.WaitGroup
	tests := map[string]func(*testing.T, *moto.Cloud, *moto.Module){
		"bucket": testBucket, "queue": testQueue, "network": testNetwork, "postgres": testPostgres, "identity": testIdentity,
		"postgres-new": testNewPostgres, "postgres-unknown": testUnknownSubnets, "identity-limits": testIdentityLimits,
		"redis": testRedis, "redis-default": inDefaultVPC("aws_elasticache_subnet_group.this"), "postgres-default": inDefaultVPC("aws_db_subnet_group.this"),
		"bucket-import": testImportBucket, "queue-import": testImportQueue, "postgres-import": testImportPostgres,
	}
	for name, test := range tests {
		all.Go(func() {
			t.Run(name, func(t *testing.T) {
				cloud := cloud
				module, variant, _ := strings.Cut(name, "-")
				if variant == "import" {
					cloud = forImports
				}
				test(t, cloud, cloud.Init(t, moto.Builtin(module)))
			})
		})
	}
	// Meanwhile, so that it adds nothing to the minutes for which the provider waits for a database.
	t.Run("valid", func(t *testing.T) {
		for name := range tests {
			if !strings.Contains(name, "-") {
				expectValid(t, cloud.Init(t, moto.Builtin(name)))
			}
		}
	})
	all.Wait()
	expectPolicyAllows(t, slices.Concat(cloud.Actions(), forImports.Actions()))
}

// common adds the variables that every AWS module takes.
func common(vars object) object {
	all := object{"name": longestName, "region": moto.Region, "tags": object{"team": "a"}}
	maps.Copy(all, vars)
	return all
}

// ec2 calls an EC2 action and returns the text of an element of the response.
func ec2(t *testing.T, cloud *moto.Cloud, action, element string) string {
	t.Helper()
	body := cloud.Call(t, "ec2", http.MethodGet, "/?Version=2016-11-15&Action="+action, "")
	match := regexp.MustCompile("<" + element + ">([^<]+)<").FindStringSubmatch(body)
	NewWithT(t).Expect(match).NotTo(BeNil(), "no %s in %s", element, body)
	return match[1]
}

func testBucket(t *testing.T, cloud *moto.Cloud, m *moto.Module) {
	g := NewWithT(t)
	expectRefused(t, m, common(object{"name": "a--b"}), "lower-case DNS label")

	// Moto drops the tags that a bucket is created with, so they come in an update.
	m.Apply(common(object{"tags": object{}}))
	g.Expect(m.Apply(common(object{"versioning": true}))).To(Equal(object{
		"name": longestName, "arn": "arn:aws:s3:::" + longestName, "region": moto.Region,
	}))
	r := resources(t, m)
	g.Expect(r["aws_s3_bucket.this"]).To(tagged)
	g.Expect(r["aws_s3_bucket_public_access_block.this"]).To(has(object{
		"block_public_acls": true, "block_public_policy": true, "ignore_public_acls": true, "restrict_public_buckets": true,
	}))
	g.Expect(r["aws_s3_bucket_ownership_controls.this"]["rule"]).To(ConsistOf(has(object{"object_ownership": "BucketOwnerEnforced"})))
	g.Expect(r["aws_s3_bucket_server_side_encryption_configuration.this"]["rule"]).To(ConsistOf(has(object{
		"apply_server_side_encryption_by_default": ConsistOf(has(object{"sse_algorithm": "AES256"})),
	})))
	g.Expect(r["aws_s3_bucket_versioning.this"]["versioning_configuration"]).To(ConsistOf(has(object{"status": "Enabled"})))
	g.Expect(r["aws_s3_bucket_policy.tls_only"]["policy"]).To(And(
		ContainSubstring(`"Effect":"Deny"`), ContainSubstring(`"aws:SecureTransport":"false"`)))
	expectSettled(t, m)

	cloud.PutObject(t, longestName, "page", "first version")
	cloud.PutObject(t, longestName, "page", "second version")
	m.Apply(common(object{"versioning": true, "deletion_protection": true}))
	g.Expect(m.Tofu.Destroy(t.Context())).To(MatchError(ContainSubstring("BucketNotEmpty")))
	g.Expect(cloud.Call(t, "s3", http.MethodGet, "/"+longestName+"/page", "")).To(Equal("second version"))

	m.Apply(common(object{"versioning": false}))
	g.Expect(cloud.Call(t, "s3", http.MethodGet, "/"+longestName+"?versioning", "")).To(ContainSubstring("Suspended"))

	destroy(t, m)
	g.Expect(cloud.Call(t, "s3", http.MethodGet, "/", "")).NotTo(ContainSubstring(longestName))
}

func testQueue(t *testing.T, _ *moto.Cloud, m *moto.Module) {
	g := NewWithT(t)
	outputs := m.Apply(common(object{"visibility_timeout_seconds": 45, "max_receive_count": 3}))
	r := resources(t, m)
	queue, dead := r["aws_sqs_queue.this"], r["aws_sqs_queue.dead_letter"]
	g.Expect(outputs).To(Equal(object{"name": longestName, "url": queue["url"], "arn": queue["arn"], "dead_letter_url": dead["url"]}))
	g.Expect([]object{queue, dead}).To(HaveEach(And(tagged, has(object{"sqs_managed_sse_enabled": true, "policy": ""}))))
	g.Expect(queue).To(has(object{"visibility_timeout_seconds": 45.0}))
	g.Expect(r["aws_sqs_queue_redrive_policy.this"]).To(has(object{
		"queue_url":      queue["url"],
		"redrive_policy": MatchJSON(`{"maxReceiveCount": 3, "deadLetterTargetArn": "` + dead["arn"].(string) + `"}`),
	}))
	expectSettled(t, m)
	destroy(t, m)
}

func testNetwork(t *testing.T, cloud *moto.Cloud, m *moto.Module) {
	g := NewWithT(t)
	alone := m.Apply(common(object{"cidr": "10.20.0.0/16"}))
	r := resources(t, m)
	a, b := r["aws_subnet.private[0]"], r["aws_subnet.private[1]"]
	g.Expect(alone).To(Equal(object{"vpc_id": r["aws_vpc.this"]["id"], "subnet_ids": []any{a["id"], b["id"]}}))
	g.Expect([]object{a, b}).To(HaveEach(And(tagged, has(object{"map_public_ip_on_launch": false}))))
	g.Expect(a["availability_zone"]).NotTo(Equal(b["availability_zone"]))
	g.Expect(r["aws_default_security_group.this"]).To(has(object{"ingress": BeEmpty(), "egress": BeEmpty()}))
	g.Expect(r).NotTo(HaveKey(MatchRegexp(`^aws_(route|vpc_peering_connection|\w+_gateway)\.`)))

	cluster := ec2(t, cloud, "CreateVpc&CidrBlock=10.0.0.0/16", "vpcId")
	ec2(t, cloud, "AssociateVpcCidrBlock&CidrBlock=100.64.0.0/16&VpcId="+cluster, "associationId")
	mainTable := ec2(t, cloud, "DescribeRouteTables&Filter.1.Name=vpc-id&Filter.1.Value.1="+cluster, "routeTableId")
	nodeTable := ec2(t, cloud, "CreateRouteTable&VpcId="+cluster, "routeTableId")

	peered := m.Apply(common(object{"cidr": "10.20.0.0/16", "cluster_vpc_id": cluster}))
	g.Expect(peered).To(Equal(alone), "peering replaced the network")
	r = resources(t, m)
	peering := r["aws_vpc_peering_connection.cluster[0]"]
	g.Expect(peering).To(has(object{"peer_vpc_id": cluster, "accept_status": "active"}))
	var routes [][3]any
	for address, route := range r {
		if strings.HasPrefix(address, "aws_route.") {
			routes = append(routes, [3]any{route["route_table_id"], route["destination_cidr_block"], route["vpc_peering_connection_id"]})
		}
	}
	own := r["aws_route_table_association.private[1]"]["route_table_id"]
	g.Expect(routes).To(ConsistOf([][3]any{
		{own, "10.0.0.0/16", peering["id"]},
		{own, "100.64.0.0/16", peering["id"]},
		{mainTable, "10.20.0.0/16", peering["id"]},
		{nodeTable, "10.20.0.0/16", peering["id"]},
	}))
	expectSettled(t, m)
	destroy(t, m)
}

// newVPC makes a VPC with a subnet in each of the given zones.
func newVPC(t *testing.T, cloud *moto.Cloud, zones ...string) (vpc string, subnets []string) {
	t.Helper()
	vpc = ec2(t, cloud, "CreateVpc&CidrBlock=10.30.0.0/16", "vpcId")
	for i, zone := range zones {
		action := fmt.Sprintf("CreateSubnet&CidrBlock=10.30.%d.0/24&AvailabilityZone=%s&VpcId=%s", i, moto.Region+zone, vpc)
		subnets = append(subnets, ec2(t, cloud, action, "subnetId"))
	}
	return vpc, subnets
}

func testNewPostgres(t *testing.T, cloud *moto.Cloud, m *moto.Module) {
	_, oneZone := newVPC(t, cloud, "a", "a")
	_, subnets := newVPC(t, cloud, "a", "b")
	expectRefused(t, m, common(object{"name": "new", "subnet_ids": oneZone}), "these are all in "+moto.Region+"a")
	expectRefused(t, m, common(object{"name": "new", "subnet_ids": []string{oneZone[0], subnets[1]}}), "must be in the database's VPC")

	m.Set(common(object{"name": "sg-prod-shop-db", "subnet_ids": subnets, "deletion_protection": true}))
	changes := plan(t, m)
	g := NewWithT(t)
	g.Expect(changes["aws_security_group.this"].After).To(HaveKeyWithValue("name", "db-sg-prod-shop-db"))
	g.Expect(changes["aws_db_instance.this"].After).To(HaveKeyWithValue("deletion_protection", true))
}

// testUnknownSubnets plans as "purlin plan" does when the network is new too.
func testUnknownSubnets(t *testing.T, _ *moto.Cloud, m *moto.Module) {
	g := NewWithT(t)
	file := filepath.Join(m.Tofu.WorkingDir(), "main.tf")
	text, err := os.ReadFile(file)
	g.Expect(err).NotTo(HaveOccurred())
	text = bytes.ReplaceAll(text, []byte("var.subnet_ids"), []byte(`split(",", timestamp())`))
	g.Expect(os.WriteFile(file, text, 0o600)).To(Succeed())
	m.Set(common(object{"name": "unknown", "subnet_ids": []string{"a", "b"}}))
	g.Expect(plan(t, m)).To(HaveKey("aws_db_instance.this"))
}

func testPostgres(t *testing.T, cloud *moto.Cloud, m *moto.Module) {
	g := NewWithT(t)
	vpc, subnets := newVPC(t, cloud, "a", "b")
	with := func(changes object) object {
		vars := common(object{
			"size": "medium", "subnet_ids": subnets, "storage_gib": 50, "multi_az": true, "allowed_cidrs": []string{"10.0.0.0/16"},
		})
		maps.Copy(vars, changes)
		return vars
	}
	outputs := m.Apply(with(nil))
	g.Expect(outputs).To(And(HaveLen(5), has(object{
		"host": HavePrefix(longestName + "."), "port": 5432.0, "database": "app", "username": "app", "password": HaveLen(40),
	})))
	metas, err := m.Tofu.Output(t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	for name, meta := range metas {
		g.Expect(meta.Sensitive).To(Equal(name == "password"), name)
	}

	r := resources(t, m)
	db, group := r["aws_db_instance.this"], r["aws_security_group.this"]
	g.Expect(db).To(And(tagged, has(object{
		"storage_encrypted": true, "publicly_accessible": false, "backup_retention_period": 7.0,
		"engine_version": "17", "instance_class": "db.m6g.large", "allocated_storage": 50.0, "multi_az": true,
		"vpc_security_group_ids": ConsistOf(group["id"]),
	})))
	g.Expect(group).To(has(object{
		"vpc_id":  vpc,
		"egress":  BeEmpty(),
		"ingress": ConsistOf(has(object{"from_port": 5432.0, "to_port": 5432.0, "cidr_blocks": ConsistOf("10.0.0.0/16", "10.30.0.0/16")})),
	}))
	expectSettled(t, m)

	replacement := plan(t, m, tfexec.Replace("aws_db_instance.this"))["aws_db_instance.this"]
	g.Expect(replacement.AfterUnknown).To(HaveKeyWithValue("final_snapshot_identifier", true), "a new instance must draw a new snapshot name")

	_, elsewhere := newVPC(t, cloud, "a", "b")
	expectRefused(t, m, with(object{"subnet_ids": elsewhere}), "must be in the database's VPC, "+vpc)
	m.Set(with(object{"storage_gib": 55}))
	g.Expect(plan(t, m)["aws_db_instance.this"].After).To(has(object{"allocated_storage": 55.0, "iops": db["iops"]}))
	m.Set(with(object{"storage_gib": 400}))
	g.Expect(plan(t, m)["aws_db_instance.this"].After).To(has(object{"iops": 12000.0, "storage_throughput": 500.0}))
	for _, storage := range []int{54, 49} {
		expectRefused(t, m, with(object{"storage_gib": storage}), "Keep 50 GiB, or ask for at least 55.")
	}

	m.Set(with(nil))
	destroy(t, m)
	g.Expect(cloud.Call(t, "rds", http.MethodGet, "/?Version=2014-10-31&Action=DescribeDBSnapshots&SnapshotType=manual", "")).
		To(ContainSubstring(db["final_snapshot_identifier"].(string)))
}

func testIdentity(t *testing.T, _ *moto.Cloud, m *moto.Module) {
	g := NewWithT(t)
	const provider = "arn:aws:iam::" + moto.Account + ":oidc-provider/oidc.example.com/id/1"
	// The longest keys, which differ only in what a role's name has no room for.
	reader, idle := "workers."+strings.Repeat("k", 31)+"a", "workers."+strings.Repeat("k", 31)+"b"
	outputs := m.Apply(common(object{"namespace": "team-a", "oidc_provider_arn": provider, "roles": object{
		reader: object{"service_account": "reader", "statements": []object{
			{"actions": []string{"s3:GetObject"}, "resources": []string{"arn:aws:s3:::assets/*"}},
			{"guarded_actions": []string{"s3:GetObject"}, "resources": []string{"arn:aws:s3:::assets/private/*"}, "effect": "Deny"},
			{"guarded_actions": []string{"s3:GetObject"}, "resources": []string{"arn:aws:s3:::logs/*"}, "condition": object{"Bool": object{"aws:SecureTransport": []string{"true"}}}},
		}},
		idle: object{"service_account": "idle", "statements": []object{}},
	}}))

	r := resources(t, m)
	g.Expect(r).To(HaveLen(3), "want two roles and one policy")
	g.Expect(outputs).To(HaveKeyWithValue("role_arns", HaveLen(2)))
	for key, account := range map[string]string{reader: "reader", idle: "idle"} {
		role := r[`aws_iam_role.this["`+key+`"]`]
		g.Expect(outputs["role_arns"]).To(HaveKeyWithValue(key, role["arn"]))
		g.Expect(role).To(And(tagged, has(object{"name": HaveLen(64)})))
		g.Expect(role["assume_role_policy"]).To(MatchJSON(`{"Version": "2012-10-17", "Statement": [{
			"Effect": "Allow", "Action": "sts:AssumeRoleWithWebIdentity", "Principal": {"Federated": "` + provider + `"},
			"Condition": {"StringEquals": {
				"oidc.example.com/id/1:aud": "sts.amazonaws.com",
				"oidc.example.com/id/1:sub": "system:serviceaccount:team-a:` + account + `"}}}]}`))
	}
	g.Expect(r[`aws_iam_role_policy.this["`+reader+`"]`]).To(has(object{
		"role": r[`aws_iam_role.this["`+reader+`"]`]["name"],
		"policy": MatchJSON(`{"Version": "2012-10-17", "Statement": [
			{"Effect": "Allow", "Action": ["s3:GetObject"], "Resource": ["arn:aws:s3:::assets/*"]},
			{"Effect": "Deny", "Action": ["s3:GetObject"], "Resource": ["arn:aws:s3:::assets/private/*"]},
			{"Effect": "Allow", "Action": ["s3:GetObject"], "Resource": ["arn:aws:s3:::logs/*"], "Condition": {"Bool": {"aws:SecureTransport": ["true"]}}}]}`),
	}))
	expectSettled(t, m)
	destroy(t, m)
}

func testIdentityLimits(t *testing.T, _ *moto.Cloud, m *moto.Module) {
	g := NewWithT(t)
	const boundary = "arn:aws:iam::" + moto.Account + ":policy/boundary"
	with := func(buckets int, path string) object {
		var statements []object
		for i := range buckets {
			arn := fmt.Sprintf("arn:aws:s3:::%s%03d", longestName[3:], i)
			statements = append(statements,
				object{"actions": []string{"s3:ListBucket", "s3:GetBucketLocation"}, "resources": []string{arn}},
				object{"actions": []string{"s3:GetObject", "s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload"}, "resources": []string{arn + "/*"}})
		}
		return common(object{
			"namespace": "team-a", "oidc_provider_arn": "arn:aws:iam::" + moto.Account + ":oidc-provider/oidc.example.com",
			"role_path": path, "permissions_boundary": boundary, "roles": object{"app": object{"service_account": "app", "statements": statements}},
		})
	}
	expectRefused(t, m, with(80, "/"), "IAM allows a role 10240")
	m.Apply(with(75, "/"))
	g.Expect(m.Apply(with(75, "/purlin/"))["role_arns"]).To(HaveKeyWithValue("app", ContainSubstring(":role/purlin/")))
	r := resources(t, m)
	g.Expect(r[`aws_iam_role.this["app"]`]).To(has(object{"permissions_boundary": boundary}))
	g.Expect(strings.Count(r[`aws_iam_role_policy.this["app"]`]["policy"].(string), "arn:aws:s3:::")).To(Equal(150))
	expectSettled(t, m)
}
