# Set http.public_url in patchbay.toml to https://patchbay.example.com as well.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: patchbay-dashboard
  annotations:
    # For attached files, as the gateway's own limit: twice limits.attachment_mb, plus one.
    nginx.ingress.kubernetes.io/proxy-body-size: 21m
spec:
  tls:
    - { hosts: [patchbay.example.com], secretName: patchbay-tls }
  rules:
    - host: patchbay.example.com
      http:
        # Never / as a prefix: /metrics and /readyz are on the same port, and need no token.
        paths:
          - { path: /, pathType: Exact, backend: { service: { name: patchbay, port: { name: http } } } }
          - { path: /sign-in, pathType: Exact, backend: { service: { name: patchbay, port: { name: http } } } }
          - { path: /sign-out, pathType: Exact, backend: { service: { name: patchbay, port: { name: http } } } }
          - { path: /dashboard, pathType: Prefix, backend: { service: { name: patchbay, port: { name: http } } } }
          - { path: /api/v1, pathType: Prefix, backend: { service: { name: patchbay, port: { name: http } } } }
