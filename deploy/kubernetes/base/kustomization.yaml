# Before you apply this:
# - Name your image at the end of this file. For a linked WhatsApp device, use one built with `--target whatsapp`.
# - Set the workspace, your people and OpenCode's address in patchbay.toml, and its port in network.yaml too.
# - Have OpenCode listen on 0.0.0.0, with OPENCODE_SERVER_PASSWORD set, and start it through keep_password.sh.
#   Its pod needs sh, git, gzip, base64, awk and setsid, and go-task if builders come from a Taskfile.
# - If its namespace already has network policies, see ../code-server, and correct the pod's label there.
# - For webhooks, set the host in ingress.yaml, provide the Secret patchbay-tls, and let the controller pass 4 MB.
# - For your own Redis, drop redis.yaml and the two `env` entries in gateway.yaml, put PATCHBAY_REDIS_URL in the
#   Secret, and allow its address in network.yaml.
# After changing a Secret, run `kubectl -n patchbay rollout restart statefulset`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: patchbay
resources:
  - namespace.yaml
  - gateway.yaml
  - redis.yaml
  - network.yaml
  # - ingress.yaml # for Slack over HTTP, or the WhatsApp Cloud API
  # - dashboard-ingress.yaml # for the dashboard
# Its name carries a hash, so changed settings restart the gateway.
configMapGenerator:
  - name: patchbay
    files: [patchbay.toml]
images:
  - name: patchbay
    newName: registry.example.com/patchbay
    newTag: 0.1.0
