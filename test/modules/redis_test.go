//go:build e2e

package modules

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/test/modules/moto"
)

func testRedis(t *testing.T, cloud *moto.Cloud, m *moto.Module) {
	g := NewWithT(t)
	const server = "aws_elasticache_replication_group.this"
	vpc, subnets := newVPC(t, cloud, "a", "b")
	vars := common(object{"size": "medium", "subnet_ids": subnets, "allowed_cidrs": []string{"10.0.0.0/16"}})
	// Moto does not make the group's member, which the provider reads.
	id := fmt.Sprintf("%s-%.4x", longestName[:31], sha256.Sum256([]byte(longestName)))
	cloud.Call(t, "elasticache", http.MethodGet, "/?Version=2015-02-02&Action=CreateCacheCluster&Engine=valkey&EngineVersion=8.2&NumCacheNodes=1"+
		"&AuthToken=any&TransitEncryptionEnabled=true&CacheSubnetGroupName="+longestName+"&CacheNodeType=cache.t4g.medium&CacheClusterId="+id+"-001", "")
	// Moto's member has no such setting, so only the plan can show it.
	m.Set(vars)
	g.Expect(plan(t, m)[server].After).To(HaveKeyWithValue("at_rest_encryption_enabled", "true"))
	outputs := m.Apply(vars)
	r := resources(t, m)
	redis, group := r[server], r["aws_security_group.this"]
	g.Expect(outputs).To(And(HaveLen(3), has(object{"host": ContainSubstring(redis["id"].(string)), "port": 6379.0, "password": And(HaveLen(40), Equal(redis["auth_token"]))})))
	g.Expect(redis).To(has(object{
		"id": And(Equal(id), HaveLen(40)), "engine": "valkey", "node_type": "cache.t4g.medium", "snapshot_retention_limit": 7.0,
		"transit_encryption_enabled": true, "final_snapshot_identifier": HavePrefix(longestName + "-final-"),
	}))
	g.Expect(group).To(And(tagged, has(object{
		"vpc_id":  vpc,
		"egress":  BeEmpty(),
		"ingress": ConsistOf(has(object{"from_port": 6379.0, "to_port": 6379.0, "cidr_blocks": ConsistOf("10.0.0.0/16", "10.30.0.0/16")})),
	})))

	// For want of that setting the server's plan is never empty. Nor does moto ever finish deleting one.
	g.Expect(plan(t, m)).To(And(HaveLen(1), HaveKeyWithValue(server, HaveField("ReplacePaths", ConsistOf(ConsistOf("at_rest_encryption_enabled"))))))
	_, elsewhere := newVPC(t, cloud, "a", "b")
	expectRefused(t, m, common(object{"subnet_ids": elsewhere}), "must be in the server's VPC, "+vpc)
}

// inDefaultVPC returns a test that a module without subnets plans this subnet group in the account's default VPC.
func inDefaultVPC(subnetGroup string) func(*testing.T, *moto.Cloud, *moto.Module) {
	return func(t *testing.T, cloud *moto.Cloud, m *moto.Module) {
		g := NewWithT(t)
		vpc := ec2(t, cloud, "DescribeVpcs&Filter.1.Name=is-default&Filter.1.Value.1=true", "vpcId")
		subnets := cloud.Call(t, "ec2", http.MethodGet, "/?Version=2016-11-15&Action=DescribeSubnets&Filter.1.Name=vpc-id&Filter.1.Value.1="+vpc, "")
		m.Set(common(object{"name": "no-subnets"}))
		changes := plan(t, m)
		g.Expect(changes["aws_security_group.this"].After).To(HaveKeyWithValue("vpc_id", vpc))
		for _, id := range changes[subnetGroup].After.(object)["subnet_ids"].([]any) {
			g.Expect(subnets).To(ContainSubstring(id.(string)))
		}
	}
}
