# The benchmark's claim under function-go-templating and function-sequencer. The template is templating.yaml.tmpl.
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata: {name: shops.templating.example.com}
spec:
  group: templating.example.com
  scope: Namespaced
  names: {kind: Shop, plural: shops}
  versions:
  - name: v1alpha1
    served: true
    referenceable: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties: {image: {type: string}, digest: {type: string}}
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: shops.templating.example.com}
spec:
  compositeTypeRef: {apiVersion: templating.example.com/v1alpha1, kind: Shop}
  mode: Pipeline
  pipeline:
  - step: template
    functionRef: {name: function-go-templating}
    input:
      apiVersion: gotemplating.fn.crossplane.io/v1beta1
      kind: GoTemplate
      source: Inline
      inline: {template: %q}
  - step: sequence
    functionRef: {name: function-sequencer}
    input:
      apiVersion: sequencer.fn.crossplane.io/v1beta1
      kind: Input
      resetCompositeReadiness: true
      rules:
      - sequence: [source, bucket, env]
      - sequence: [bucket, service]
      - sequence: [bucket, app]
      - sequence: [bucket, usage]
      - sequence: [source, source-usage]
