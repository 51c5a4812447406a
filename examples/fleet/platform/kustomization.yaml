# purlin package --catalog catalog --out platform/generated --tag v1.0.0
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - generated/configuration/definition.yaml
  - generated/configuration/composition.yaml
