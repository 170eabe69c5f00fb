# A scheduled build that publishes to a bucket, and the service that serves from it.
# Set the image and the bucket in both. docs/guides/containers.md makes the ConfigMap, the Secrets and the first release.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: sitecanon-build
spec:
  schedule: "17 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      activeDeadlineSeconds: 1800
      backoffLimit: 0 # A held build would be held again.
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          containers:
            - name: build
              image: sitecanon:0.2.0
              args: [build, site.toml, --out, "s3://my-bucket/www", --expect-previous]
              envFrom:
                - secretRef: { name: sitecanon-build }
              resources:
                requests: { cpu: "1", memory: 1Gi }
                limits: { memory: 1Gi }
              securityContext:
                runAsNonRoot: true
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities: { drop: [ALL] }
                seccompProfile: { type: RuntimeDefault }
              volumeMounts:
                - { name: rules, mountPath: /etc/sitecanon, readOnly: true }
                - { name: scratch, mountPath: /tmp }
          volumes:
            - { name: rules, configMap: { name: sitecanon-rules } }
            - { name: scratch, emptyDir: {} }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sitecanon
spec:
  replicas: 2
  selector:
    matchLabels: { app: sitecanon }
  template:
    metadata:
      labels: { app: sitecanon }
    spec:
      automountServiceAccountToken: false
      containers:
        - name: serve
          image: sitecanon:0.2.0
          args: [serve, site.toml, --out, "s3://my-bucket/www", --host, 0.0.0.0, --port, "8000"]
          envFrom:
            - secretRef: { name: sitecanon-serve } # With SITECANON_TOKEN.
          ports:
            - { name: http, containerPort: 8000 }
          # The port opens once the sources have been tried. A restart mends neither a database nor a missing release,
          # so neither /healthz nor /readyz is a liveness probe.
          startupProbe: { tcpSocket: { port: http }, periodSeconds: 2, failureThreshold: 150 }
          livenessProbe: { tcpSocket: { port: http } }
          # A running pod stays ready while the bucket is down, but a new one has not yet seen a release.
          readinessProbe: { httpGet: { path: /readyz, port: http }, periodSeconds: 5, timeoutSeconds: 2 }
          lifecycle:
            preStop: { sleep: { seconds: 5 } } # Requests still arrive until every node knows that the pod is going.
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
          volumeMounts:
            - { name: rules, mountPath: /etc/sitecanon, readOnly: true }
            - { name: scratch, mountPath: /tmp }
      volumes:
        - { name: rules, configMap: { name: sitecanon-rules } }
        - { name: scratch, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: sitecanon
spec:
  selector: { app: sitecanon }
  ports:
    - { name: http, port: 8000, targetPort: http }
