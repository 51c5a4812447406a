module: "purlin.dev/std"
language: version: "v0.16.0"
