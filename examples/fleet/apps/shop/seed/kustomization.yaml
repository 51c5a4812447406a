# Fills a new database with sample data, once, after its first migration.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: AppWithInfra}
    patch: |
      - op: add
        path: /spec/jobs/seed
        value:
          image: registry.example.com/shop-seed
          when: Once
          dependsOn: [jobs.migrate]
images:
  - {name: registry.example.com/shop-seed, newTag: 1.0.0}
