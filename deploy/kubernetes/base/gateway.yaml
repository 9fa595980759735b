apiVersion: v1
kind: Service
metadata:
  name: patchbay
spec:
  selector: { app.kubernetes.io/name: patchbay }
  ports:
    - { name: http, port: 8470, targetPort: http }
---
# A StatefulSet gives each replica a state_dir of its own, and the same one after a restart.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: patchbay
spec:
  serviceName: patchbay
  replicas: 1
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/name: patchbay }
  template:
    metadata:
      labels: { app.kubernetes.io/name: patchbay }
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Else every start opens the token and the device's keys to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: gateway
          image: patchbay
          ports:
            - { name: http, containerPort: 8470 }
          envFrom:
            - secretRef: { name: patchbay }
          env:
            # It goes into a URL, so keep it to letters and digits.
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: { name: redis, key: password }
            - name: PATCHBAY_REDIS_URL
              value: redis://:$(REDIS_PASSWORD)@redis:6379/0
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 1
            failureThreshold: 60
          # Not /readyz: a restart does not bring Redis back.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 3
          resources:
            requests: { cpu: 100m, memory: 192Mi }
            # For voice notes, raise it to 1536Mi: converting the default model takes about 640 MB.
            limits: { memory: 768Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: settings, mountPath: /etc/patchbay, readOnly: true }
            - { name: state, mountPath: /var/lib/patchbay }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: settings
          configMap: { name: patchbay }
        - name: tmp
          emptyDir: { sizeLimit: 256Mi }
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 1Gi }
