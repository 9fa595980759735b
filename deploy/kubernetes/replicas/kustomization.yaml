apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: patchbay
resources:
  - ../base
  - disruption.yaml
replicas:
  - { name: patchbay, count: 3 }
patches:
  - path: spread.yaml
# A linked WhatsApp device needs this, or only one replica has its keys. Pair it again afterwards.
# A frozen replica or a lost node then holds WhatsApp up until its lock on the keys is freed.
# components: [shared-device]
