apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - claim.yaml
components:
  - ../../../components/claim-images
# The candidate: dev and then staging run it. CI raises these tags.
images:
  - {name: registry.example.com/shop, newTag: 1.4.0}
  - {name: registry.example.com/shop-mail, newTag: 1.4.0}
