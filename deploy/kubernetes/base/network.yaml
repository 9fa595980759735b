apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: patchbay
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: patchbay }
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        # OpenCode calls /mcp for the assistant's tools. A policy cannot tell paths apart, so it can read /metrics too.
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: code-server }
        # Give this label to the namespaces of the ingress controller and of Prometheus.
        - namespaceSelector:
            matchLabels: { patchbay-access: "true" }
      ports: [{ port: 8470 }]
  egress:
    - to:
        - podSelector:
            matchLabels: { app.kubernetes.io/name: redis }
      ports: [{ port: 6379 }]
    # The port of OpenCode's pod, which may differ from its Service's.
    - to:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: code-server }
      ports: [{ port: 4096 }]
    # To anywhere, since some clusters resolve names on the node.
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    # Slack, WhatsApp and other services: public addresses only. One at a private address needs its own rule.
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock:
            cidr: 2000::/3
      ports: [{ port: 443 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: redis
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: redis }
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: { app.kubernetes.io/name: patchbay }
      ports: [{ port: 6379 }]
