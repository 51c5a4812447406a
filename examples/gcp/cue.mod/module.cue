module: "platform.example/catalog"
language: version: "v0.16.0"
