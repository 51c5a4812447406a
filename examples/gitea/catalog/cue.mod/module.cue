module: "example.com/gitea-catalog"
language: version: "v0.16.0"
