module: "example.com/fleet/catalog"
language: version: "v0.16.0"
