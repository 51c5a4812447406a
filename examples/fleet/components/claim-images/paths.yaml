images:
  # Workers, jobs and sidecars that name no image of their own follow this one.
  - {kind: AppWithInfra, path: spec/app/image}
  # Kustomize has no wildcard for a map's keys, so each that does takes a line.
  # A path that a claim lacks is passed over.
  - {kind: AppWithInfra, path: spec/app/sidecars/proxy/image}
  - {kind: AppWithInfra, path: spec/workers/mail/image}
  - {kind: AppWithInfra, path: spec/jobs/seed/image}
