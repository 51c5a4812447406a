# Makes `images:` reach into a claim, here and in every overlay above.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configurations:
  - paths.yaml
