// A platform with a PostgreSQL server and an S3 server of its own.
package catalog

import "purlin.dev/std"

std.#Catalog

workloads: std.workloads

types: bucket: std.types.bucket
types: random: std.types.random
types: volume: std.types.volume

environments: default: {
	namespaces: ["*"]
	cluster: "example"
	values: {
		region:       "us-east-1"
		s3Endpoint:   "s3.example.com:8333"
		postgresHost: "postgres.databases.svc.cluster.local"
	}
	// The modules/ folder beside this file, as purlin package pushes it.
	sources: modules: {}
	runner: {
		// It holds PGUSER, PGPASSWORD, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
		secrets: ["terraform-credentials"]
		env: AWS_ENDPOINT_URL: "https://\(values.s3Endpoint)"
	}
}
