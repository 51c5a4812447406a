# Build this package with purlin package, and push it to a registry of yours.
apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-purlin
spec:
  package: registry.example.com/function-purlin:v1.0.0
